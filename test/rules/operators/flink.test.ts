import { BUSY, DONE, ERROR, FAILED, PAUSED, READY, reads, UNREADY } from './readings.ts';

const FLINK = 'FlinkDeployment.flink.apache.org';
const job = (state, more) => ({ jobManagerDeploymentStatus: 'READY', jobStatus: { state }, ...more });
const wanted = (state) => ({ spec: { job: { state } } });
const thrown = JSON.stringify({ message: 'Could not deploy', throwableList: [{ message: 'no such jar' }] });
const GONE = { jobManagerDeploymentStatus: 'MISSING' };
reads(FLINK, [
  [READY, 'RUNNING', job('RUNNING'), wanted('running')],
  [READY, 'READY', job(undefined)],
  [UNREADY, 'no state yet', job(undefined), wanted('running')],
  [DONE, 'FINISHED', job('FINISHED', GONE)],
  [UNREADY, 'no JobManager', job('RUNNING', GONE)],
  [PAUSED, 'spec.job.state', job('FINISHED', GONE), wanted('suspended')],
  [BUSY, 'UPGRADING', job('FINISHED', { lifecycleState: 'UPGRADING' }), wanted('running')],
  [ERROR, 'RESTARTING', job('RESTARTING')],
  [FAILED, 'Could not deploy: no such jar', job('FAILED', { error: thrown })],
  [ERROR, '{cut short', job('RUNNING', { error: '{cut short' })],
  [FAILED, 'ROLLED_BACK', job('RUNNING', { lifecycleState: 'ROLLED_BACK' })],
]);

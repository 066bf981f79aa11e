import { BUSY, DONE, ERROR, FAILED, PAUSED, READY, reads, STALE, UNREADY } from './readings.ts';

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

const stable = { jobStatus: { state: 'RUNNING' }, lifecycleState: 'STABLE', observedGeneration: 1 };
const edited = { metadata: { generation: 2 } };
reads('FlinkSessionJob.flink.apache.org', [
  [READY, 'RUNNING', { ...stable, error: 'timed out' }],
  [ERROR, 'no jarURI', { ...stable, error: 'no jarURI' }, edited],
]);
reads(FLINK, [
  [ERROR, 'timed out', { ...stable, error: 'timed out' }],
  [STALE, 'generation 2', job('FAILED', { observedGeneration: 1, error: 'out of memory' }), edited],
]);

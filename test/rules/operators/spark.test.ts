import { annotated, BUSY, DONE, ERROR, FAILED, READY, RUNNING, reads, UNREADY } from './readings.ts';

const SPARK = 'SparkApplication.sparkoperator.k8s.io';
const application = (state, ...executors) => ({ applicationState: { state }, executorState: { ...executors } });
const three = (more) => ({ spec: { executor: { instances: 3 }, ...more } });
reads(SPARK, [
  [BUSY, 'SUBMITTED', application('SUBMITTED')],
  [BUSY, 'SUCCEEDING', application('SUCCEEDING')],
  [UNREADY, '1 of 3 executors', application('RUNNING', 'RUNNING', 'PENDING'), three()],
  [READY, '1 executor', application('RUNNING', 'RUNNING', 'FAILED'), three({ dynamicAllocation: { enabled: true } })],
  [READY, '0 executors', application('RUNNING'), three({ sparkConf: { 'spark.dynamicAllocation.enabled': 'true' } })],
  [RUNNING, 'RUNNING', application('RUNNING', 'RUNNING'), annotated({ 'helm.sh/hook': 'pre-install' })],
  [DONE, 'COMPLETED', application('COMPLETED', 'FAILED')],
  [ERROR, 'bad class', { applicationState: { state: 'SUBMISSION_FAILED', errorMessage: 'bad class' } }],
]);
reads('ScheduledSparkApplication.sparkoperator.k8s.io', [
  [FAILED, 'bad cron', { scheduleState: 'FailedValidation', reason: 'bad cron' }],
]);

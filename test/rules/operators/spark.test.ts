import { expect, test } from 'vitest';
import { made } from '../../support/objects.ts';
import { annotated, BUSY, DONE, ERROR, FAILED, judge, READY, RUNNING, reads, UNREADY } from './readings.ts';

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

test('executors past the thousandth are not tracked, so they are not missed', () => {
  const executorState = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`exec-${index + 1}`, 'FAILED']));
  const status = { applicationState: { state: 'RUNNING' }, executorState };
  expect(judge(made('SparkApplication.sparkoperator.k8s.io', { status })).status).toBe('Healthy');
});

test('a schedule that failed validation stays so after an edit', () => {
  const status = { scheduleState: 'FailedValidation', reason: 'expected exactly 5 fields' };
  const { cause } = judge(made('ScheduledSparkApplication.sparkoperator.k8s.io', { status }));
  expect(cause.fix).toContain('delete scheduledsparkapplication');
});

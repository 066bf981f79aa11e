import { expect, test } from 'vitest';
import { made, saying } from '../../support/objects.ts';
import { annotated, ERROR, freshly, judge, PAUSED, READY, reads, UNREADY } from './readings.ts';

reads('ScaledObject.keda.sh', [
  [READY, 'Ready=True', freshly('Ready=True', 'Active=False/ScalerNotActive', 'Paused=Unknown')],
  [ERROR, 'FallbackExists', freshly('Ready=True', 'Fallback=True/FallbackExists')],
]);

test('KEDA is paused by a count of replicas, even zero', () => {
  const metadata = { annotations: { 'autoscaling.keda.sh/paused-replicas': '0' } };
  expect(judge(made('ScaledObject.keda.sh', { metadata, status: saying('Ready=True') })).status).toBe('Suspended');
});

reads('ScaledObject.keda.sh', [
  [UNREADY, 'no metric', freshly('Ready=True', 'HPAActive=False/FailedGetExternalMetric: no metric')],
  [ERROR, 'PartialTriggerError', freshly('Ready=Unknown/PartialTriggerError')],
]);

const oneWay = annotated({ 'autoscaling.keda.sh/paused-scale-in': 'true' });
const failing = { ...freshly('Ready=True'), health: { 's0-queue': { status: 'Failing', numberOfFailures: 2 } } };

reads('ScaledObject.keda.sh', [
  [ERROR, 'TriggerError', freshly('Ready=False/TriggerError', 'Paused=True'), oneWay],
  [READY, 'Ready=True', freshly('Ready=True', 'Paused=True'), oneWay],
  [PAUSED, 'Paused=True', freshly('Ready=True', 'Paused=True')],
  [ERROR, 'metric s0-queue is Failing', failing, { spec: { fallback: { failureThreshold: 3, replicas: 2 } } }],
  // Left over from a fallback that was removed.
  [READY, 'Ready=True', failing],
]);

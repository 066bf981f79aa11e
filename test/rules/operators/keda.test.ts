import { expect, test } from 'vitest';
import { made, saying } from '../../support/objects.ts';
import { ERROR, freshly, judge, READY, reads, UNREADY } from './readings.ts';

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

import { expect, test } from 'vitest';
import { ago } from '../../support/judging.ts';
import { event, HOUR, made } from '../../support/objects.ts';
import { BLOCKED, ERROR, EXISTS, freshly, judge, reads, UNREADY } from './readings.ts';

reads('Prometheus.monitoring.coreos.com', [
  [UNREADY, 'Available=Degraded', freshly('Available=Degraded', 'Reconciled=True')],
  [ERROR, 'Reconciled=False', freshly('Available=True', 'Reconciled=False')],
]);
reads('ServiceMonitor.monitoring.coreos.com', [
  [EXISTS, 'configuration', undefined],
  [BLOCKED, 'Accepted=False', { bindings: [freshly('Accepted=False')] }],
]);

const editedAgo = (age) => ({ generation: 2, managedFields: [{ manager: 'kubectl', time: ago(age) }] });
test.each([
  ['Degraded', 'that was never edited', {}, 'bad relabeling'],
  ['Degraded', 'that was edited before', editedAgo(HOUR), 'bad relabeling'],
  ['Healthy', 'that was edited since', editedAgo(60), 'bad relabeling'],
  ['Healthy', 'whose edit has no date', { generation: 2 }, 'bad relabeling'],
  ['Healthy', 'whose Secret may exist by now', {}, 'unable to get secret "login"'],
])('%s for a monitor, rejected half an hour ago, %s', (wanted, _story, metadata, message) => {
  const monitor = made('ServiceMonitor.monitoring.coreos.com', { metadata });
  const rejection = event(monitor, 'InvalidConfiguration', message, { first: 1800, last: 1800 });
  expect(judge([monitor, rejection]).status).toBe(wanted);
});

import { BLOCKED, ERROR, EXISTS, freshly, reads, UNREADY } from './readings.ts';

reads('Prometheus.monitoring.coreos.com', [
  [UNREADY, 'Available=Degraded', freshly('Available=Degraded', 'Reconciled=True')],
  [ERROR, 'Reconciled=False', freshly('Available=True', 'Reconciled=False')],
]);
reads('ServiceMonitor.monitoring.coreos.com', [
  [EXISTS, 'configuration', undefined],
  [BLOCKED, 'Accepted=False', { bindings: [freshly('Accepted=False')] }],
]);

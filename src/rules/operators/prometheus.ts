import { kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const GROUP = 'monitoring.coreos.com';

export const prometheus = operator('prometheus', [
  {
    // Older operators write no status, and then the StatefulSets decide.
    kinds: kindsIn(GROUP, 'Prometheus', 'PrometheusAgent', 'Alertmanager', 'ThanosRuler'),
    // Degraded means that some pods are ready, False that none is.
    conditions: { 'Available=Degraded': 'unready', 'Available=False': 'unhealthy', 'Reconciled=False': 'error' },
  },
  {
    kinds: kindsIn(
      GROUP,
      'ServiceMonitor',
      'PodMonitor',
      'Probe',
      'ScrapeConfig',
      'PrometheusRule',
      'AlertmanagerConfig',
    ),
    configuration: true,
  },
]);

import { operator } from '../custom/operator.ts';

const inGroup = (...kinds: string[]): string[] => kinds.map((kind) => `${kind}.monitoring.coreos.com`);

export const prometheus = operator('prometheus', [
  {
    // Older operators write no status, and then the StatefulSets decide.
    kinds: inGroup('Prometheus', 'PrometheusAgent', 'Alertmanager', 'ThanosRuler'),
    // Degraded means that some pods are ready, False that none is.
    conditions: { 'Available=Degraded': 'unready', 'Available=False': 'unhealthy', 'Reconciled=False': 'error' },
  },
  {
    kinds: inGroup('ServiceMonitor', 'PodMonitor', 'Probe', 'ScrapeConfig', 'PrometheusRule', 'AlertmanagerConfig'),
    configuration: true,
  },
]);

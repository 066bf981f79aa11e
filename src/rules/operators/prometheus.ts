import type { Resource } from '../../model/resource.ts';
import { MINUTE } from '../../model/time.ts';
import { listAt } from '../../model/untrusted.ts';
import { warningsSince, withReason } from '../events.ts';
import type { Signal } from '../generic/signal.ts';
import { changedAt } from '../generic/since.ts';
import type { Context } from '../rule.ts';
import { fixIn, kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const GROUP = 'monitoring.coreos.com';

/** How long a rejection counts when something may have fixed it unseen. */
const UNCERTAIN_REJECTION = 10 * MINUTE;

/** Without the feature gate for `status.bindings`, only an event tells that an object was left out. */
function rejectionSignals(resource: Resource, context: Context): Signal[] {
  if (listAt(resource.body, 'status', 'bindings').length > 0) return [];
  const event = withReason(warningsSince(context.events(), changedAt(resource)), 'InvalidConfiguration').at(-1);
  if (!event) return [];
  const { generation, managedFields } = resource.metadata;
  // The fix may have been an edit that has no date, or the creation of something that it names.
  const isUncertain = (generation !== 1 && !managedFields?.length) || /secret|configmap/i.test(event.message);
  if (isUncertain && context.hasPassed((event.last ?? Infinity) + UNCERTAIN_REJECTION)) return [];
  return [{ level: 'blocked', source: 'Event InvalidConfiguration', text: event.message, since: event.first }];
}

export const prometheus = operator('prometheus', [
  // https://github.com/prometheus-operator/prometheus-operator/blob/6adcebc507/pkg/apis/monitoring/v1/types.go
  {
    // Older operators write no status, and then the StatefulSets decide.
    kinds: kindsIn(GROUP, 'Prometheus', 'PrometheusAgent', 'Alertmanager', 'ThanosRuler'),
    // Degraded means that some pods are ready, False that none is.
    conditions: { 'Available=Degraded': 'unready', 'Available=False': 'unhealthy', 'Reconciled=False': 'error' },
  },
  // https://github.com/prometheus-operator/prometheus-operator/blob/6adcebc507/pkg/operator/rules.go
  // https://github.com/prometheus-operator/prometheus-operator/blob/6adcebc507/pkg/prometheus/resource_selector.go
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
    signals: rejectionSignals,
    fix: fixIn('Correct what the operator rejected'),
  },
]);

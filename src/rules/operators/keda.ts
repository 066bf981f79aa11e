import { HPA } from '../../graph/kinds/workloads.ts';
import type { Resource } from '../../model/resource.ts';
import { at, fieldsAt, textAt } from '../../model/untrusted.ts';
import { conditionOf } from '../conditions.ts';
import { type Finding, type LinkRole, linksTo } from '../finding.ts';
import { conditionSignal } from '../generic/condition-signals.ts';
import type { KindConventions } from '../generic/conventions.ts';
import { pausedBy } from '../generic/pause.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { fixIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const PAUSED_REPLICAS = 'autoscaling.keda.sh/paused-replicas';

const HPA_ROLES: Partial<Record<Finding['state'], LinkRole>> = { slow: 'explains', working: 'watches' };

/** KEDA also says Paused when only one direction is held, and then goes on scaling in the other. */
function pauseSignals({ body, metadata: { annotations = {} } }: Resource): Signal[] {
  const paused = conditionOf(body, 'Paused');
  const isOneWay =
    ['in', 'out'].filter((way) => annotations[`autoscaling.keda.sh/paused-scale-${way}`] === 'true').length === 1;
  return paused?.holds && !isOneWay ? [conditionSignal(paused, 'paused')] : [];
}

/** With a fallback, a failing trigger leaves Ready True. Without one, `health` is no longer kept up. */
function metricSignals({ body }: Resource): Signal[] {
  if (!at(body, 'spec', 'fallback')) return [];
  return Object.entries(fieldsAt(body, 'status', 'health'))
    .filter(([, health]) => textAt(health, 'status') === 'Failing')
    .map(([metric]) => ({ level: 'error', source: `metric ${metric} is Failing` }));
}

const scaled: KindConventions = {
  requires: ['Ready'],
  conditions: {
    // False only means that there is no work, and so no pod.
    Active: 'ignore',
    Paused: 'ignore',
    'Fallback=True': 'error',
    // New pods have no metrics at first. Its autoscaler knows for how long.
    'Ready=False/HPAMetricsUnavailable': 'unready',
    'HPAActive=False': 'unready',
    'Ready=Unknown/PartialTriggerError': 'error',
    'Ready=False': 'error',
  },
  fields: {},
  signals: (resource) => [...pauseSignals(resource), ...metricSignals(resource)],
  pausedBy: (resource) =>
    resource.metadata.annotations?.[PAUSED_REPLICAS] === undefined
      ? pausedBy(resource)
      : `the annotation ${PAUSED_REPLICAS}`,
  fix: fixIn('Correct the triggers, their credentials or the target'),
};

export const keda = operator('keda', [
  // https://github.com/kedacore/keda/blob/8b4f083ca8/pkg/scaling/executor/scale_scaledobjects.go
  // https://github.com/kedacore/keda/blob/8b4f083ca8/controllers/keda/scaledobject_controller.go
  // https://github.com/kedacore/keda/blob/8b4f083ca8/pkg/fallback/fallback.go
  {
    ...scaled,
    kinds: ['ScaledObject.keda.sh'],
    owns: false,
    links: ({ body, namespace }, context, { state }) => [
      // A failing trigger starves the autoscaler too, but is itself the cause.
      ...linksTo(context.owned(HPA), HPA_ROLES[state] ?? 'shows'),
      ...linksTo(
        refIn(at(body, 'spec', 'scaleTargetRef'), { apiVersion: 'apps/v1', kind: 'Deployment', namespace }),
        'shows',
      ),
    ],
  },
  // https://github.com/kedacore/keda/blob/8b4f083ca8/pkg/scaling/executor/scale_jobs.go
  { ...scaled, kinds: ['ScaledJob.keda.sh'] },
  { kinds: ['TriggerAuthentication.keda.sh', 'ClusterTriggerAuthentication.keda.sh'], configuration: true },
]);

import { textAt } from '../../model/untrusted.ts';
import { EXISTS } from '../built-in/plain.ts';
import { conditionOf } from '../conditions.ts';
import { readyCount } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

export const openTelemetry = operator('open-telemetry', [
  // https://github.com/open-telemetry/opentelemetry-operator/blob/be8944414a/internal/status/collector/handle.go
  // https://github.com/open-telemetry/opentelemetry-operator/blob/be8944414a/apis/v1beta1/opentelemetrycollector_types.go
  {
    kinds: ['OpenTelemetryCollector.opentelemetry.io'],
    reports: false,
    // A sidecar is only a template for other pods, but the operator may still refuse it.
    read: ({ body }) =>
      textAt(body, 'spec', 'mode') === 'sidecar' && conditionOf(body, 'Ready')?.holds !== false ? EXISTS : undefined,
    pausedBy: ({ body }) =>
      textAt(body, 'spec', 'managementState') === 'unmanaged' ? 'spec.managementState' : undefined,
    // Ready only says that its objects were applied.
    signals: ({ body }) => {
      const [ready, wanted] = textAt(body, 'status', 'scale', 'statusReplicas')?.split('/').map(Number) ?? [];
      return ready !== undefined && wanted !== undefined && ready < wanted ? [readyCount(ready, wanted, 'pod')] : [];
    },
  },
  { kinds: ['Instrumentation.opentelemetry.io'], configuration: true },
]);

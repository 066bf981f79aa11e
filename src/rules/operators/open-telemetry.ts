import { textAt } from '../../model/untrusted.ts';
import { EXISTS } from '../built-in/plain.ts';
import { operator } from './parts/operator.ts';

export const openTelemetry = operator('open-telemetry', [
  {
    kinds: ['OpenTelemetryCollector.opentelemetry.io'],
    reports: false,
    // A sidecar is only a template for other pods.
    read: ({ body }) => (textAt(body, 'spec', 'mode') === 'sidecar' ? EXISTS : undefined),
  },
  { kinds: ['Instrumentation.opentelemetry.io'], configuration: true },
]);

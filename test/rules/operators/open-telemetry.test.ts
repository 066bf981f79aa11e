import { EXISTS, reads, UNREADY } from './readings.ts';

reads('OpenTelemetryCollector.opentelemetry.io', [
  [EXISTS, 'configuration', { version: '1' }, { spec: { mode: 'sidecar' } }],
  [UNREADY, '1 of 2', { scale: { statusReplicas: '1/2' } }],
]);

import { ERROR, EXISTS, freshly, PAUSED, reads, UNREADY } from './readings.ts';

reads('OpenTelemetryCollector.opentelemetry.io', [
  [EXISTS, 'configuration', { version: '1' }, { spec: { mode: 'sidecar' } }],
  [UNREADY, '1 of 2', { scale: { statusReplicas: '1/2' } }],
]);

reads('OpenTelemetryCollector.opentelemetry.io', [
  [UNREADY, '0 of 2', { ...freshly('Ready=True/Reconciled'), scale: { statusReplicas: '0/2' } }],
  [PAUSED, 'managementState', undefined, { spec: { managementState: 'unmanaged' } }],
]);

reads('OpenTelemetryCollector.opentelemetry.io', [
  [ERROR, 'bad port', freshly('Ready=False/ReconcileError: bad port'), { spec: { mode: 'sidecar' } }],
]);

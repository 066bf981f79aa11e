import { BLOCKED, BUSY, READY, reads, UNHEALTHY } from './readings.ts';

reads('Tenant.minio.min.io', [
  [READY, 'Initialized', { currentState: 'Initialized', healthStatus: 'green' }],
  [UNHEALTHY, 'no quorum', { currentState: 'Initialized', healthStatus: 'red', healthMessage: 'no quorum' }],
  [BUSY, 'Restarting', { currentState: 'Restarting MinIO' }],
  [BLOCKED, 'Different versions', { currentState: 'Different versions across MinIO Pools' }],
]);

reads(
  'Tenant.minio.min.io',
  [
    'Another MinIO Tenant already exists in the namespace',
    'Tenant credentials are not set properly',
    'Pool Decommissioning Not Allowed',
  ].map((currentState) => [BLOCKED, currentState, { currentState }]),
);

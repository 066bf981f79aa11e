import { BLOCKED, BUSY, ERROR, READY, reads, UNHEALTHY, UNREADY } from './readings.ts';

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

reads('Tenant.minio.min.io', [
  [ERROR, 'server count', { currentState: "Can't modify server count for pool pool-0", healthStatus: 'green' }],
  [
    ERROR,
    'at least 4 volumes',
    { currentState: 'pool #0 with 2 servers must have at least 4 volumes in total', healthStatus: 'green' },
  ],
  [BUSY, 'Restarting', { currentState: 'Restarting MinIO', healthStatus: 'green' }],
  [UNREADY, 'Mauve', { currentState: 'Mauve', healthStatus: 'green' }],
  [BUSY, 'Provisioning', { currentState: 'Provisioning default buckets', healthStatus: 'green' }],
]);

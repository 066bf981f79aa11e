import { annotated, BLOCKED, BUSY, ERROR, FAILED, freshly, PAUSED, READY, reads, UNREADY } from './readings.ts';

const POSTGRES = 'Cluster.postgresql.cnpg.io';
const healthy = (...said) => ({
  phase: 'Cluster in healthy state',
  readyInstances: 2,
  ...freshly('Ready=True', ...said),
});
reads(POSTGRES, [
  [READY, 'Ready=True', healthy('LastBackupSucceeded=False/LastBackupFailed')],
  [UNREADY, '2 of 3 instances', healthy(), { spec: { instances: 3 } }],
  [ERROR, 'no bucket', healthy('ContinuousArchiving=False/ContinuousArchivingFailing: no bucket')],
  [BUSY, 'Switchover', { phase: 'Switchover in progress' }],
  [ERROR, 'db-1 is lost', { phase: 'Failing over', phaseReason: 'db-1 is lost' }],
  [PAUSED, 'user action', { phase: 'Waiting for user action' }],
  [FAILED, 'unrecoverable', { phase: 'Cluster is unrecoverable and needs manual intervention' }],
  [ERROR, 'Unable to create', { phase: 'Unable to create required cluster objects' }],
  [PAUSED, 'cnpg.io/hibernation', healthy(), annotated({ 'cnpg.io/hibernation': 'on' })],
]);
reads('Database.postgresql.cnpg.io', [
  [ERROR, 'no role', { applied: false, message: 'no role' }],
  [READY, 'applied', { applied: true }],
]);

reads(POSTGRES, [
  [BLOCKED, 'Invalid cluster', { phase: 'Invalid cluster definition' }],
  [
    ERROR,
    'barman',
    {
      phase: 'Cluster cannot proceed to reconciliation due to an unknown plugin being required',
      phaseReason: 'barman',
    },
  ],
]);
reads('Backup.postgresql.cnpg.io', [[FAILED, 'invalid backup', { phase: 'invalid backup definition' }]]);
reads('DatabaseRole.postgresql.cnpg.io', [
  [PAUSED, 'replica', { message: 'waiting for the cluster to become primary' }],
]);
reads('Pooler.postgresql.cnpg.io', [
  [ERROR, 'no image', { phase: 'failed', phaseReason: 'no image' }],
  [UNREADY, 'no Secret', { phase: 'inactive', phaseReason: 'no Secret' }],
  [PAUSED, 'paused', { phase: 'paused' }],
]);

const refusedRole = { ...healthy(), managedRolesStatus: { cannotReconcile: { app: ['role "x" does not exist'] } } };
const tablespace = (error) => ({ ...healthy(), tablespacesStatus: [{ name: 'cold', state: 'pending', error }] });
const wantsTablespace = { spec: { tablespaces: [{ name: 'cold' }] } };
reads(POSTGRES, [
  [ERROR, 'role "x" does not exist', refusedRole, { spec: { managed: { roles: [{ name: 'app' }] } } }],
  [READY, 'Ready=True', refusedRole],
  [ERROR, 'no owner', tablespace('no owner'), wantsTablespace],
  [BUSY, 'tablespace cold', tablespace(), wantsTablespace],
  [BUSY, 'postgres:17.2', { ...healthy(), image: 'postgres:17.1' }, { spec: { imageName: 'postgres:17.2' } }],
  [READY, 'Ready=True', { ...healthy(), image: 'postgres:17.2' }, { spec: { imageName: 'postgres:17.2' } }],
  [
    BLOCKED,
    'disk space',
    { phase: 'Not enough disk space', ...freshly('cnpg.io/hibernation=False/WaitingForHealthy') },
    annotated({ 'cnpg.io/hibernation': 'on' }),
  ],
]);
reads('Pooler.postgresql.cnpg.io', [[BLOCKED, 'bad parameter', { phase: 'active', error: 'bad parameter' }]]);
reads('ScheduledBackup.postgresql.cnpg.io', [[ERROR, 'bad schedule', { error: 'bad schedule' }]]);

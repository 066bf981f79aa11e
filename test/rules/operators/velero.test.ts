import { BUSY, ERROR, FAILED, RUNNING, reads } from './readings.ts';

reads('Backup.velero.io', [[BUSY, 'ReadyToStart', { phase: 'ReadyToStart' }]]);
reads('Restore.velero.io', [
  [RUNNING, 'InProgress', { phase: 'InProgress' }],
  [FAILED, 'no backup', { phase: 'FailedValidation', validationErrors: ['no backup'] }],
]);
reads('BackupStorageLocation.velero.io', [[ERROR, 'no bucket', { phase: 'Unavailable', message: 'no bucket' }]]);

reads('Backup.velero.io', [[ERROR, 'PartiallyFailed', { phase: 'WaitingForPluginOperationsPartiallyFailed' }]]);

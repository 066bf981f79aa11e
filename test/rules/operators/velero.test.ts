import { expect, test } from 'vitest';
import { made } from '../../support/objects.ts';
import { BUSY, ERROR, FAILED, judge, RUNNING, reads } from './readings.ts';

reads('Backup.velero.io', [[BUSY, 'ReadyToStart', { phase: 'ReadyToStart' }]]);
reads('Restore.velero.io', [
  [RUNNING, 'InProgress', { phase: 'InProgress' }],
  [FAILED, 'no backup', { phase: 'FailedValidation', validationErrors: ['no backup'] }],
]);
reads('BackupStorageLocation.velero.io', [[ERROR, 'no bucket', { phase: 'Unavailable', message: 'no bucket' }]]);

reads('Backup.velero.io', [[ERROR, 'PartiallyFailed', { phase: 'WaitingForPluginOperationsPartiallyFailed' }]]);

test('a backup that is queued behind others has no deadline', () => {
  expect(judge(made('Backup.velero.io', { status: { phase: 'Queued' } })).status).toBe('Progressing');
});

test('a backup that failed validation has no log to read', () => {
  const status = { phase: 'FailedValidation', validationErrors: ['no such location'] };
  expect(judge(made('Backup.velero.io', { status })).cause.fix).toContain('velero backup describe one');
});

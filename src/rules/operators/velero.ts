import { kindOf } from '../../graph/kind.ts';
import type { Resource } from '../../model/resource.ts';
import { textAt, textsAt } from '../../model/untrusted.ts';
import { shellWord } from '../../model/wording.ts';
import { fixIn, kindsIn } from './parts/declaring.ts';
import { lastRunLink } from './parts/linking.ts';
import { operator } from './parts/operator.ts';

const BACKUP = kindOf('velero.io/v1', 'Backup');

const explanation = ({ body: { status } }: Resource): string | undefined =>
  textAt(status, 'failureReason') ?? textsAt(status, 'validationErrors')[0];

export const velero = operator('velero', [
  // https://github.com/vmware-tanzu/velero/blob/d30d389b56/pkg/apis/velero/v1/backup_types.go
  // https://github.com/vmware-tanzu/velero/blob/d30d389b56/pkg/cmd/cli/backup/logs.go
  {
    kinds: kindsIn('velero.io', 'Backup', 'Restore'),
    fields: {
      phase: {
        Completed: 'done',
        Failed: 'failed',
        PartiallyFailed: 'failed',
        FailedValidation: 'failed',
        // It waits for other backups, however long they take.
        Queued: 'running',
        InProgress: 'running',
        WaitingForPluginOperations: 'running',
        Finalizing: 'running',
        WaitingForPluginOperationsPartiallyFailed: 'error',
        FinalizingPartiallyFailed: 'error',
        '*': 'busy',
      },
    },
    explanation,
    owns: false,
    fix: ({ body, kind, name, namespace = 'velero' }) => {
      // Velero refuses to show a log in the other phases.
      const hasLog = /^(Failed|(WaitingForPluginOperations)?PartiallyFailed)$/.test(
        textAt(body, 'status', 'phase') ?? '',
      );
      return {
        text: `Fix the ${hasLog ? 'error in its log' : 'reported error'}, then run it again`,
        command: `velero ${kind.toLowerCase()} ${hasLog ? 'logs' : 'describe'} ${shellWord(name)} -n ${shellWord(namespace)}`,
      };
    },
  },
  // https://github.com/vmware-tanzu/velero/blob/d30d389b56/pkg/apis/velero/v1/schedule_types.go
  {
    kinds: ['Schedule.velero.io'],
    fields: { phase: { Enabled: 'ready', FailedValidation: 'failed', '*': 'busy' } },
    explanation,
    owns: false,
    links: ({ name }, context, finding) => {
      const backups = context.select(BACKUP, { matchLabels: { 'velero.io/schedule-name': name } });
      const ended = backups.filter(({ body }) =>
        /^(Completed|(Partially)?Failed|FailedValidation)$/.test(textAt(body, 'status', 'phase') ?? ''),
      );
      return lastRunLink(ended, context, finding);
    },
    fix: fixIn('Correct the schedule'),
  },
  // https://github.com/vmware-tanzu/velero/blob/d30d389b56/pkg/apis/velero/v1/backupstoragelocation_types.go
  {
    kinds: ['BackupStorageLocation.velero.io'],
    fields: { phase: { Available: 'ready', Unavailable: 'error' } },
    owns: false,
    fix: fixIn('Correct the bucket, its region or the credentials'),
  },
  { kinds: ['VolumeSnapshotLocation.velero.io'], configuration: true },
]);

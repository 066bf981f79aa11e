import { kindOf } from '../../graph/kind.ts';
import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { at, listAt, numberAt, textAt, textsAt } from '../../model/untrusted.ts';
import { conditionOf, describeCondition } from '../conditions.ts';
import { type Finding, withNotes } from '../finding.ts';
import { kubectl } from '../fixes.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { annotationPause, kindsIn, markUndelivered, readyCount } from './parts/declaring.ts';
import { lastRunLink } from './parts/linking.ts';
import { operator } from './parts/operator.ts';

const GROUP = 'postgresql.cnpg.io';
const BACKUP = kindOf(`${GROUP}/v1`, 'Backup');

const WAITS_FOR_USER = 'Waiting for user action';
const WAITS_FOR_PROMOTION = 'waiting for the cluster to become primary';

const clusterOf = ({ apiVersion, namespace, body }: Resource): Ref[] =>
  refIn(at(body, 'spec', 'cluster'), { apiVersion, kind: 'Cluster', namespace });

function instanceSignals({ body }: Resource): Signal[] {
  const wanted = numberAt(body, 'spec', 'instances');
  if (wanted === undefined || textAt(body, 'status', 'phase') === undefined) return [];
  return [readyCount(numberAt(body, 'status', 'readyInstances') ?? 0, wanted, 'instance')];
}

/** A Cluster has no observed generation, but its status repeats the image that it is about. */
function imageSignals({ body }: Resource): Signal[] {
  const wanted = textAt(body, 'spec', 'imageName');
  const seen = textAt(body, 'status', 'image');
  return wanted && seen && wanted !== seen ? [{ level: 'busy', source: `it has not begun to use ${wanted}` }] : [];
}

// Roles and tablespaces fail beside a healthy phase. Their last error can outlive their place in the spec.

function roleSignals({ body }: Resource): Signal[] {
  return listAt(body, 'spec', 'managed', 'roles').flatMap((role): Signal[] => {
    const name = textAt(role, 'name') ?? '';
    const [text] = textsAt(body, 'status', 'managedRolesStatus', 'cannotReconcile', name);
    return text ? [{ level: 'error', source: `role ${name} cannot be reconciled`, text }] : [];
  });
}

function tablespaceSignals({ body }: Resource): Signal[] {
  const wanted = listAt(body, 'spec', 'tablespaces').map((tablespace) => at(tablespace, 'name'));
  return listAt(body, 'status', 'tablespacesStatus')
    .filter((entry) => at(entry, 'state') === 'pending' && wanted.includes(at(entry, 'name')))
    .map((entry) => {
      const text = textAt(entry, 'error');
      return { level: text ? 'error' : 'busy', source: `tablespace ${textAt(entry, 'name')} is pending`, text };
    });
}

function clusterPause(cluster: Resource): string | undefined {
  // Only a healthy cluster is put to sleep.
  const staysAwake = conditionOf(cluster.body, 'cnpg.io/hibernation')?.reason === 'WaitingForHealthy';
  return annotationPause(cluster, {
    ...(!staysAwake && { 'cnpg.io/hibernation': 'on' }),
    'cnpg.io/reconciliationLoop': 'disabled',
    'cnpg.io/fencedInstances': '["*"]',
  });
}

/** A spec that is refused leaves the phase as it was. */
function refusalSignals({ body }: Resource): Signal[] {
  const text = textAt(body, 'status', 'error');
  return text ? [{ level: 'blocked', source: 'error is set', text }] : [];
}

function amendCluster(finding: Finding, { body }: Resource): Finding {
  const backup = conditionOf(body, 'LastBackupSucceeded');
  const noted = withNotes(finding, backup?.reason === 'LastBackupFailed' ? [describeCondition(backup)] : []);
  return textAt(body, 'status', 'phase') === WAITS_FOR_USER ? markUndelivered(noted) : noted;
}

export const cloudnativePg = operator('cloudnative-pg', [
  // https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe/api/v1/cluster_types.go
  // https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe/internal/controller/cluster_image.go
  // https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe/internal/management/controller/roles/runnable.go
  // https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe/pkg/reconciler/hibernation/status.go
  {
    kinds: [`Cluster.${GROUP}`],
    conditions: {
      'Ready=True': 'ready',
      Ready: 'unready',
      // It still serves, but nothing can be restored, and the unarchived log fills the disk.
      'ContinuousArchiving=False': 'error',
      '*': 'ignore',
    },
    fields: {
      phase: {
        'Cluster in healthy state': 'ready',
        [WAITS_FOR_USER]: 'paused',
        'Failing over': 'error',
        'Not enough disk space': 'blocked',
        'Cluster has incomplete or invalid image catalog': 'blocked',
        'Cluster is unrecoverable and needs manual intervention': 'failed',
        'Cluster is in an unrecoverable state, needs manual intervention': 'failed',
        'Invalid cluster definition': 'blocked',
        'Unable to create required cluster objects': 'error',
        'Cluster cannot proceed to reconciliation due to an unknown plugin being required': 'error',
        'Cluster cannot proceed to reconciliation due to an error while interacting with plugins': 'error',
        'Cluster cannot execute instance online upgrade due to missing architecture binary': 'blocked',
        'Cluster upgrade delayed': 'busy',
        'Promoting to primary cluster': 'busy',
        'Primary instance is being restarted in-place': 'busy',
        'Primary instance is being restarted without a switchover': 'busy',
      },
    },
    explanation: ({ body }) => textAt(body, 'status', 'phaseReason'),
    signals: (cluster) =>
      [instanceSignals, imageSignals, roleSignals, tablespaceSignals].flatMap((read) => read(cluster)),
    pausedBy: clusterPause,
    amend: amendCluster,
    fix: ({ name, namespace }, context) => ({
      text: "Fix the reported error; the instances' logs say more",
      command: kubectl(context, ['logs', '-l', `cnpg.io/cluster=${name}`], namespace),
    }),
  },
  // https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe/api/v1/backup_types.go
  {
    kinds: [`Backup.${GROUP}`],
    fields: {
      phase: {
        completed: 'done',
        failed: 'failed',
        'invalid backup definition': 'failed',
        walArchivingFailing: 'error',
        pending: 'busy',
        started: 'running',
        running: 'running',
        finalizing: 'running',
      },
    },
    // What failed last night is not explained by how the cluster is now.
    dependencies: (backup) => (textAt(backup.body, 'status', 'phase') === 'failed' ? [] : clusterOf(backup)),
    fix: ({ body }) =>
      `Correct the backup destination or its credentials in Cluster ${textAt(body, 'spec', 'cluster', 'name') ?? 'spec.cluster'}, then take a new backup`,
  },
  // https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe/pkg/utils/labels_annotations.go
  {
    kinds: [`ScheduledBackup.${GROUP}`],
    configuration: true,
    links: ({ name }, context, finding) => {
      const backups = context.select(BACKUP, { matchLabels: { 'cnpg.io/scheduled-backup': name } });
      const ended = backups.filter(({ body }) => /^(completed|failed)$/.test(textAt(body, 'status', 'phase') ?? ''));
      return lastRunLink(ended, context, finding);
    },
  },
  // https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe/api/v1/database_funcs.go
  {
    kinds: kindsIn(GROUP, 'Database', 'DatabaseRole', 'Publication', 'Subscription'),
    generation: 'moves-on-success',
    fields: { applied: { true: 'ready', false: 'error' } },
    pausedBy: ({ body }) =>
      textAt(body, 'status', 'message') === WAITS_FOR_PROMOTION ? 'its Cluster, which is a replica' : undefined,
    dependencies: clusterOf,
  },
  // https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe/api/v1/pooler_types.go
  // https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe/api/v1/pooler_funcs.go
  {
    kinds: [`Pooler.${GROUP}`],
    reports: false,
    // Inactive means that its Cluster or a Secret is not there yet.
    fields: { phase: { active: 'ready', paused: 'paused', inactive: 'unready', failed: 'error' } },
    signals: refusalSignals,
    explanation: ({ body }) => textAt(body, 'status', 'phaseReason'),
    dependencies: clusterOf,
  },
  {
    kinds: [
      ...kindsIn(GROUP, 'ImageCatalog', 'ClusterImageCatalog', 'FailoverQuorum'),
      'ObjectStore.barmancloud.cnpg.io',
    ],
    configuration: true,
    fields: {},
  },
]);

import { builtInKind, isPlainGroup } from '../../graph/built-in-kinds.ts';
import { type Kind, kindOf } from '../../graph/kind.ts';
import { POD, type Pod } from '../../graph/kinds/pods.ts';
import { PVC } from '../../graph/kinds/storage.ts';
import { DAEMON_SET, DEPLOYMENT, JOB, STATEFUL_SET } from '../../graph/kinds/workloads.ts';
import { kindKey } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { MINUTE } from '../../model/time.ts';
import { numberAt } from '../../model/untrusted.ts';
import { hasEnded } from '../built-in/pod/containers.ts';
import { conditionOf } from '../conditions.ts';
import type { Finding, Link, LinkRole } from '../finding.ts';
import type { Context } from '../rule.ts';
import { createdAt } from '../timestamps.ts';
import type { KindConventions } from './conventions.ts';
import { labelledChildren } from './labelled-children.ts';
import { hasStatus } from './silence.ts';
import { changedAt } from './since.ts';
import { standbyPods } from './standby.ts';
import { namesTask } from './words.ts';

/** What an owned object is to its owner. */
type ChildKind =
  /** Meant to run for as long as its owner does. */
  | 'workload'
  /** Comes and goes while its owner works. */
  | 'member'
  /** One of a series, of which only the newest can matter. */
  | 'attempt'
  /** Can hold its owner up, but does not show that it works. */
  | 'support';

const WORKLOADS = [DEPLOYMENT, STATEFUL_SET, DAEMON_SET];

function classifyBuiltIn(child: Resource): ChildKind | undefined {
  const { kind, body } = child;
  if (WORKLOADS.some((workload) => workload.kind === kind)) return 'workload';
  switch (kind) {
    case 'ReplicaSet':
    case 'ReplicationController':
      return numberAt(body, 'spec', 'replicas') === 0 ? undefined : 'member';
    case 'Pod':
      return hasEnded(child as Pod) ? 'attempt' : 'member';
    case 'Job':
      return conditionOf(body, 'Failed')?.holds || conditionOf(body, 'Complete')?.holds ? 'attempt' : 'member';
    case 'CronJob':
      return 'member';
    case 'PersistentVolumeClaim':
      return 'support';
    default:
      // Services are left out: operators keep some empty on purpose, such as one for replicas that do not exist.
      return undefined;
  }
}

function classify(child: Resource): ChildKind | undefined {
  if (child.metadata.deletionTimestamp !== undefined) return undefined;
  if (builtInKind(child)) return classifyBuiltIn(child);
  if (isPlainGroup(child)) return undefined;
  if (namesTask(child.kind) || /(Revision|Request|Snapshot)$/.test(child.kind)) return 'attempt';
  return hasStatus(child) ? 'member' : 'support';
}

const ROLES: Record<'healthy' | 'unhealthy' | 'silent', Record<ChildKind, LinkRole>> = {
  healthy: { workload: 'needs', member: 'watches', attempt: 'shows', support: 'shows' },
  unhealthy: { workload: 'explains', member: 'explains', attempt: 'explains', support: 'explains' },
  silent: { workload: 'needs', member: 'needs', attempt: 'needs', support: 'watches' },
};

/** Asking for a kind lists it: across the whole cluster for an owner with no namespace, so that is done sparingly. */
function askForOwned(resource: Resource, context: Context, isHealthy: boolean): void {
  if (resource.namespace === undefined && isHealthy) return;
  const more = resource.namespace === undefined ? [] : [POD, JOB, PVC];
  const kinds: Kind<unknown>[] = [...WORKLOADS, ...more, kindOf(resource.apiVersion, '*')];
  for (const kind of kinds) context.owned(kind);
}

function newestByKind(children: readonly Resource[]): Map<string, number> {
  const newest = new Map<string, number>();
  for (const child of children) {
    newest.set(kindKey(child), Math.max(newest.get(kindKey(child)) ?? 0, createdAt(child) ?? 0));
  }
  return newest;
}

/** Links to what an object owns. Without a finding, its own status says nothing. */
export function ownedLinks(
  resource: Resource,
  context: Context,
  finding: Finding | undefined,
  { labelled }: KindConventions,
): Link[] {
  const isHealthy = finding?.state === 'working' || finding?.state === 'suspended';
  const isSilent = finding === undefined || finding.state === 'silent';
  askForOwned(resource, context, isHealthy);
  const owned = context.ownedAtHand();
  const mayUseLabels =
    labelled && resource.namespace !== undefined && !owned.some((child) => classify(child) === 'workload');
  const children = mayUseLabels ? [...owned, ...labelledChildren(resource, WORKLOADS, context)] : owned;
  const standby = new Set<Resource<unknown>>(isHealthy && resource.namespace !== undefined ? standbyPods(context) : []);
  const newest = newestByKind(children);
  const roles = isHealthy ? ROLES.healthy : ROLES[isSilent ? 'silent' : 'unhealthy'];
  // An attempt from before the present wait does not explain it.
  const waitBegan = finding?.state === 'slow' ? (finding.since ?? changedAt(resource) ?? 0) - MINUTE : 0;
  return children.flatMap((child): Link[] => {
    const part = classify(child);
    if (part === undefined) return [];
    const isPast = part === 'attempt' && (createdAt(child) ?? 0) < Math.max(newest.get(kindKey(child)) ?? 0, waitBegan);
    // A running task retries its steps, and says itself when it gives up.
    const isRetried = part === 'attempt' && finding?.state === 'running';
    const isOnlyShown = isPast || isRetried || standby.has(child) || finding?.state === 'suspended';
    return [{ to: child, role: isOnlyShown ? 'shows' : roles[part] }];
  });
}

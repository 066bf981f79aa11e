import type { BodyOf } from '../../graph/kind.ts';
import { POD, type Pod } from '../../graph/kinds/pods.ts';
import { REPLICA_SET, REPLICATION_CONTROLLER } from '../../graph/kinds/workloads.ts';
import { maxBy } from '../../model/order.ts';
import type { Resource } from '../../model/resource.ts';
import { earliest } from '../../model/time.ts';
import { conditionOf } from '../conditions.ts';
import { createdAt, secondsOf } from '../dating.ts';
import { type Finding, linksTo, withLinks } from '../finding.ts';
import { hasFailed } from '../pod/containers.ts';
import { REPEATED_RESTARTS, STABLE_RUN } from '../pod/crashes.ts';
import type { Context, Rule } from '../rule.ts';
import { availability, lastPodChange, podLinks, readShortage, unobserved, unseenPods } from './owned-pods.ts';

type Body = BodyOf<typeof REPLICA_SET>;

/** The pods of earlier revisions that are on their way out. */
function leavingPods(set: Resource<Body>, context: Context): Resource<unknown>[] {
  const { 'pod-template-hash': hash, ...matchLabels } = set.body.spec?.template?.metadata?.labels ?? {};
  return hash ? context.select(POD, { matchLabels }).filter(({ metadata }) => metadata.deletionTimestamp) : [];
}

/** Pods that a node refuses or evicts are replaced without end, and such a replacement is no progress. */
function readChurn(pods: readonly Pod[], wanted: number, context: Context): Finding | undefined {
  const failures = pods.filter((pod) => hasFailed(pod) && !context.hasPassed((createdAt(pod) ?? 0) + STABLE_RUN));
  const last = maxBy(failures, createdAt);
  if (!last || failures.length < REPEATED_RESTARTS * wanted) return undefined;
  return {
    state: 'struggling',
    reason: 'PodFailed',
    message: `Its pods keep failing: ${failures.length} were replaced within minutes`,
    since: earliest(failures.map(createdAt)),
    repeated: true,
    links: [...linksTo([last], 'explains'), ...podLinks(pods)],
  };
}

function read(set: Resource<Body>, context: Context): Finding {
  const { spec, status } = set.body;
  const pods = context.owned(POD);
  const wanted = spec?.replicas ?? 1;
  const stale = unobserved(set);
  if (stale) return withLinks(stale, linksTo(pods, 'shows'));

  const failure = conditionOf(set.body, 'ReplicaFailure');
  const isRefused = failure?.holds === true && (status?.replicas ?? 0) < wanted;
  const shortage = isRefused && readShortage(set, { pods, failure, leaving: leavingPods(set, context) }, context);
  if (shortage) return { ...shortage, tolerance: secondsOf(spec?.minReadySeconds) };

  const finding = availability(
    status?.availableReplicas ?? (spec?.minReadySeconds ? 0 : status?.readyReplicas),
    wanted,
  );
  const closer = finding.state === 'working' ? unseenPods(pods, wanted, context) : readChurn(pods, wanted, context);
  return { since: lastPodChange(pods), links: podLinks(pods), ...(closer ?? finding) };
}

export const replicaSetRule: Rule<Body> = { name: 'replica-set', kinds: [REPLICA_SET, REPLICATION_CONTROLLER], read };

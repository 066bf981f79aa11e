import type { BodyOf } from '../../../graph/kind.ts';
import { POD } from '../../../graph/kinds/pods.ts';
import { REPLICA_SET, REPLICATION_CONTROLLER } from '../../../graph/kinds/workloads.ts';
import type { Resource } from '../../../model/resource.ts';
import { conditionOf, describeCondition } from '../../conditions.ts';
import { type Finding, linksTo, withLinks } from '../../finding.ts';
import { kubectlOn } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';
import { fromSeconds } from '../../timestamps.ts';
import { availability, lastPodChange, podLinks, readCreateFailure, unobserved, unseenPods } from './owned-pods.ts';
import { readKeptFailures } from './replaced-pods.ts';

type Body = BodyOf<typeof REPLICA_SET>;

/** The pods of earlier revisions that are terminating. */
function leavingPods(set: Resource<Body>, context: Context): Resource<unknown>[] {
  const { 'pod-template-hash': hash, ...matchLabels } = set.body.spec?.template?.metadata?.labels ?? {};
  return hash ? context.select(POD, { matchLabels }).filter(({ metadata }) => metadata.deletionTimestamp) : [];
}

function read(set: Resource<Body>, context: Context): Finding {
  const { spec, status } = set.body;
  const pods = context.owned(POD);
  const wanted = spec?.replicas ?? 1;
  const stale = unobserved(set);
  if (stale) return withLinks(stale, linksTo(pods, 'shows'));

  const failure = conditionOf(set.body, 'ReplicaFailure');
  // https://github.com/kubernetes/kubernetes/blob/00bdb3fade/pkg/controller/replicaset/replica_set_utils.go
  if (failure?.holds && failure.reason === 'FailedDelete' && (status?.replicas ?? 0) > wanted) {
    return {
      state: 'struggling',
      reason: 'CannotScale',
      message: `Cannot scale down to ${wanted}, as its pods cannot be deleted`,
      since: failure.since,
      evidence: [describeCondition(failure)],
      fix: { text: 'Fix what refuses the deletion of its pods', command: kubectlOn(context, 'describe', set) },
      links: linksTo(pods, 'shows'),
    };
  }
  const isRefused = failure?.holds === true && (status?.replicas ?? 0) < wanted;
  const refusal = isRefused && readCreateFailure(set, { pods, failure, leaving: leavingPods(set, context) }, context);
  if (refusal) return { ...refusal, tolerance: fromSeconds(spec?.minReadySeconds) };

  const finding = availability(
    status?.availableReplicas ?? (spec?.minReadySeconds ? 0 : status?.readyReplicas),
    wanted,
  );
  const closer =
    finding.state === 'working' ? unseenPods(pods, wanted, context) : readKeptFailures(pods, wanted, context);
  return { since: lastPodChange(pods), ...(closer ?? finding), links: [...(closer?.links ?? []), ...podLinks(pods)] };
}

export const replicaSetRule: Rule<Body> = { name: 'replica-set', kinds: [REPLICA_SET, REPLICATION_CONTROLLER], read };

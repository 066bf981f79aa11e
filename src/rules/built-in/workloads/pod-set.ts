import { POD, type Pod } from '../../../graph/kinds/pods.ts';
import type { Ref } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { latest } from '../../../model/time.ts';
import { type Finding, type Link, type LinkRole, linksTo, withLinks } from '../../finding.ts';
import type { Context } from '../../rule.ts';
import { editedAt } from '../../timestamps.ts';
import { isLive } from '../pod/containers.ts';
import { lastPodChange, podLinks, readCreateFailure, unobserved, unseenPods } from './owned-pods.ts';
import { readDeletedFailures } from './replaced-pods.ts';

interface PodSet {
  wanted: number;
  /** What its status counts say. */
  counts: Finding;
  /** How a terminating pod affects it. */
  terminating: LinkRole;
  isShort(pods: readonly Pod[]): boolean;
  /** Whether the rollout will replace the pod even if it is broken, so that its failure is what the rollout ends. */
  isReplaced?(pod: Pod): boolean;
}

/** Reads a controller that rolls its own pods out, with no ReplicaSet between. */
export function readPodSet(
  set: Resource<{ status?: { observedGeneration?: number } }>,
  { wanted, counts, terminating, isShort, isReplaced }: PodSet,
  context: Context,
): Finding {
  const pods = context.owned(POD);
  const stale = unobserved(set);
  if (stale) return withLinks(stale, linksTo(pods, 'shows'));

  const since = lastPodChange(pods);
  const replaced = new Set<Ref>(
    isReplaced && counts.reason === 'RollingOut' ? pods.filter(isLive).filter(isReplaced) : [],
  );
  const links = podLinks(pods, terminating).map(
    (link): Link => (replaced.has(link.to) ? { ...link, role: 'shows' } : link),
  );
  if (counts.state === 'working') return { since, ...(unseenPods(pods, wanted, context) ?? counts), links };
  const refusal = isShort(pods) ? readCreateFailure(set, { pods }, context) : undefined;
  const waiting = { ...counts, since: since && latest([since, editedAt(set)]) };
  return refusal ?? withLinks(readDeletedFailures(set, pods, context) ?? waiting, links);
}

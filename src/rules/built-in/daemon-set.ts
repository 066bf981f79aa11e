import type { BodyOf } from '../../graph/kind.ts';
import { POD } from '../../graph/kinds/pods.ts';
import { DAEMON_SET } from '../../graph/kinds/workloads.ts';
import type { Resource } from '../../model/resource.ts';
import { latest } from '../../model/time.ts';
import { count } from '../../model/wording.ts';
import { editedAt } from '../dating.ts';
import { type Finding, linksTo, withLinks } from '../finding.ts';
import { isLive } from '../pod/containers.ts';
import type { Context, Rule } from '../rule.ts';
import {
  availability,
  lastPodChange,
  podLinks,
  readShortage,
  rollingOut,
  unobserved,
  unseenPods,
} from './owned-pods.ts';

type DaemonSet = Resource<BodyOf<typeof DAEMON_SET>>;

function readCounts({ body: { spec, status } }: DaemonSet): Finding {
  const { desiredNumberScheduled: wanted = 0, updatedNumberScheduled: updated = 0, numberAvailable } = status ?? {};
  if (wanted === 0) return { state: 'working', reason: 'Idle', message: 'No node is eligible to run it' };
  if (updated >= wanted) return availability(numberAvailable, wanted);
  if (spec?.updateStrategy?.type !== 'OnDelete') return rollingOut(updated, wanted);
  const notes = [`The old revision stays on ${count(wanted - updated, 'pod')} until deleted (OnDelete)`];
  return { ...availability(numberAvailable, wanted), notes };
}

function read(set: DaemonSet, context: Context): Finding {
  const pods = context.owned(POD);
  const stale = unobserved(set);
  if (stale) return withLinks(stale, linksTo(pods, 'shows'));

  const wanted = set.body.status?.desiredNumberScheduled ?? 0;
  const counts = readCounts(set);
  const since = lastPodChange(pods);
  const links = podLinks(pods, 'explains');
  if (counts.state === 'working') return { since, ...(unseenPods(pods, wanted, context) ?? counts), links };
  const shortage = pods.filter(isLive).length < wanted ? readShortage(set, { pods }, context) : undefined;
  return shortage ?? { ...counts, since: since && latest([since, editedAt(set)]), links };
}

export const daemonSetRule: Rule<DaemonSet['body']> = { name: 'daemon-set', kinds: [DAEMON_SET], read };

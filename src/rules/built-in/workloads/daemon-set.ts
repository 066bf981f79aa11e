import type { BodyOf } from '../../../graph/kind.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import { DAEMON_SET } from '../../../graph/kinds/workloads.ts';
import type { Resource } from '../../../model/resource.ts';
import { count } from '../../../model/wording.ts';
import type { Finding } from '../../finding.ts';
import type { Context, Rule } from '../../rule.ts';
import { isLive } from '../pod/containers.ts';
import { availability, rollingOut } from './owned-pods.ts';
import { readPodSet } from './pod-set.ts';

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
  const wanted = set.body.status?.desiredNumberScheduled ?? 0;
  const isShort = (pods: readonly Pod[]): boolean => pods.filter(isLive).length < wanted;
  return readPodSet(set, { wanted, counts: readCounts(set), terminating: 'explains', isShort }, context);
}

export const daemonSetRule: Rule<DaemonSet['body']> = { name: 'daemon-set', kinds: [DAEMON_SET], read };

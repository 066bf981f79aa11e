import type { Pod } from '../../../graph/kinds/pods.ts';
import { STATEFUL_SET, type StatefulSet } from '../../../graph/kinds/workloads.ts';
import { count } from '../../../model/wording.ts';
import type { Finding } from '../../finding.ts';
import type { Context, Rule } from '../../rule.ts';
import { handlingOfBrokenPod } from '../pod/outdated.ts';
import { availability, rollingOut } from './owned-pods.ts';
import { readPodSet } from './pod-set.ts';

function readCounts({ body: { spec, status } }: StatefulSet): Finding {
  const wanted = spec?.replicas ?? 1;
  const { replicas = 0, updatedReplicas = 0, currentRevision, updateRevision } = status ?? {};
  const isOnDelete = spec?.updateStrategy?.type === 'OnDelete';
  const partition = spec?.updateStrategy?.rollingUpdate?.partition ?? 0;
  const toUpdate = isOnDelete ? 0 : Math.max(0, wanted - partition);
  // After a rollback the two revisions are one again, while pods of the abandoned one remain.
  const abandoned = replicas - (status?.updatedReplicas ?? replicas);
  const behind = currentRevision === updateRevision ? abandoned : wanted - updatedReplicas;
  if (behind > 0 && updatedReplicas < toUpdate) return rollingOut(updatedReplicas, toUpdate);
  if (replicas > wanted) {
    return {
      state: 'waiting',
      reason: 'RollingOut',
      message: `Is scaling down from ${replicas} to ${count(wanted, 'pod')}`,
    };
  }
  const available = spec?.minReadySeconds ? (status?.availableReplicas ?? 0) : status?.readyReplicas;
  const why = isOnDelete ? 'until deleted (OnDelete)' : `because of partition ${partition}`;
  const notes = behind > 0 ? [`The old revision stays on ${count(behind, 'pod')} ${why}`] : undefined;
  return { ...availability(available, wanted), notes };
}

function read(set: StatefulSet, context: Context): Finding {
  const wanted = set.body.spec?.replicas ?? 1;
  const isShort = (): boolean => (set.body.status?.replicas ?? 0) < wanted;
  const isReplaced = (pod: Pod): boolean => handlingOfBrokenPod(pod, set) === 'replaced';
  // A pod keeps its name, so its successor must wait until it is gone.
  return readPodSet(set, { wanted, counts: readCounts(set), terminating: 'needs', isShort, isReplaced }, context);
}

export const statefulSetRule: Rule<StatefulSet['body']> = { name: 'stateful-set', kinds: [STATEFUL_SET], read };

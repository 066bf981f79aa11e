/** The revisions of a Deployment, StatefulSet or DaemonSet, in one form. */

import { POD } from '../../graph/kinds/pods.ts';
import { CONTROLLER_REVISION, DAEMON_SET, DEPLOYMENT, REPLICA_SET, STATEFUL_SET } from '../../graph/kinds/workloads.ts';
import { maxBy } from '../../model/order.ts';
import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import type { Fingerprint } from '../../objects/fingerprint.ts';
import { isLive, isReady } from '../built-in/pod/containers.ts';
import { conditionOf } from '../conditions.ts';
import type { Context } from '../rule.ts';
import { createdAt } from '../timestamps.ts';

interface PodCount {
  ready: number;
  hasAny: boolean;
}

export interface Revision {
  number: number;
  /** The ReplicaSet or ControllerRevision. */
  name: string;
  /** What its pods have in the label `controller-revision-hash`. */
  hash?: string;
  createdAt: number | undefined;
  template: Fingerprint | undefined;
  pods(): PodCount;
}

export interface History {
  workload: Resource<unknown>;
  current: Revision;
  /** Newest first. */
  earlier: Revision[];
  /** Its controller says that the current revision has replaced all the others. */
  isRolledOut: boolean;
}

export const REVISION_LABEL = 'controller-revision-hash';

function toHistory(workload: Resource<unknown>, revisions: Revision[], isRolledOut: boolean): History | undefined {
  const [current, ...earlier] = revisions.filter(({ number }) => number > 0).sort((a, b) => b.number - a.number);
  return current && { workload, current, earlier, isRolledOut };
}

function historyOfDeployment({ name, namespace }: Ref, context: Context): History | undefined {
  const deployment = context.get(DEPLOYMENT, name, namespace);
  if (!deployment) return undefined;
  const revisions = context.owned(REPLICA_SET, deployment).map(
    (set): Revision => ({
      number: Number(set.metadata.annotations?.['deployment.kubernetes.io/revision']),
      name: set.name,
      createdAt: createdAt(set),
      template: set.body.derived?.fingerprint,
      pods: () => ({ ready: set.body.status?.readyReplicas ?? 0, hasAny: (set.body.status?.replicas ?? 0) > 0 }),
    }),
  );
  const isRolledOut = conditionOf(deployment.body, 'Progressing')?.reason === 'NewReplicaSetAvailable';
  return toHistory(deployment, revisions, isRolledOut);
}

/** Counted once, as each of a DaemonSet's thousands of pods may ask. */
function podsByRevision(set: Resource<unknown>, context: Context): Map<string | undefined, PodCount> {
  return context.memo(POD, `revisions of ${set.key}/${set.metadata.uid}`, set.namespace, () => {
    const counts = new Map<string | undefined, PodCount>();
    for (const pod of context.owned(POD, set).filter(isLive)) {
      const hash = pod.metadata.labels?.[REVISION_LABEL];
      counts.set(hash, { ready: (counts.get(hash)?.ready ?? 0) + Number(isReady(pod)), hasAny: true });
    }
    return counts;
  });
}

/** A StatefulSet's pods are labelled with their revision's name, and a DaemonSet's with its hash. */
function controllerRevisions(set: Resource<unknown>, context: Context): Revision[] {
  return context.owned(CONTROLLER_REVISION, set).map((revision) => {
    const hash = set.kind === STATEFUL_SET.kind ? revision.name : revision.metadata.labels?.[REVISION_LABEL];
    return {
      number: revision.body.revision ?? 0,
      name: revision.name,
      hash,
      createdAt: createdAt(revision),
      template: revision.body.derived?.fingerprint,
      pods: () => podsByRevision(set, context).get(hash) ?? { ready: 0, hasAny: false },
    };
  });
}

function historyOfStatefulSet({ name, namespace }: Ref, context: Context): History | undefined {
  const set = context.get(STATEFUL_SET, name, namespace);
  // Until its first change there is nothing to fetch.
  if (!set || set.metadata.generation === 1) return undefined;
  const { currentRevision, updateRevision } = set.body.status ?? {};
  const history = toHistory(set, controllerRevisions(set, context), currentRevision === updateRevision);
  if (!history) return undefined;
  // `currentRevision` is the last one that reached every pod, so those after it never worked.
  const complete = history.earlier.find((revision) => revision.name === currentRevision);
  return complete ? { ...history, earlier: [complete] } : history;
}

function historyOfDaemonSet({ name, namespace }: Ref, context: Context): History | undefined {
  const set = context.get(DAEMON_SET, name, namespace);
  if (!set || set.metadata.generation === 1) return undefined;
  const { desiredNumberScheduled = 0, updatedNumberScheduled = 0 } = set.body.status ?? {};
  return toHistory(set, controllerRevisions(set, context), updatedNumberScheduled >= desiredNumberScheduled);
}

const READERS = new Map([
  [DEPLOYMENT.kind, historyOfDeployment],
  [STATEFUL_SET.kind, historyOfStatefulSet],
  [DAEMON_SET.kind, historyOfDaemonSet],
]);

export function historyOf(workload: Ref, context: Context): History | undefined {
  return workload.apiVersion === DEPLOYMENT.apiVersion ? READERS.get(workload.kind)?.(workload, context) : undefined;
}

/** The one that still has ready pods. Without one, the one before, unless its pods are seen to fail too. */
export function lastThatWorked({ earlier }: History): { revision: Revision; serves: boolean } | undefined {
  const serving = maxBy(earlier, (revision) => revision.pods().ready);
  if (serving?.pods().ready) return { revision: serving, serves: true };
  const [before] = earlier;
  return before && !before.pods().hasAny ? { revision: before, serves: false } : undefined;
}

/**
 * A StatefulSet waits for a broken pod to turn Ready before it replaces it, even once the template is corrected:
 * https://github.com/kubernetes/kubernetes/issues/67250
 */

import { pause } from '../../async/abort.ts';
import { type ApiObject, refOfObject } from '../../kube/api-object.ts';
import { hasCode } from '../../kube/errors.ts';
import { backoff } from '../../kube/http/timing.ts';
import { listAll } from '../../kube/list.ts';
import { PODS } from '../../kube/paths.ts';
import { labelOf, type Ref } from '../../model/ref.ts';
import { formatLabels } from '../../model/selector.ts';
import { listAt, numberAt, textAt, textMapAt } from '../../model/untrusted.ts';
import { isKind } from '../../objects/core-types.ts';
import { findLive, remove } from '../prune/remove.ts';
import { allEnded, type Session, withTimeout } from '../session.ts';

const revisionOf = (pod: ApiObject): string | undefined =>
  textAt(pod, 'metadata', 'labels', 'controller-revision-hash');

function isReady(pod: ApiObject): boolean {
  const ready = listAt(pod, 'status', 'conditions').find((condition) => textAt(condition, 'type') === 'Ready');
  return textAt(ready, 'status') === 'True';
}

/**
 * Whether the rollout is to replace the pod, and never will. Outside a rollback, only the pods of a rollout that was
 * abandoned count: one of the settled revision may be recovering its data.
 */
export function isStuck(pod: ApiObject, set: ApiObject, isRollback: boolean): boolean {
  const isOwn = listAt(pod, 'metadata', 'ownerReferences').some((owner) => textAt(owner, 'uid') === set.metadata.uid);
  if (!isOwn || isReady(pod) || textAt(set, 'spec', 'updateStrategy', 'type') === 'OnDelete') return false;
  const ordinal = Number(pod.metadata.name.split('-').at(-1)) - (numberAt(set, 'spec', 'ordinals', 'start') ?? 0);
  if (ordinal < (numberAt(set, 'spec', 'updateStrategy', 'rollingUpdate', 'partition') ?? 0)) return false;
  const revision = revisionOf(pod);
  if (!revision || revision === (textAt(set, 'status', 'updateRevision') ?? revision)) return false;
  return isRollback || revision !== textAt(set, 'status', 'currentRevision');
}

/** The StatefulSet, once its status names the revision that was just written. */
async function awaitObserved(session: Session, written: ApiObject): Promise<ApiObject | undefined> {
  const generation = numberAt(written, 'metadata', 'generation') ?? 0;
  for (let looks = 1; ; looks++) {
    const set = (await findLive(session, refOfObject(written)))?.live;
    if (!set || (numberAt(set, 'status', 'observedGeneration') ?? 0) >= generation) return set;
    await pause(backoff(25, looks, 500), [session.signal]);
  }
}

/** Deletes them, so that the StatefulSet makes them again from the template that was just written. Their PVCs stay. */
export async function replaceStuckPods(session: Session, written: ApiObject, isRollback: boolean): Promise<void> {
  const hasUnreadyPods =
    (numberAt(written, 'status', 'readyReplicas') ?? 0) < (numberAt(written, 'status', 'replicas') ?? 0);
  const set = isRollback || hasUnreadyPods ? await awaitObserved(session, written) : undefined;
  if (!set) return;
  const replace = async (pod: ApiObject): Promise<void> => {
    await remove(session, { type: PODS, live: pod });
    const message = `Deleted ${labelOf(refOfObject(pod))}, which was not ready and held up the rollout of StatefulSet/${set.metadata.name}`;
    session.emit({ type: 'note', message });
  };
  try {
    const labelSelector = formatLabels(textMapAt(set, 'spec', 'selector', 'matchLabels'));
    const pods = await listAll(session.client, PODS, { namespace: set.metadata.namespace, labelSelector });
    await allEnded(pods.filter((pod) => isStuck(pod, set, isRollback)).map(replace));
  } catch (error) {
    // The gate then names the pod, and the command that deletes it.
    if (!hasCode(error, 403)) throw error;
    session.emit({
      type: 'warning',
      message: `Could not replace the pods of StatefulSet/${set.metadata.name}: ${error.message}`,
    });
  }
}

/** The same after another tool has rolled these objects back. */
export function replaceStuckPodsOf(session: Session, objects: readonly Ref[]): Promise<void> {
  const work = async (timed: Session): Promise<void> => {
    for (const ref of objects.filter((each) => isKind(each, 'StatefulSet.apps'))) {
      const set = await findLive(timed, { ...ref, namespace: ref.namespace ?? session.release.namespace });
      if (set) await replaceStuckPods(timed, set.live, true);
    }
  };
  return withTimeout(session, work, 'replacing the stuck pods of a StatefulSet');
}

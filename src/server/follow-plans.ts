import { LEASES } from '../deploy/core-types.ts';
import { refOfObject } from '../kube/api-object.ts';
import type { KubeClient } from '../kube/client.ts';
import { follow } from '../kube/follow.ts';
import { refKey } from '../model/ref.ts';
import { PROGRESS, progressIn } from '../releases/progress.ts';
import type { Board } from './board.ts';
import { idOf } from './entry.ts';

/** Keeps a board's plans up to date. The label spares it every node's heartbeat. Without access there are no plans. */
export function followPlans(client: KubeClient, board: Board, signal: AbortSignal): Promise<void> {
  const { context, namespace } = board.source;
  let unconfirmed = new Set<string>();
  return follow(client, LEASES, { namespace, labelSelector: PROGRESS, metadataOnly: true, signal }, (event) => {
    if (event.type === 'listing' || event.type === 'refused') unconfirmed = new Set(board.plans.keys());
    if (event.type === 'listed' || event.type === 'refused') for (const id of unconfirmed) board.setPlan(id, undefined);
    if (event.type === 'delete') board.setPlan(idOf(context, refKey(event.ref)), undefined);
    if (event.type !== 'put') return;
    const ref = refOfObject(event.object);
    const id = idOf(context, refKey(ref));
    const progress = progressIn(event.object);
    unconfirmed.delete(id);
    board.setPlan(id, progress && { ...progress, id, context, namespace: ref.namespace ?? '' });
  });
}

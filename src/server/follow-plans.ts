import { refOfObject } from '../kube/api-object.ts';
import type { KubeClient } from '../kube/client.ts';
import { type ListWatchEvent, listAndWatch } from '../kube/list-and-watch.ts';
import { type Ref, refKey } from '../model/ref.ts';
import { LEASES } from '../objects/core-types.ts';
import { type PlanProgress, PROGRESS, progressIn } from '../releases/progress.ts';
import type { ReleasePlan } from '../wire/served.ts';
import { RECONNECTING } from './connection-monitor.ts';
import { idOf } from './entry.ts';
import type { VerdictStore } from './verdict-store.ts';

/**
 * Keeps a store's plans up to date. The label spares it every node's heartbeat. While they cannot be followed none is
 * shown, as an old plan could say `deployed` of a release that has since failed.
 */
export async function followPlans(client: KubeClient, store: VerdictStore, signal: AbortSignal): Promise<void> {
  const { context, namespace } = store.source;
  let plans = new Map<string, ReleasePlan>();
  let isCurrent = true;
  let doubt: NodeJS.Timeout | undefined;
  const show = (ids: Iterable<string>): void => {
    for (const id of new Set(ids)) store.setPlan(id, isCurrent ? plans.get(id) : undefined);
  };
  const hide = (): void => {
    isCurrent = false;
    show(store.plans.keys());
  };
  const note = (ref: Ref, progress?: PlanProgress): void => {
    const id = idOf(context, refKey(ref));
    if (progress) plans.set(id, { ...progress, id, context, namespace: ref.namespace ?? '' });
    else plans.delete(id);
    show([id]);
  };
  const hear = (event: ListWatchEvent): void => {
    if (event.type === 'listing') plans = new Map();
    if (event.type === 'listed') show([...store.plans.keys()].filter((id) => !plans.has(id)));
    if (event.type === 'put') note(refOfObject(event.object), progressIn(event.object));
    if (event.type === 'delete') note(event.ref);
    if (event.type === 'lost' || event.type === 'refused') doubt ??= setTimeout(hide, RECONNECTING);
    if (event.type === 'back') {
      clearTimeout(doubt);
      [isCurrent, doubt] = [true, undefined];
      show([...plans.keys()].filter((id) => !store.plans.has(id)));
    }
  };
  await listAndWatch(client, LEASES, { namespace, labelSelector: PROGRESS, metadataOnly: true, signal }, hear);
  clearTimeout(doubt);
}

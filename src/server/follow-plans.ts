import { pause } from '../async/abort.ts';
import { refOfObject } from '../kube/api-object.ts';
import type { KubeClient } from '../kube/client.ts';
import { listAll } from '../kube/list.ts';
import { type ListWatchEvent, listAndWatch } from '../kube/list-and-watch.ts';
import { type Ref, refKey } from '../model/ref.ts';
import { SECOND, timeOf } from '../model/time.ts';
import { at } from '../model/untrusted.ts';
import { LEASES } from '../objects/core-types.ts';
import { type PlanProgress, PROGRESS, progressIn } from '../releases/progress.ts';
import { leaseName } from '../releases/record-secrets.ts';
import type { ReleasePlan } from '../wire/served.ts';
import { RECONNECTING } from './connection-monitor.ts';
import { idOf } from './entry.ts';
import type { VerdictStore } from './verdict-store.ts';

const LOOK_EVERY = 5 * SECOND;
/** A deploy renews its Lease every 2 s, and has stopped writing long before this. */
const SILENCE = 25 * SECOND;

const isUnderWay = ({ status }: ReleasePlan): boolean => status === 'running' || status === 'deleting';

/** A command that is killed cannot record it. Its Lease shows it, and is listed as the role may not allow `get`. */
async function isAbandoned(client: KubeClient, plan: ReleasePlan, signal: AbortSignal): Promise<boolean> {
  const fieldSelector = `metadata.name=${leaseName(plan)}`;
  const [lease] = await listAll(client, LEASES, { namespace: plan.namespace, fieldSelector, signal, retry: false });
  return client.now() - (timeOf(at(lease, 'spec', 'renewTime')) ?? -Infinity) > SILENCE;
}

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
  const silentPlans = new WeakSet<ReleasePlan>();
  const markIfAbandoned = async (plan: ReleasePlan): Promise<void> => {
    // A list that fails proves nothing.
    const isSilent = await isAbandoned(client, plan, signal).catch(() => undefined);
    if (isSilent === undefined || !isCurrent || plans.get(plan.id) !== plan) return;
    // It takes two looks, as a deploy that has just ended gives up its Lease too.
    const isOver = isSilent && silentPlans.has(plan);
    if (isSilent) silentPlans.add(plan);
    else silentPlans.delete(plan);
    if (isOver !== (store.plans.get(plan.id)?.status === 'interrupted'))
      store.setPlan(plan.id, isOver ? { ...plan, status: 'interrupted' } : plan);
  };
  const markAbandoned = async (): Promise<never> => {
    for (;;) {
      await pause(LOOK_EVERY, [signal]);
      for (const plan of [...plans.values()].filter(isUnderWay)) await markIfAbandoned(plan);
    }
  };
  const options = { namespace, labelSelector: PROGRESS, metadataOnly: true, signal };
  await Promise.all([listAndWatch(client, LEASES, options, hear), markAbandoned()]).finally(() => clearTimeout(doubt));
}

/** Deleting what a release owns, for a prune or for `delete`. */

import type { DeleteOptions } from '../../kube/objects.ts';
import type { ClusterError } from '../../model/errors.ts';
import { labelOf } from '../../model/ref.ts';
import { listing } from '../../model/wording.ts';
import { isCustom } from '../../objects/api-groups.ts';
import { CRDS, isKind, isWorkload } from '../../objects/core-types.ts';
import { isMarkedNoPrune } from '../../objects/keep-marks.ts';
import type { Rendering } from '../../plan/plan.ts';
import type { OwnedObject } from '../../releases/record.ts';
import type { Run } from '../runner/run-context.ts';
import { allEnded, type Session } from '../session.ts';
import { isMarkedAs, otherOwnerOf } from '../write/ownership.ts';
import { findProtection, whyKept } from './protection.ts';
import { type Found, findLive, remove } from './remove.ts';

export interface ObjectToDelete extends Found {
  owned: OwnedObject;
}

export interface KeptObject extends ObjectToDelete {
  why: string;
  isUnchecked?: boolean;
}

export interface PrunePlan {
  toDelete: ObjectToDelete[];
  kept: KeptObject[];
  /** Gone already, or someone else's now. */
  lost: OwnedObject[];
}

const WHY_OLDER_IS_KEPT = 'this release did not create it; delete it with verdict apply --prune';

/** The live object, if it is still the one that the release wrote and nobody has taken it over. */
export async function findOwned(session: Session, owned: OwnedObject): Promise<Found | undefined> {
  const found = await findLive(session, owned);
  if (!found || (owned.uid !== undefined && owned.uid !== found.live.metadata.uid)) return undefined;
  return isMarkedAs(found.live, session.release) && !otherOwnerOf(found.live, session.release) ? found : undefined;
}

/** Whether deleting `outer` would take `inner` with it. */
function holds({ live: outer }: Found, { live: inner, type }: Found): boolean {
  if (isKind(outer, 'Namespace')) return inner.metadata.namespace === outer.metadata.name;
  return isKind(outer, CRDS) && outer.metadata.name === `${type.plural}.${type.apiVersion.split('/')[0]}`;
}

/** Decides, and deletes nothing. `staying` are the release's other objects. */
export async function planPrune(
  session: Session,
  candidates: readonly OwnedObject[],
  { isPrune, isRollback, staying }: { isPrune: boolean; isRollback?: boolean; staying: readonly OwnedObject[] },
): Promise<PrunePlan> {
  const stayingUids = new Set(staying.map(({ uid }) => uid));
  const decide = async (owned: OwnedObject): Promise<Partial<PrunePlan>> => {
    const found = await findOwned(session, owned);
    // One object can have two names, as when its kind has moved to another group.
    if (!found || stayingUids.has(found.live.metadata.uid)) return { lost: [owned] };
    const isHeld = isPrune && (owned.noPrune || isMarkedNoPrune(found.live));
    const protection = await findProtection(session, found.live, { ...owned, keep: owned.keep || isHeld });
    if (protection)
      return { kept: [{ ...found, owned, why: whyKept(protection), isUnchecked: protection.isUnchecked }] };
    if (isRollback && owned.predates) return { kept: [{ ...found, owned, why: WHY_OLDER_IS_KEPT }] };
    return { toDelete: [{ ...found, owned }] };
  };
  // In the order of the record, and not of the server's answers, so that a dry run prints the same each time.
  const decided = await allEnded(candidates.map(decide));
  const plan: PrunePlan = {
    toDelete: decided.flatMap(({ toDelete = [] }) => toDelete),
    kept: decided.flatMap(({ kept = [] }) => kept),
    lost: decided.flatMap(({ lost = [] }) => lost),
  };

  const hasContainer = plan.toDelete.some(({ live }) => isKind(live, 'Namespace', CRDS));
  const others = hasContainer ? await allEnded(staying.map((owned) => findOwned(session, owned))) : [];
  const survivors = [...plan.kept, ...others.filter((found) => found !== undefined)];
  plan.toDelete = plan.toDelete.filter((outer) => {
    const inner = survivors.find((survivor) => holds(outer, survivor))?.live;
    const holdsRecord = isPrune && isKind(outer.live, 'Namespace') && outer.owned.name === session.release.namespace;
    if (!inner && !holdsRecord) return true;
    const what = inner ? `${inner.kind}/${inner.metadata.name}` : "the release's record";
    plan.kept.push({ ...outer, why: `${what} would be deleted with it` });
    return false;
  });
  return plan;
}

/** Later steps first. Within one, custom resources go while the operator that finalizes them still runs. */
export function inDeletionOrder(toDelete: readonly ObjectToDelete[]): ObjectToDelete[][] {
  const tierOf = ({ owned }: ObjectToDelete): number => {
    if (isKind(owned, 'Namespace', CRDS)) return -2;
    if (isKind(owned, 'PersistentVolumeClaim', 'PersistentVolume')) return -1;
    return owned.order * 2 + Number(isCustom(owned));
  };
  const tiers = [...new Set(toDelete.map(tierOf))].sort((a, b) => b - a);
  return tiers.map((tier) => toDelete.filter((each) => tierOf(each) === tier));
}

export async function removeAll(
  session: Run,
  toDelete: readonly ObjectToDelete[],
  propagation?: Rendering['prunePropagation'],
): Promise<void> {
  const unchecked = new Map<OwnedObject, ClusterError>();
  const propagationFor = (owned: OwnedObject): DeleteOptions['propagation'] => {
    // Nothing runs below these, so it is safe to leave behind whatever they own.
    if (unchecked.has(owned) && isKind(owned, 'ConfigMap', 'Secret')) return 'Orphan';
    return propagation ?? (isWorkload(owned) ? 'Foreground' : 'Background');
  };
  const removeOne = async ({ owned }: ObjectToDelete): Promise<void> => {
    // Earlier tiers may have taken minutes, in which a PVC was bound or a mark added.
    const found = await findOwned(session, owned);
    const onUnchecked = (error: ClusterError): void => void unchecked.set(owned, error);
    const protection = found && (await findProtection(session, found.live, { onUnchecked }));
    if (protection) return warnOfKept(session, { owned, why: whyKept(protection) });
    if (found) await remove(session, found, propagationFor(owned));
    session.journal.forget(owned);
    session.emit({ type: 'object', ref: owned, action: 'deleted' });
  };
  for (const tier of inDeletionOrder(toDelete)) await allEnded(tier.map(removeOne));
  const [error] = unchecked.values();
  if (!error) return;
  const names = listing([...unchecked.keys()].map(labelOf), 5);
  const message = `Could not check whether a bound PVC depends on ${names}: ${error.message}`;
  session.emit({ type: 'warning', message });
}

export function warnOfKept({ emit }: Session, { owned, why }: Pick<KeptObject, 'owned' | 'why'>): void {
  emit({ type: 'warning', message: `Kept ${labelOf(owned)}: ${why}` });
}

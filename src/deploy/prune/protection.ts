/** The one place that says what must not be deleted. Every deletion of a user's object asks here first. */

import type { ApiObject } from '../../kube/api-object.ts';
import { hasCode } from '../../kube/errors.ts';
import { listAll } from '../../kube/list.ts';
import type { Addressable } from '../../model/resource-type.ts';
import { type Fields, listAt, textAt } from '../../model/untrusted.ts';
import { isCustom } from '../../objects/api-groups.ts';
import { CRDS, isKind, PVCS, STATEFUL_SETS } from '../../objects/core-types.ts';
import { isMarkedToKeep } from '../../objects/keep-marks.ts';
import { kindKeyDefinedBy } from '../../plan/plan-contents.ts';
import type { ReleaseName, ReleaseRecord } from '../../releases/record.ts';
import type { Protected, Session } from '../session.ts';

export interface Protection {
  /** `it is a Namespace`. */
  why: string;
  flag: string;
}

export const WHY_CHILD_IS_KEPT = 'it is marked to keep; delete it with --delete-kept';

export function warnOfKeptChild({ emit }: Session, { name }: ReleaseName, why = WHY_CHILD_IS_KEPT): void {
  emit({ type: 'warning', message: `Kept release/${name}: ${why}` });
}

export function isKeptChild(
  { options }: Session,
  { keep, noPrune }: ReleaseRecord['children'][number],
  isPrune: boolean,
): boolean {
  return Boolean(keep || (isPrune && noPrune)) && !options.mayDelete?.includes('kept');
}

export function wasEverBound(pvc: Fields): boolean {
  const isPending = (textAt(pvc, 'status', 'phase') ?? 'Pending') === 'Pending';
  return !isPending || textAt(pvc, 'spec', 'volumeName') !== undefined;
}

/** Kinds that own no PVCs, or, for a pod, only those of its ephemeral volumes. */
const OWNS_NO_DATA = /^(v1|batch\/.*|(rbac\.authorization|networking)\.k8s\.io\/.*)$/;

/** Whether deleting `live` deletes the owner that this reference names. */
function takesOwner(live: ApiObject, owner: unknown): boolean {
  const type = { apiVersion: textAt(owner, 'apiVersion') ?? '', kind: textAt(owner, 'kind') ?? '' };
  return textAt(owner, 'uid') === live.metadata.uid || isKind(type, kindKeyDefinedBy(live) ?? '');
}

/** A bound PVC that Kubernetes would delete along with the object. */
async function findDependentPvc({ client }: Session, live: ApiObject): Promise<ApiObject | undefined> {
  const isNamespace = isKind(live, 'Namespace');
  if (!isNamespace && OWNS_NO_DATA.test(live.apiVersion)) return undefined;
  const namespace = isNamespace ? live.metadata.name : live.metadata.namespace;
  if (namespace === undefined && !isKind(live, CRDS) && !isCustom(live)) return undefined;
  const isAtRisk =
    isNamespace || textAt(live, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete';
  const list = (type: Addressable): Promise<ApiObject[]> =>
    listAll(client, type, { namespace }).catch((error: unknown) => {
      if (hasCode(error, 403) && !isAtRisk) return [];
      throw error;
    });
  const bound = (await list(PVCS)).filter(wasEverBound);
  if (isNamespace || bound.length === 0) return bound[0];
  const goesWith = (owner: ApiObject, object: ApiObject): boolean =>
    listAt(object, 'metadata', 'ownerReferences').some((reference) => takesOwner(owner, reference));
  // An operator's resource often owns its PVCs by way of a StatefulSet.
  const sets = isKind(live, CRDS) || isCustom(live) ? await list(STATEFUL_SETS) : [];
  const going = [live, ...sets.filter((set) => goesWith(live, set))];
  return bound.find((pvc) => going.some((owner) => goesWith(owner, pvc)));
}

/** `keepsDependents`: it would be deleted without what it owns. */
export async function findProtection(
  session: Session,
  live: ApiObject,
  { keep, keepsDependents }: { keep?: boolean; keepsDependents?: boolean } = {},
): Promise<Protection | undefined> {
  const isGuarded = (what: Protected): boolean => !session.options.mayDelete?.includes(what);
  const isBoundVolume = isKind(live, 'PersistentVolume') && textAt(live, 'status', 'phase') === 'Bound';
  const reasons: [Protected, boolean, string][] = [
    ['kept', keep === true || isMarkedToKeep(live), 'it is marked to keep'],
    ['namespaces', isKind(live, 'Namespace'), 'it is a Namespace'],
    ['crds', isKind(live, CRDS), 'it is a CRD'],
    ['claims', isKind(live, 'PersistentVolumeClaim') && wasEverBound(live), 'it is a bound PVC'],
    ['claims', isBoundVolume, 'it is a bound volume'],
  ];
  const [what, , why] = reasons.find(([each, applies]) => applies && isGuarded(each)) ?? [];
  if (why) return { why, flag: `--delete-${what}` };
  const pvc = isGuarded('claims') && !keepsDependents ? await findDependentPvc(session, live) : undefined;
  return pvc && { why: `the bound PVC ${pvc.metadata.name} would be deleted with it`, flag: '--delete-claims' };
}

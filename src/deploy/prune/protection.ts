/** The one place that says what must not be deleted. Every deletion of a user's object asks here first. */

import type { ApiObject } from '../../kube/api-object.ts';
import type { ClusterError } from '../../model/errors.ts';
import { groupKindOf, kindKey } from '../../model/ref.ts';
import { textAt } from '../../model/untrusted.ts';
import { isCustom } from '../../objects/api-groups.ts';
import { CRDS, isKind } from '../../objects/core-types.ts';
import { isMarkedToKeep } from '../../objects/keep-marks.ts';
import type { OwnedObject, ReleaseName, ReleaseRecord } from '../../releases/record.ts';
import type { Protected, Session } from '../session.ts';
import { isSharedWithCreator } from '../write/takeover.ts';
import { findDependentPvc, wasEverBound } from './dependent-pvcs.ts';

export interface Protection {
  /** `it is a Namespace`. */
  why: string;
  flag: string;
  /** The guard could not read what it needs. */
  isUnchecked?: boolean;
}

export const whyKept = ({ why, flag }: Protection): string => `${why}; delete it with ${flag}`;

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

/** Custom kinds that only configure something, or whose PVCs are scratch space for one run. */
const KEEPS_NO_DATA =
  /^(ServiceMonitor|PodMonitor|PrometheusRule)\.monitoring\.coreos\.com$|^Workflow\.argoproj\.io$|\.(cert-manager\.io|external-secrets\.io|gateway\.networking\.k8s\.io|(networking|security)\.istio\.io|traefik\.io|tekton\.dev)$/;

/** Whether PVCs commonly go with it. Such an object is not deleted unless the PVCs can be checked. */
function mayHoldPvcs(live: ApiObject): boolean {
  if (isCustom(live)) return !KEEPS_NO_DATA.test(kindKey(groupKindOf(live)));
  const policy = textAt(live, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted');
  return isKind(live, 'Namespace', CRDS) || policy === 'Delete';
}

/** The kinds with a flag of their own. */
function protectedKindOf(live: ApiObject): { what: Protected; why: string } | undefined {
  if (isKind(live, 'Namespace')) return { what: 'namespaces', why: 'it is a Namespace' };
  if (isKind(live, CRDS)) return { what: 'crds', why: 'it is a CRD' };
  if (isKind(live, 'PersistentVolumeClaim') && wasEverBound(live)) return { what: 'claims', why: 'it is a bound PVC' };
  const isBoundVolume = isKind(live, 'PersistentVolume') && textAt(live, 'status', 'phase') === 'Bound';
  return isBoundVolume ? { what: 'claims', why: 'it is a bound volume' } : undefined;
}

export interface DeletionFacts extends Pick<OwnedObject, 'keep' | 'predates' | 'adopted'> {
  /** It would be deleted without what it owns. */
  keepsDependents?: boolean;
  /** Called for an object that may be deleted although the PVCs could not be checked. */
  onUnchecked?(error: ClusterError): void;
}

export async function findProtection(
  session: Session,
  live: ApiObject,
  facts: DeletionFacts = {},
): Promise<Protection | undefined> {
  const isGuarded = (what: Protected): boolean => !session.options.mayDelete?.includes(what);
  const kind = protectedKindOf(live);
  if (isGuarded('kept')) {
    if (facts.keep || isMarkedToKeep(live)) return { why: 'it is marked to keep', flag: '--delete-kept' };
    if (!kind && isSharedWithCreator(facts, live, session.release))
      return { why: 'this release did not create it', flag: '--delete-kept' };
  }
  if (kind && isGuarded(kind.what)) return { why: kind.why, flag: `--delete-${kind.what}` };
  if (!isGuarded('claims') || facts.keepsDependents) return undefined;
  const { pvc, error } = await findDependentPvc(session, live);
  const flag = '--delete-claims';
  if (pvc) return { why: `the bound PVC ${pvc} would be deleted with it`, flag };
  if (!error) return undefined;
  if (!mayHoldPvcs(live)) return void facts.onUnchecked?.(error);
  return {
    why: `a bound PVC may depend on it, and that cannot be checked (${error.message})`,
    flag,
    isUnchecked: true,
  };
}

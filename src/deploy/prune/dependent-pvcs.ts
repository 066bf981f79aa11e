/**
 * Finds the bound PVCs that Kubernetes would delete with an object, by walking up from each PVC: to its owners, its
 * Namespace and the CRD of its kind, and on from each of those.
 * https://kubernetes.io/docs/concepts/architecture/garbage-collection/
 */

import type { ApiObject } from '../../kube/api-object.ts';
import { listAll } from '../../kube/list.ts';
import { ClusterError } from '../../model/errors.ts';
import { groupKindOf, groupOf, kindKey, type Ref } from '../../model/ref.ts';
import { type Fields, listAt, textAt } from '../../model/untrusted.ts';
import { isCustom } from '../../objects/api-groups.ts';
import { isKind, PVCS } from '../../objects/core-types.ts';
import { kindKeyDefinedBy } from '../../plan/plan-contents.ts';
import type { Session } from '../session.ts';
import { findLive } from './remove.ts';

export interface PvcOwners {
  /** One bound PVC that would go with each object. The keys are uids, kinds for their CRDs, and `/NAME` for Namespaces. */
  pvcs: Map<string, string>;
  /** Set when a list or an owner could not be read, so that `pvcs` may be incomplete. */
  error?: ClusterError;
}

export function wasEverBound(pvc: Fields): boolean {
  const isPending = (textAt(pvc, 'status', 'phase') ?? 'Pending') === 'Pending';
  return !isPending || textAt(pvc, 'spec', 'volumeName') !== undefined;
}

/** The PVC of a pod's ephemeral volume is named after the pod, and is meant to go with it. */
function isEphemeral({ metadata }: ApiObject): boolean {
  return listAt(metadata, 'ownerReferences').some(
    (owner) => textAt(owner, 'kind') === 'Pod' && metadata.name.startsWith(`${textAt(owner, 'name')}-`),
  );
}

/** With no namespace: in the whole cluster, for an object that is not namespaced. */
async function readPvcOwners(session: Session, namespace: string | undefined): Promise<PvcOwners> {
  const owners: PvcOwners = { pvcs: new Map() };
  const noteError = (error: unknown): undefined => {
    if (!(error instanceof ClusterError)) throw error;
    owners.error ??= error;
  };
  const visit = async (key: string, ref: Ref, pvc: string): Promise<void> => {
    if (owners.pvcs.has(key)) return;
    owners.pvcs.set(key, pvc);
    const found = await findLive(session, ref).catch(noteError);
    if (!found) return;
    await climb(found.live, pvc);
    if (namespace !== undefined || !isCustom(ref)) return;
    const name = `${found.type.plural}.${groupOf(ref.apiVersion)}`;
    const crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name };
    await visit(kindKey(groupKindOf(ref)), crd, pvc);
  };
  const climb = async ({ metadata }: ApiObject, pvc: string): Promise<void> => {
    for (const owner of listAt(metadata, 'ownerReferences')) {
      const text = (field: string): string => textAt(owner, field) ?? '';
      const ref = { apiVersion: text('apiVersion'), kind: text('kind'), name: text('name') };
      await visit(text('uid'), { ...ref, namespace: metadata.namespace }, pvc);
    }
    if (namespace !== undefined || metadata.namespace === undefined) return;
    await visit(`/${metadata.namespace}`, { apiVersion: 'v1', kind: 'Namespace', name: metadata.namespace }, pvc);
  };
  const listed = (await listAll(session.client, PVCS, { namespace }).catch(noteError)) ?? [];
  const bound = listed.filter(wasEverBound);
  if (namespace !== undefined && bound[0]) owners.pvcs.set(`/${namespace}`, bound[0].metadata.name);
  await Promise.all(bound.filter((pvc) => !isEphemeral(pvc)).map((pvc) => climb(pvc, pvc.metadata.name)));
  return owners;
}

/** Objects that are checked at the same time share one search. A later check makes a new one. */
function pvcOwnersIn(session: Session, namespace: string | undefined): Promise<PvcOwners> {
  const { pvcSearches } = session;
  const search =
    pvcSearches.get(namespace) ?? readPvcOwners(session, namespace).finally(() => pvcSearches.delete(namespace));
  pvcSearches.set(namespace, search);
  return search;
}

/** The name of one such PVC, or else the error that leaves the question open. */
export async function findDependentPvc(
  session: Session,
  live: ApiObject,
): Promise<{ pvc?: string; error?: ClusterError }> {
  const { uid = '', name, namespace } = live.metadata;
  const { pvcs, error } = await pvcOwnersIn(session, namespace);
  const owned = pvcs.get(uid) ?? pvcs.get(kindKeyDefinedBy(live) ?? uid);
  if (owned || !isKind(live, 'Namespace')) return { pvc: owned, error };
  // A role may allow the list in this namespace alone.
  const inside = await pvcOwnersIn(session, name);
  return { pvc: inside.pvcs.get(`/${name}`), error: inside.error };
}

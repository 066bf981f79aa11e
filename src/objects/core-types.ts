import { groupKindOf, kindKey, type Ref } from '../model/ref.ts';
import type { Addressable } from '../model/resource-type.ts';

function core(kind: string, namespaced = true): Addressable {
  return { apiVersion: 'v1', kind, plural: `${kind.toLowerCase()}s`, namespaced };
}

export const SECRETS = core('Secret');
export const CONFIG_MAPS = core('ConfigMap');
export const PVCS = core('PersistentVolumeClaim');
export const NAMESPACES = core('Namespace', false);
export const LEASES: Addressable = {
  apiVersion: 'coordination.k8s.io/v1',
  kind: 'Lease',
  plural: 'leases',
  namespaced: true,
};

export const CRDS = 'CustomResourceDefinition.apiextensions.k8s.io';

/** Each of `kinds` is written `Job.batch`, or `Pod` in the core group. */
export function isKind(object: Pick<Ref, 'apiVersion' | 'kind'>, ...kinds: string[]): boolean {
  return kinds.includes(kindKey(groupKindOf(object)));
}

export function isWorkload(object: Pick<Ref, 'apiVersion' | 'kind'>): boolean {
  return ['apps', 'batch'].includes(groupKindOf(object).group);
}

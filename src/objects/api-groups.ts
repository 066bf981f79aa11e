import { groupOf, type Ref } from '../model/ref.ts';

/**
 * The groups that the API server itself serves: https://github.com/kubernetes/api. Others under `k8s.io`, such as
 * Gateway API and volume snapshots, come from CRDs.
 */
const DOTTED_BUILT_IN =
  /^(admissionregistration|apiextensions|apiregistration|authentication|(rbac\.)?authorization|certificates|coordination|discovery|events|(flowcontrol|internal)\.apiserver|networking|node|resource|scheduling|storage|storagemigration)\.k8s\.io$/;

/** Served by a CRD or an aggregated API, and so able to be absent or fail while the rest of the cluster works. */
export function isCustomGroup(group: string): boolean {
  return group.includes('.') && !DOTTED_BUILT_IN.test(group);
}

export function isCustom({ apiVersion }: Pick<Ref, 'apiVersion'>): boolean {
  return isCustomGroup(groupOf(apiVersion));
}

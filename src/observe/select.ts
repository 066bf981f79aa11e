import { builtInKind, isMetadataOnly } from '../graph/built-in-kinds.ts';
import { factKey } from '../graph/facts.ts';
import { isRecordKind } from '../graph/record-kinds.ts';
import { topLevel } from '../graph/top-level.ts';
import { groupKindOf, kindKey, type Ref, refKey } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import { preferredVersions, type ResourceType, resolveResourceArg } from '../model/resource-type.ts';
import { inferRelease } from './infer-release.ts';
import type { Selection, Target } from './targets.ts';
import type { View } from './view.ts';

export interface Selected {
  refs: Ref[];
  /** The targets whose kind the cluster does not serve. */
  unknown: Target[];
  /** The kinds that the targets name outright: failing to list one of these is failing to answer. */
  required: ResourceType[];
}

/** Records of what happened, parts of other objects, and Secrets, which are read only when named. */
const NEVER_SWEPT = new Set([
  'Event',
  'Event.events.k8s.io',
  'Secret',
  'Endpoints',
  'EndpointSlice.discovery.k8s.io',
  'ControllerRevision.apps',
  'Lease.coordination.k8s.io',
  'CSIStorageCapacity.storage.k8s.io',
  'CertificateSigningRequest.certificates.k8s.io',
  'CustomResourceDefinition.apiextensions.k8s.io',
]);

/** Kubernetes puts these into every namespace. They would make an empty one look Healthy. */
const AUTOMATIC = new Set([
  'ConfigMap/kube-root-ca.crt',
  'ConfigMap/openshift-service-ca.crt',
  'ServiceAccount/default',
]);

export function sweptTypes(types: readonly ResourceType[], namespace: string | undefined): ResourceType[] {
  return preferredVersions(types).filter(
    (type) =>
      (type.namespaced || (namespace === undefined && !isMetadataOnly(type))) &&
      type.verbs.includes('watch') &&
      !NEVER_SWEPT.has(kindKey(type)),
  );
}

export function isSwept({ kind, name }: Resource): boolean {
  return !AUTOMATIC.has(`${kind}/${name}`);
}

function objectsOf(view: View, type: ResourceType, { namespace, selector = {} }: Selection): Resource[] {
  const scope = { group: type.group, kind: type.kind, namespace: type.namespaced ? namespace : undefined };
  view.demand(scope);
  return view.graph.select(scope, selector);
}

function typesOf(target: Target, types: readonly ResourceType[]): ResourceType[] {
  if ('spelling' in target) return resolveResourceArg(target.spelling, types);
  const key = kindKey(builtInKind(groupKindOf(target)) ?? groupKindOf(target));
  return types.filter((type) => kindKey(type) === key).slice(0, 1);
}

function refsOf(view: View, target: Target, type: ResourceType, selection: Selection): Ref[] {
  const { name } = target;
  if (name === undefined) return objectsOf(view, type, selection);
  const namespace = ('namespace' in target ? target.namespace : undefined) ?? selection.namespace;
  const named = { apiVersion: type.apiVersion, kind: type.kind, name };
  if (type.namespaced && namespace === undefined) {
    const found = objectsOf(view, type, selection).filter((object) => object.name === name);
    return found.length > 0 ? found : [named];
  }
  const ref: Ref = type.namespaced ? { ...named, namespace } : named;
  view.demand({ group: type.group, kind: type.kind, namespace: ref.namespace });
  const listed = view.graph.fact(factKey({ fact: 'list', group: type.group, kind: type.kind, namespace }));
  if (isRecordKind(type) && listed?.fact === 'list' && listed.refusal !== undefined) {
    for (const other of sweptTypes(view.types, namespace)) view.demand({ ...other, namespace });
    inferRelease(view, ref);
  }
  return [ref];
}

/** The objects that a selection means on a cluster, as far as the graph shows them now. A named one may be absent. */
export function selectLive(view: View, selection: Selection): Selected {
  if (selection.targets.length === 0) {
    const objects = sweptTypes(view.types, selection.namespace).flatMap((type) => objectsOf(view, type, selection));
    return { refs: topLevel(view.graph, objects.filter(isSwept)), unknown: [], required: [] };
  }
  const selected: Selected = { refs: [], unknown: [], required: [] };
  const refs = new Map<string, Ref>();
  for (const target of selection.targets) {
    const types = typesOf(target, view.types);
    if (types.length === 0) selected.unknown.push(target);
    if (types.length === 1) selected.required.push(...types);
    for (const type of types) for (const ref of refsOf(view, target, type, selection)) refs.set(refKey(ref), ref);
  }
  return { ...selected, refs: [...refs.values()] };
}

import { byKey } from '../model/order.ts';
import type { Resource } from '../model/resource.ts';
import { isMetadataOnly } from './built-in-kinds.ts';
import type { Graph } from './graph.ts';
import { ENDPOINTS, SERVICE } from './kinds/network.ts';
import { isRecordKind } from './record-kinds.ts';

/** Owners such as a Node, a Pod or a ConfigMap only anchor garbage collection, and would hide what they own. */
function standsForDependents(owner: Resource): boolean {
  return owner.group === '' ? /^(Service|ReplicationController)$/.test(owner.kind) : !isMetadataOnly(owner);
}

function ownerOf(graph: Graph, resource: Resource): Resource | undefined {
  if (resource.kind === ENDPOINTS.kind && resource.group === '') {
    return graph.find(SERVICE, resource.namespace, resource.name);
  }
  for (const reference of resource.metadata.ownerReferences ?? []) {
    const owner = graph.ownerNamedBy(resource, reference);
    if (owner && standsForDependents(owner)) return owner;
  }
  return undefined;
}

/**
 * Has no owner that would be reported in its place. Each member of an owner cycle is top-level. `acyclic` remembers,
 * from call to call, the objects whose chain of owners is known to end.
 */
export function isTopLevel(
  graph: Graph,
  resource: Resource,
  isReported: (owner: Resource) => boolean,
  acyclic = new Set<Resource>(),
): boolean {
  let owner = ownerOf(graph, resource);
  if (!owner || !isReported(owner)) return true;
  if (acyclic.has(owner)) return false;
  const chain = new Set<Resource>();
  for (; owner && !acyclic.has(owner); owner = ownerOf(graph, owner)) {
    if (chain.has(owner)) return chain.has(resource);
    chain.add(owner);
  }
  for (const member of chain) acyclic.add(member);
  return false;
}

/** The candidates that no other candidate owns. A release is judged only when it is asked for. */
export function topLevel(graph: Graph, candidates: Iterable<Resource>): Resource[] {
  const all = new Set([...candidates].filter((candidate) => !isRecordKind(candidate)));
  const acyclic = new Set<Resource>();
  const isReported = (owner: Resource): boolean => all.has(owner);
  return [...all].filter((resource) => isTopLevel(graph, resource, isReported, acyclic)).sort(byKey);
}

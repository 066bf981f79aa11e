import { byKey } from '../model/order.ts';
import type { Resource } from '../model/resource.ts';
import type { Graph } from './graph.ts';
import { ENDPOINTS, SERVICE } from './kinds/network.ts';

function ownerOf(graph: Graph, resource: Resource): Resource | undefined {
  if (resource.kind === ENDPOINTS.kind && resource.group === '') {
    return graph.find(SERVICE, resource.namespace, resource.name);
  }
  for (const reference of resource.metadata.ownerReferences ?? []) {
    const owner = graph.ownerNamedBy(resource, reference);
    if (owner) return owner;
  }
  return undefined;
}

/** Longer than any real chain of owners. */
const LONGEST_CYCLE = 32;

/** Has no owner that would be reported in its place. Each member of an owner cycle is top-level. */
export function isTopLevel(graph: Graph, resource: Resource, isReported: (owner: Resource) => boolean): boolean {
  let owner = ownerOf(graph, resource);
  if (!owner || !isReported(owner)) return true;
  for (let steps = 0; owner && steps < LONGEST_CYCLE; steps += 1) {
    if (owner === resource) return true;
    owner = ownerOf(graph, owner);
  }
  return owner !== undefined;
}

/** The candidates that no other candidate owns. */
export function topLevel(graph: Graph, candidates: Iterable<Resource>): Resource[] {
  const all = new Set(candidates);
  const isReported = (owner: Resource): boolean => all.has(owner);
  return [...all].filter((resource) => isTopLevel(graph, resource, isReported)).sort(byKey);
}

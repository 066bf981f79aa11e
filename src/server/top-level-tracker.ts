import type { Graph } from '../graph/graph.ts';
import { isTopLevel } from '../graph/top-level.ts';
import type { Resource } from '../model/resource.ts';

const lineageOf = (resource: Resource | undefined): string | undefined =>
  resource && JSON.stringify([resource.metadata.uid, resource.metadata.ownerReferences]);

/** Follows which objects of a changing graph are top-level, looking only at what changed and what that owns. */
export class TopLevelTracker {
  readonly #graph: Graph;
  readonly #isReported: (resource: Resource) => boolean;
  /** Each object as it was at the last `takeChanges`. */
  readonly #seen = new Map<string, Resource>();
  #touched = new Set<string>();

  constructor(graph: Graph, isReported: (resource: Resource) => boolean) {
    this.#graph = graph;
    this.#isReported = isReported;
    // An object's own key is the first topic of its change.
    graph.onChange(([key]) => {
      if (key !== undefined && (this.#seen.has(key) || graph.resource(key))) this.#touched.add(key);
    });
  }

  /** The keys whose standing may have changed since the last call, each with its object if that is top-level now. */
  takeChanges(): Map<string, Resource | undefined> {
    const touched = this.#touched;
    this.#touched = new Set();
    const inherits = new Set<string>();
    const changes = new Map<string, Resource | undefined>();
    const inherit = (owner: Resource | undefined): void => {
      for (const { key } of owner ? this.#graph.ownedBy(owner) : []) inherits.add(key);
    };
    for (const key of touched) {
      const before = this.#seen.get(key);
      const after = this.#graph.resource(key);
      if (after) this.#seen.set(key, after);
      else this.#seen.delete(key);
      if (lineageOf(before) !== lineageOf(after)) for (const owner of [before, after]) inherit(owner);
      changes.set(key, this.#ifTopLevel(after));
    }
    // The set grows as it is walked: closing or breaking a cycle of owners concerns all below it.
    for (const key of inherits) {
      const resource = this.#graph.resource(key);
      changes.set(key, this.#ifTopLevel(resource));
      inherit(resource);
    }
    return changes;
  }

  #ifTopLevel(resource: Resource | undefined): Resource | undefined {
    const isTop = resource && this.#isReported(resource) && isTopLevel(this.#graph, resource, this.#isReported);
    return isTop ? resource : undefined;
  }
}

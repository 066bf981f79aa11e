import { isDeepStrictEqual } from 'node:util';
import { eventOf, isEvent } from '../graph/event.ts';
import type { Graph } from '../graph/graph.ts';
import { resourceOf } from '../graph/resource-of.ts';
import type { Resource } from '../model/resource.ts';
import type { Fields } from '../model/untrusted.ts';
import type { RuleBook } from '../rules/rule-book.ts';

/** Which of two saved copies of one object to keep. The tie-break only makes the order of input irrelevant. */
function isNewer(copy: Resource, held: Resource): boolean {
  const lead = Number(copy.metadata.resourceVersion ?? 0) - Number(held.metadata.resourceVersion ?? 0);
  return lead > 0 || (!(lead < 0) && JSON.stringify(copy) > JSON.stringify(held));
}

/** Puts parsed objects into a graph, with only the fields that it keeps. */
export class GraphWriter {
  readonly #graph: Graph;
  readonly #rules: RuleBook;

  constructor(graph: Graph, rules: RuleBook) {
    this.#graph = graph;
    this.#rules = rules;
  }

  /** For the cluster's own latest word. Gives the key under which it is held. */
  replace(object: Fields): string | undefined {
    if (isEvent(object)) {
      const event = eventOf(object);
      if (event) this.#graph.putEvent(event);
      return event?.key;
    }
    const resource = this.#resourceOf(object);
    if (resource && !this.#holds(resource)) this.#graph.put(resource);
    return resource?.key;
  }

  /** For saved objects, which may come twice and in any order. False for one with no kind or no name. */
  add(object: Fields): boolean {
    if (isEvent(object)) {
      const event = eventOf(object);
      const held = event && this.#graph.event(event.key);
      const lead = event && held ? event.count - held.count : 1;
      if (event && (lead > 0 || (lead === 0 && JSON.stringify(event) > JSON.stringify(held))))
        this.#graph.putEvent(event);
      return true;
    }
    this.#graph.mask.learnCredentials(object);
    const resource = this.#resourceOf(object);
    const held = resource && this.#graph.resource(resource.key);
    if (resource && (!held || isNewer(resource, held))) this.#graph.put(resource);
    return resource !== undefined;
  }

  remove(object: Fields): void {
    const key = isEvent(object) ? eventOf(object)?.key : this.#resourceOf(object)?.key;
    if (key !== undefined) this.#graph.remove(key);
  }

  /** A list that is made again brings mostly what is known, and that must not all be judged anew. */
  #holds(resource: Resource): boolean {
    const held = this.#graph.resource(resource.key);
    return held?.metadata.resourceVersion === resource.metadata.resourceVersion && isDeepStrictEqual(held, resource);
  }

  #resourceOf(object: Fields): Resource | undefined {
    return resourceOf(object, this.#rules);
  }
}

import { isMetadataOnly } from '../graph/built-in-kinds.ts';
import type { Graph } from '../graph/graph.ts';
import { resourceOf } from '../graph/resource-of.ts';
import { groupKindOf, isApplication, labelOf, type Ref } from '../model/ref.ts';
import type { Fields } from '../model/untrusted.ts';
import { withSight } from '../rules/operators/argo-cd/destination.ts';
import type { RuleBook } from '../rules/rule-book.ts';
import { hasLeftTree } from './api.ts';
import type { Located, Trees } from './application-trees.ts';
import type { Requests } from './requests.ts';
import type { TreeNode } from './resource-tree.ts';

interface UpdateOptions {
  most: number;
  /** Whether an object that the tree shows unchanged and Healthy need not be read again. */
  isCurrent(key: string): boolean;
}

/** All that is read of a Secret or a Role is that it exists, and the tree says so. */
function fromNode({ ref: { apiVersion, kind, namespace, name }, uid, createdAt }: TreeNode): Fields {
  return { apiVersion, kind, metadata: { namespace, name, uid, creationTimestamp: createdAt } };
}

const versionOf = ({ uid, resourceVersion }: TreeNode): string => `${uid}/${resourceVersion}`;

/** Keeps a graph equal to what Argo CD's trees name. It writes no fact of a list, as a tree proves no absence. */
export class LiveObjects {
  readonly #graph: Graph;
  readonly #rules: RuleBook;
  /** For each object that was read, its version in the tree at that time. */
  readonly #versions = new Map<string, string>();

  constructor(graph: Graph, rules: RuleBook) {
    this.#graph = graph;
    this.#rules = rules;
  }

  /** Gives what the limit left out. */
  async update({ applications, nodes }: Trees, requests: Requests, { most, isCurrent }: UpdateOptions): Promise<Ref[]> {
    const others = nodes.filter(({ node }) => !applications.has(node.key));
    const needsRequest = ({ node: { ref, isSuspect } }: Located): boolean => {
      const type = groupKindOf(ref);
      if (type.group === '' && type.kind === 'Secret') return false;
      return isSuspect || !isMetadataOnly(type) || this.#rules.hasUserRule(type);
    };
    const toRead = others.filter(needsRequest);
    const chosen = toRead.slice(0, most);
    const plain = others.filter((located) => !needsRequest(located));

    const kept = new Set([...applications.keys(), ...[...chosen, ...plain].map(({ node }) => node.key)]);
    for (const { key } of [...this.#graph.resources()]) if (!kept.has(key)) this.#remove(key);
    for (const { object } of applications.values()) this.#put(object);
    for (const { node } of plain) this.#put(fromNode(node));
    const isHeld = ({ node }: Located): boolean =>
      !node.isSuspect && isCurrent(node.key) && this.#versions.get(node.key) === versionOf(node);
    await Promise.all(chosen.filter((one) => !isHeld(one)).map((one) => this.#read(one, requests)));
    return toRead.slice(most).map(({ node }) => node.ref);
  }

  async #read({ node, api }: Located, requests: Requests): Promise<void> {
    const object = await requests.attempt(labelOf(node.ref), (signal) =>
      api.liveObject(node, signal).catch((error: unknown) => (hasLeftTree(error) ? undefined : Promise.reject(error))),
    );
    // An old copy must not speak for what can no longer be read.
    if (!object) return this.#remove(node.key);
    this.#put(isApplication(node.ref) ? withSight(object, 'unseen') : object);
    this.#versions.set(node.key, versionOf(node));
  }

  #put(object: Fields): void {
    const resource = resourceOf(object, this.#rules);
    if (resource) this.#graph.put(resource);
  }

  #remove(key: string): void {
    this.#graph.remove(key);
    this.#versions.delete(key);
  }
}

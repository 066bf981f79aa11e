import { byKey } from '../model/order.ts';
import type { Resource } from '../model/resource.ts';
import { type LabelSelector, selects } from '../model/selector.ts';
import { NamespacedIndex } from './namespaced-index.ts';

/** The objects of one kind. An undefined namespace is all of them. */
export class KindIndex {
  readonly #byNamespace = new Map<string | undefined, Map<string, Resource>>();
  /** Only the labels that were asked about are indexed. */
  readonly #byLabel = new Map<string, NamespacedIndex>();
  /** Each object of a kind may ask for all of that kind, so the order is kept until one of them changes. */
  readonly #sorted = new Map<string | undefined, readonly Resource[]>();
  readonly #memos = new Map<string | undefined, Map<string, unknown>>();

  add(resource: Resource): void {
    const byName = this.#byNamespace.get(resource.namespace) ?? new Map<string, Resource>();
    if (byName.size === 0) this.#byNamespace.set(resource.namespace, byName);
    byName.set(resource.name, resource);
    this.#refile(resource, 'add');
  }

  delete(resource: Resource): void {
    const byName = this.#byNamespace.get(resource.namespace);
    if (byName?.delete(resource.name) && byName.size === 0) this.#byNamespace.delete(resource.namespace);
    this.#refile(resource, 'delete');
  }

  get(namespace: string | undefined, name: string): Resource | undefined {
    return this.#byNamespace.get(namespace)?.get(name);
  }

  all(namespace: string | undefined): Resource[] {
    const sorted = this.#sorted.get(namespace) ?? this.#unsorted(namespace).sort(byKey);
    this.#sorted.set(namespace, sorted);
    return sorted.slice();
  }

  select(namespace: string | undefined, selector: LabelSelector): Resource[] {
    let fewest: Resource[] | undefined;
    for (const [label, value] of Object.entries(selector.matchLabels ?? {})) {
      const candidates = this.#indexOf(label).get(value, namespace);
      if (!fewest || candidates.length < fewest.length) fewest = candidates;
    }
    for (const { key = '', operator, values = [] } of selector.matchExpressions ?? []) {
      if (operator !== 'In') continue;
      const candidates = [...new Set(values)].flatMap((value) => this.#indexOf(key).get(value, namespace));
      if (!fewest || candidates.length < fewest.length) fewest = candidates;
    }
    return (fewest?.sort(byKey) ?? this.all(namespace)).filter(({ metadata }) => selects(selector, metadata.labels));
  }

  memo<Result>(namespace: string | undefined, key: string, compute: () => Result): Result {
    const results = this.#memos.get(namespace) ?? new Map<string, unknown>();
    this.#memos.set(namespace, results);
    if (!results.has(key)) results.set(key, compute());
    return results.get(key) as Result;
  }

  #unsorted(namespace: string | undefined): Resource[] {
    const places = namespace === undefined ? [...this.#byNamespace.values()] : [this.#byNamespace.get(namespace)];
    return places.flatMap((byName) => (byName ? [...byName.values()] : []));
  }

  #refile(resource: Resource, verb: 'add' | 'delete'): void {
    this.#sorted.delete(resource.namespace);
    this.#sorted.delete(undefined);
    this.#memos.delete(resource.namespace);
    this.#memos.delete(undefined);
    for (const [label, index] of this.#byLabel) {
      const value = resource.metadata.labels?.[label];
      if (typeof value === 'string') index[verb](value, resource);
    }
  }

  #indexOf(label: string): NamespacedIndex {
    let index = this.#byLabel.get(label);
    if (index) return index;
    index = new NamespacedIndex();
    this.#byLabel.set(label, index);
    for (const resource of this.#unsorted(undefined)) {
      const value = resource.metadata.labels?.[label];
      if (typeof value === 'string') index.add(value, resource);
    }
    return index;
  }
}

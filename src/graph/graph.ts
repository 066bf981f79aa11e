import { byKey } from '../model/order.ts';
import { type GroupKind, groupOf, kindKey, objectKey } from '../model/ref.ts';
import type { OwnerReference, Resource } from '../model/resource.ts';
import { type LabelSelector, selects } from '../model/selector.ts';
import type { KubeEvent } from './event.ts';
import { type Fact, factKey, type Scope } from './facts.ts';
import { SetIndex } from './set-index.ts';
import { eventTopic, kindTopic, labelTopic, ownerTopic, ownerTopicsOf, topicsOf } from './topics.ts';

function refersTo({ apiVersion, kind, name, uid }: OwnerReference, owner: Resource): boolean {
  const isSameObject = uid === undefined || owner.metadata.uid === undefined || uid === owner.metadata.uid;
  const isSameGroup = apiVersion === undefined || [owner.group, 'extensions'].includes(groupOf(apiVersion));
  return kind === owner.kind && name === owner.name && isSameGroup && isSameObject;
}

/** Objects, events and facts, indexed for the questions that rules ask. Every answer is sorted. */
export class Graph {
  readonly #resources = new Map<string, Resource>();
  readonly #events = new Map<string, KubeEvent>();
  readonly #facts = new Map<string, Fact>();
  readonly #resourcesByTopic = new SetIndex<Resource>();
  readonly #eventsByTopic = new SetIndex<KubeEvent>();
  /** For each kind, the labels that were asked about. Only these are indexed. */
  readonly #indexedLabels = new SetIndex<string>();
  /** Each object of a kind may ask for all of that kind, so the order is kept until one of them changes. */
  readonly #sorted = new Map<string, readonly Resource[]>();
  readonly #listeners = new Set<(topics: string[]) => void>();

  /** Returns how to stop listening. */
  onChange(listener: (topics: string[]) => void): () => void {
    this.#listeners.add(listener);
    return (): void => void this.#listeners.delete(listener);
  }

  put(resource: Resource): void {
    this.remove(resource.key);
    this.#resources.set(resource.key, resource);
    for (const topic of this.#indexedTopics(resource)) {
      this.#resourcesByTopic.add(topic, resource);
      this.#sorted.delete(topic);
    }
    this.#announce(() => topicsOf(resource));
  }

  putEvent(event: KubeEvent): void {
    this.remove(event.key);
    this.#events.set(event.key, event);
    this.#eventsByTopic.add(eventTopic(event.about), event);
    this.#announce(() => [eventTopic(event.about)]);
  }

  putFact(fact: Fact): void {
    const key = factKey(fact);
    if (JSON.stringify(this.#facts.get(key)) === JSON.stringify(fact)) return;
    this.#facts.set(key, fact);
    this.#announce(() => [key]);
  }

  /** Removes the object, event or fact with this key. */
  remove(key: string): void {
    const resource = this.#resources.get(key);
    if (resource) {
      this.#resources.delete(key);
      for (const topic of this.#indexedTopics(resource)) {
        this.#resourcesByTopic.delete(topic, resource);
        this.#sorted.delete(topic);
      }
      this.#announce(() => topicsOf(resource));
      return;
    }
    const event = this.#events.get(key);
    if (event) {
      this.#events.delete(key);
      this.#eventsByTopic.delete(eventTopic(event.about), event);
      this.#announce(() => [eventTopic(event.about)]);
    } else if (this.#facts.delete(key)) this.#announce(() => [key]);
  }

  resource(key: string): Resource | undefined {
    return this.#resources.get(key);
  }

  event(key: string): KubeEvent | undefined {
    return this.#events.get(key);
  }

  fact(key: string): Fact | undefined {
    return this.#facts.get(key);
  }

  /** In no particular order, as are `events` and `facts`. */
  resources(): IterableIterator<Resource> {
    return this.#resources.values();
  }

  events(): IterableIterator<KubeEvent> {
    return this.#events.values();
  }

  facts(): IterableIterator<Fact> {
    return this.#facts.values();
  }

  /** A reference seldom says whether its kind has namespaces, so a cluster-scoped object matches too. */
  find(type: GroupKind, namespace: string | undefined, name: string): Resource | undefined {
    return (
      this.#resources.get(objectKey(type, namespace, name)) ?? this.#resources.get(objectKey(type, undefined, name))
    );
  }

  inScope(scope: Scope): Resource[] {
    const topic = kindTopic(scope, scope.namespace);
    const sorted = this.#sorted.get(topic) ?? [...this.#resourcesByTopic.get(topic)].sort(byKey);
    this.#sorted.set(topic, sorted);
    return sorted.slice();
  }

  select(scope: Scope, selector: LabelSelector): Resource[] {
    const candidates = Object.entries(selector.matchLabels ?? {})
      .map(([label, value]) => this.#withLabel(scope, label, value))
      .sort((a, b) => a.size - b.size)[0];
    return [...(candidates ?? this.#resourcesByTopic.get(kindTopic(scope, scope.namespace)))]
      .filter(({ namespace }) => scope.namespace === undefined || namespace === scope.namespace)
      .filter(({ metadata }) => selects(selector, metadata.labels))
      .sort(byKey);
  }

  ownedBy(owner: Resource): Resource[] {
    return [...this.#resourcesByTopic.get(ownerTopic(owner.kind, owner.namespace, owner.name))]
      .filter(({ metadata }) => metadata.ownerReferences?.some((reference) => refersTo(reference, owner)))
      .sort(byKey);
  }

  ownerNamedBy(dependent: Resource, reference: OwnerReference): Resource | undefined {
    const type = { group: groupOf(reference.apiVersion ?? ''), kind: reference.kind ?? '' };
    const owner = this.find(type, dependent.namespace, reference.name ?? '');
    return owner && refersTo(reference, owner) ? owner : undefined;
  }

  /** Oldest first. Events about an earlier object of the same name are left out. */
  eventsAbout(resource: Resource): KubeEvent[] {
    const { uid } = resource.metadata;
    // The kubelet gives a node's name as its uid.
    const isSameObject = (other?: string): boolean => !uid || !other || other === uid || other === resource.name;
    return [...this.#eventsByTopic.get(eventTopic(resource))]
      .filter(({ about, namespace }) => !resource.namespace || (about.namespace ?? namespace) === resource.namespace)
      .filter(({ about }) => isSameObject(about.uid))
      .sort((a, b) => (a.last ?? 0) - (b.last ?? 0) || byKey(a, b));
  }

  /** The keys of the facts that could say whether this scope was listed. */
  listKeys({ group, kind, namespace }: Scope): string[] {
    return [namespace, undefined].map((where) => factKey({ fact: 'list', group, kind, namespace: where }));
  }

  isListed(scope: Scope): boolean {
    return this.listKeys(scope).some((key) => {
      const fact = this.#facts.get(key);
      return fact?.fact === 'list' && fact.refusal === undefined;
    });
  }

  #withLabel(type: GroupKind, label: string, value: string): ReadonlySet<Resource> {
    if (!this.#indexedLabels.get(kindKey(type)).has(label)) {
      this.#indexedLabels.add(kindKey(type), label);
      for (const resource of this.#resourcesByTopic.get(kindTopic(type, undefined))) {
        const held = resource.metadata.labels?.[label];
        if (typeof held === 'string') this.#resourcesByTopic.add(labelTopic(type, label, held), resource);
      }
    }
    return this.#resourcesByTopic.get(labelTopic(type, label, value));
  }

  #indexedTopics(resource: Resource): string[] {
    const topics = [
      kindTopic(resource, resource.namespace),
      kindTopic(resource, undefined),
      ...ownerTopicsOf(resource),
    ];
    for (const label of this.#indexedLabels.get(kindKey(resource))) {
      const value = resource.metadata.labels?.[label];
      if (typeof value === 'string') topics.push(labelTopic(resource, label, value));
    }
    return topics;
  }

  #announce(topics: () => string[]): void {
    if (this.#listeners.size === 0) return;
    const changed = topics();
    for (const listener of this.#listeners) listener(changed);
  }
}

import { byKey, compareText } from '../model/order.ts';
import { type GroupKind, groupOf } from '../model/ref.ts';
import type { OwnerReference, Resource } from '../model/resource.ts';
import type { LabelSelector } from '../model/selector.ts';
import { Mask } from '../objects/mask.ts';
import type { KubeEvent } from './event.ts';
import { type Fact, factKey, type LogFact, logKey, type Scope } from './facts.ts';
import { KindIndex } from './kind-index.ts';
import { KindMap } from './kind-map.ts';
import { NamespacedIndex } from './namespaced-index.ts';
import { PodLabelIndex } from './pod-label-index.ts';
import { SetIndex } from './set-index.ts';
import { callerTopicsOf, eventTopic, logTopics, podLabelsTopic, topicsOf } from './topics.ts';

function refersTo({ apiVersion, kind, name, uid }: OwnerReference, owner: Resource): boolean {
  const isSameObject = uid === undefined || owner.metadata.uid === undefined || uid === owner.metadata.uid;
  const isSameGroup =
    (apiVersion ?? owner.apiVersion) === owner.apiVersion ||
    [owner.group, 'extensions'].includes(groupOf(apiVersion ?? ''));
  return kind === owner.kind && name === owner.name && isSameGroup && isSameObject;
}

/** Objects, events and facts, indexed for the questions that rules ask. Every answer is sorted. */
export class Graph {
  /** Knows the Secret values that have come by. All that is said about the graph's objects passes through it. */
  readonly mask: Mask;
  readonly #resources = new Map<string, Resource>();
  readonly #events = new Map<string, KubeEvent>();
  readonly #facts = new Map<string, Fact>();
  readonly #kinds = new KindMap<KindIndex>();
  readonly #byOwnerName = new NamespacedIndex();
  readonly #eventsByTopic = new SetIndex<KubeEvent>();
  readonly #logsByTopic = new SetIndex<LogFact>();
  readonly #sortedLogs = new Map<string, readonly LogFact[]>();
  /** Built when it is first asked for. */
  #callersByTopic: SetIndex<Resource> | undefined;
  /** By topic. Each is built when it is first asked for. */
  readonly #podLabels = new Map<string, PodLabelIndex>();
  readonly #listeners = new Set<(topics: string[]) => void>();

  constructor(mask = new Mask()) {
    this.mask = mask;
  }

  /** Returns how to stop listening. */
  onChange(listener: (topics: string[]) => void): () => void {
    this.#listeners.add(listener);
    return (): void => void this.#listeners.delete(listener);
  }

  put(resource: Resource): void {
    // Before the old version goes, so that labels which stay are never seen to go.
    this.#indexPodLabels(resource, 'add');
    this.remove(resource.key);
    this.#resources.set(resource.key, resource);
    (this.#kinds.get(resource) ?? this.#kinds.set(resource, new KindIndex())).add(resource);
    for (const { name = '' } of resource.metadata.ownerReferences ?? []) this.#byOwnerName.add(name, resource);
    this.#indexCaller(resource, 'add');
    this.#announce(() => topicsOf(resource));
  }

  putEvent(event: KubeEvent): void {
    this.remove(event.key);
    this.#events.set(event.key, event);
    this.#eventsByTopic.add(eventTopic(event.about), event);
    this.#announce(() => [eventTopic(event.about)]);
  }

  putFact(given: Fact): void {
    // Rules quote parts of a log, in which a secret may no longer be recognised.
    const fact = given.fact === 'log' ? { ...given, lines: given.lines.map(this.mask.forLog()) } : given;
    const key = factKey(fact);
    if (JSON.stringify(this.#facts.get(key)) === JSON.stringify(fact)) return;
    this.#replaceFact(key, fact);
  }

  /** Removes the object, event or fact with this key. */
  remove(key: string): void {
    const resource = this.#resources.get(key);
    if (resource) {
      this.#resources.delete(key);
      this.#kinds.get(resource)?.delete(resource);
      for (const { name = '' } of resource.metadata.ownerReferences ?? []) this.#byOwnerName.delete(name, resource);
      this.#indexCaller(resource, 'delete');
      this.#indexPodLabels(resource, 'delete');
      this.#announce(() => topicsOf(resource));
      return;
    }
    const event = this.#events.get(key);
    if (event) {
      this.#events.delete(key);
      this.#eventsByTopic.delete(eventTopic(event.about), event);
      this.#announce(() => [eventTopic(event.about)]);
    } else if (this.#facts.has(key)) this.#replaceFact(key, undefined);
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
    const index = this.#kinds.get(type);
    return index?.get(namespace, name) ?? index?.get(undefined, name);
  }

  inScope(scope: Scope): Resource[] {
    return this.#kinds.get(scope)?.all(scope.namespace) ?? [];
  }

  select(scope: Scope, selector: LabelSelector): Resource[] {
    return this.#kinds.get(scope)?.select(scope.namespace, selector) ?? [];
  }

  /** Keeps a result until an object of the scope changes. */
  memo<Result>(scope: Scope, key: string, compute: () => Result): Result {
    const index = this.#kinds.get(scope);
    return index ? index.memo(scope.namespace, key, compute) : compute();
  }

  podLabels(scope: Scope): PodLabelIndex {
    const topic = podLabelsTopic(scope);
    const index = this.#podLabels.get(topic) ?? new PodLabelIndex();
    if (index.isEmpty) for (const resource of this.inScope(scope)) index.add(resource);
    if (!index.isEmpty) this.#podLabels.set(topic, index);
    return index;
  }

  ownedBy(owner: Resource): Resource[] {
    return this.#byOwnerName
      .get(owner.name, owner.namespace)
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

  /** The same array, until one of them changes. */
  logs(topic: string): readonly LogFact[] {
    const logs = this.#logsByTopic.get(topic);
    if (logs.size === 0) return [];
    const sorted = this.#sortedLogs.get(topic) ?? [...logs].sort((a, b) => compareText(logKey(a), logKey(b)));
    this.#sortedLogs.set(topic, sorted);
    return sorted;
  }

  callers(topic: string): Resource[] {
    if (!this.#callersByTopic) {
      this.#callersByTopic = new SetIndex();
      for (const resource of this.#resources.values()) this.#indexCaller(resource, 'add');
    }
    return [...this.#callersByTopic.get(topic)].sort(byKey);
  }

  /** The keys of the facts that could say whether this scope was listed. */
  listKeys({ group, kind, namespace }: Scope): string[] {
    return [namespace, undefined].map((where) => factKey({ fact: 'list', group, kind, namespace: where }));
  }

  isListed(scope: Scope): boolean {
    if (this.#facts.size === 0) return false;
    return this.listKeys(scope).some((key) => {
      const fact = this.#facts.get(key);
      return fact?.fact === 'list' && fact.refusal === undefined;
    });
  }

  #indexPodLabels(resource: Resource, verb: 'add' | 'delete'): void {
    if (this.#podLabels.size + this.#listeners.size === 0) return;
    const { group, kind } = resource;
    for (const namespace of new Set([resource.namespace, undefined])) {
      const topic = podLabelsTopic({ group, kind, namespace });
      const index = this.#podLabels.get(topic);
      // An empty index is not kept, as namespaces come and go, so a reader may be waiting where there is none.
      if (!index || index[verb](resource)) this.#announce(() => [topic]);
      if (index?.isEmpty) this.#podLabels.delete(topic);
    }
  }

  #indexCaller(resource: Resource, verb: 'add' | 'delete'): void {
    if (this.#callersByTopic) for (const topic of callerTopicsOf(resource)) this.#callersByTopic[verb](topic, resource);
  }

  #replaceFact(key: string, fact: Fact | undefined): void {
    const old = this.#facts.get(key);
    if (fact) this.#facts.set(key, fact);
    else this.#facts.delete(key);
    const either = fact ?? old;
    const topics = either?.fact === 'log' ? logTopics(either.subject) : [];
    for (const topic of topics) {
      this.#sortedLogs.delete(topic);
      if (old?.fact === 'log') this.#logsByTopic.delete(topic, old);
      if (fact?.fact === 'log') this.#logsByTopic.add(topic, fact);
    }
    this.#announce(() => [key, ...topics]);
  }

  #announce(topics: () => string[]): void {
    if (this.#listeners.size === 0) return;
    const changed = topics();
    for (const listener of this.#listeners) listener(changed);
  }
}

import { factKey, type Scope, scopeKey } from '../graph/facts.ts';
import { isRecordKind } from '../graph/record-kinds.ts';
import type { ServedTypes } from '../kube/served-types.ts';
import { type GroupKind, groupKindOf, kindKey, type Ref } from '../model/ref.ts';
import type { ResourceType } from '../model/resource-type.ts';
import { companionsOf } from './companions.ts';
import { Informer, type InformerTarget } from './informer.ts';
import { RECORD_TYPES, SECRETS } from './record-formats.ts';

export interface InformerSetOptions {
  /** Keep the graph up to date with watches. Otherwise each scope is listed once. */
  watches?: boolean;
  /** Fetch each kind for all namespaces at once, where that is allowed. */
  everywhere?: boolean;
  /** Never fetched, whoever asks. Their objects stay unseen, and so are never taken for absent. */
  neverReads?: readonly GroupKind[];
}

export interface InformerSetTarget extends InformerTarget {
  /** A kind that is wanted is not served, or no longer in the version that was being read. */
  onUnserved(): void;
}

/** Gives each scope that is asked for a feed. Requests grow with kinds and namespaces only. */
export class InformerSet {
  readonly #options: InformerSetOptions;
  readonly #target: InformerSetTarget;
  readonly #demanded = new Map<string, Scope>();
  readonly #feeds = new Map<string, Informer>();
  #served: ServedTypes;
  /** Demands that have not been given a feed yet. */
  #unplaced: Scope[] = [];
  #isStopped = false;

  constructor(served: ServedTypes, options: InformerSetOptions, target: InformerSetTarget) {
    this.#served = served;
    this.#options = options;
    this.#target = target;
  }

  get served(): ServedTypes {
    return this.#served;
  }

  get all(): Informer[] {
    return [...this.#feeds.values()];
  }

  get isLoading(): boolean {
    return this.#unplaced.length > 0 || this.all.some(({ state, isInDoubt }) => state === 'loading' || isInDoubt);
  }

  /** The feed that brings this object, if it can be listed. */
  of(ref: Ref): Informer | undefined {
    const feeds = [undefined, ref.namespace].map((namespace) =>
      this.#feeds.get(scopeKey({ ...groupKindOf(ref), namespace })),
    );
    return feeds.find((feed) => feed?.state === 'listed');
  }

  demand({ group, kind, namespace }: Scope): void {
    const scope = { group, kind, namespace };
    const key = scopeKey(scope);
    if (this.#demanded.has(key)) return;
    this.#demanded.set(key, scope);
    // Placed later, as the judge is asking and the graph must not change under it.
    if (this.#unplaced.push(scope) === 1) queueMicrotask(() => this.#place());
    for (const companion of companionsOf(scope)) this.demand({ ...companion, namespace });
  }

  /** Fetches the kinds that have appeared, and moves on from versions that have gone. */
  follow(served: ServedTypes): void {
    this.#served = served;
    // Discovery alone is no proof: one of several API servers may be behind the others.
    for (const feed of this.all.filter(({ isGone }) => isGone && !this.#isStopped)) {
      const { type } = feed;
      const versions = served.versionsOf(groupKindOf(type)).filter(({ namespaced }) => namespaced === type.namespaced);
      if (versions.some(({ apiVersion, plural }) => apiVersion === type.apiVersion && plural === type.plural)) continue;
      if (versions[0]) feed.moveTo(versions[0]);
      // Between two versions discovery may name neither, while a deleted definition takes its objects with it first.
      else if (feed.isEmpty || !feed.isInDoubt) this.#drop((other) => other === feed);
    }
    this.#placeAll();
  }

  /** Forgets the namespaces that fail a test. A judgement that still rests on one asks for it again. */
  keepOnly(exists: (namespace: string) => boolean): void {
    const isLeftOver = ({ namespace }: Scope): boolean => namespace !== undefined && !exists(namespace);
    for (const [key, scope] of this.#demanded) if (isLeftOver(scope)) this.#demanded.delete(key);
    this.#drop(({ scope }) => isLeftOver(scope));
  }

  stop(): void {
    this.#isStopped = true;
    for (const feed of this.all) feed.stop();
  }

  #drop(isUnwanted: (feed: Informer) => boolean, heir?: Informer): void {
    for (const feed of this.all.filter(isUnwanted)) {
      feed.withdraw(heir);
      this.#feeds.delete(scopeKey(feed.scope));
    }
  }

  #placeAll(): void {
    this.#unplaced = [...this.#demanded.values()];
    this.#place();
  }

  #place(): void {
    if (this.#isStopped) return;
    const listable = [...RECORD_TYPES, ...this.#served.preferred.filter(({ verbs }) => verbs.includes('list'))];
    for (const scope of this.#unplaced.splice(0)) {
      const types = listable.filter(
        (type) =>
          type.group === scope.group &&
          (scope.kind === '*' ? type.namespaced || !scope.namespace : type.kind === scope.kind),
      );
      for (const type of types) this.#feed(type, type.namespaced ? scope.namespace : undefined);
      if (types.length === 0 && scope.kind !== '*') this.#noteUnserved(scope);
    }
    this.#target.onChange();
  }

  /** A kind that the cluster does not serve has no objects, unless its group failed to say what it serves. */
  #noteUnserved({ group, kind }: Scope): void {
    const refusal = this.#served.failed.find((failed) => failed.group === group)?.message;
    this.#target.graph.putFact({ fact: 'list', group, kind, refusal });
    this.#target.onUnserved();
  }

  #feed(type: ResourceType, namespace: string | undefined): void {
    const { group, kind } = type;
    const fetched = isRecordKind(type) ? SECRETS : type;
    if (this.#options.neverReads?.map(kindKey).includes(kindKey(groupKindOf(fetched)))) return;
    if (namespace !== undefined) {
      if (this.#options.everywhere) this.#feed(type, undefined);
      const wider = this.#feeds.get(scopeKey({ group, kind }));
      if (wider && wider.state !== 'refused') return;
    }
    const scope = { group, kind, namespace };
    if (this.#feeds.has(scopeKey(scope))) return;
    // What was proof of absence while the kind was not served is none now.
    if (!this.#feeds.has(scopeKey({ group, kind }))) this.#target.graph.remove(factKey({ fact: 'list', group, kind }));
    let lastState: Informer['state'] = 'loading';
    const onChange = (): void => {
      const hasTurned = feed.state !== lastState;
      lastState = feed.state;
      if (hasTurned && namespace === undefined) this.#afterWideFeed(feed);
      if (feed.isGone) this.#afterGoneFeed();
      if (feed.state !== 'loading' || feed.trouble) this.#target.onChange();
    };
    const feed: Informer = new Informer(scope, fetched, { ...this.#target, onChange });
    this.#feeds.set(scopeKey(scope), feed);
    feed.start(this.#options.watches === true);
  }

  /** The last discovery may know of the change already, or the next one will. */
  #afterGoneFeed(): void {
    this.follow(this.#served);
    this.#target.onUnserved();
  }

  /** Two watches of one object could deliver its versions out of order, so a wide feed replaces the narrow ones. */
  #afterWideFeed(wide: Informer): void {
    if (wide.state === 'refused') this.#placeAll();
    else this.#drop((feed) => feed !== wide && kindKey(feed.scope) === kindKey(wide.scope), wide);
  }
}

import { factKey, type Scope, scopeKey } from '../graph/facts.ts';
import { Graph } from '../graph/graph.ts';
import { DEFINITION } from '../graph/kinds/cluster.ts';
import { isRecordKind } from '../graph/record-kinds.ts';
import { Judge } from '../judge/judge.ts';
import type { Excuse } from '../judge/recording-context.ts';
import type { KubeClient } from '../kube/client.ts';
import type { ServedTypes } from '../kube/served-types.ts';
import type { ClusterError } from '../model/errors.ts';
import { type GroupKind, groupKindOf, kindKey, type Ref } from '../model/ref.ts';
import type { ResourceType } from '../model/resource-type.ts';
import type { RuleBook } from '../rules/rule-book.ts';
import type { Settings } from '../rules/settings.ts';
import { companionsOf } from './companions.ts';
import { Feed } from './feed.ts';
import { Intake } from './intake.ts';
import { followNewKinds } from './new-kinds.ts';
import { RECORD_TYPES, SECRETS } from './records/formats.ts';
import type { View } from './view.ts';

export interface ObserverOptions {
  rules: RuleBook;
  settings: Settings;
  /** Keep the graph up to date with watches. Otherwise each scope is listed once. */
  watches?: boolean;
  /** Fetch each kind for all namespaces at once, where that is allowed. */
  everywhere?: boolean;
  /** Never fetched, whoever asks. Their objects stay unseen, and so are never taken for absent. */
  neverReads?: readonly GroupKind[];
  signal?: AbortSignal;
}

/** setTimeout overflows past this. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** Fills a graph from a cluster with whatever the judge asks about. Requests grow with kinds and namespaces only. */
export class Observer implements View {
  readonly client: KubeClient;
  readonly graph = new Graph();
  readonly judge: Judge;
  readonly intake: Intake;
  readonly settings: Settings;
  readonly #options: ObserverOptions;
  readonly #closed = new AbortController();
  readonly #demanded = new Map<string, Scope>();
  readonly #feeds = new Map<string, Feed>();
  readonly #sleepers = new Set<() => void>();
  #served: ServedTypes;
  /** Demands that have not been given a feed yet. */
  #unplaced: Scope[] = [];
  #followsNewKinds = false;
  #failure: { error: unknown } | undefined;

  static async open(client: KubeClient, options: ObserverOptions): Promise<Observer> {
    return new Observer(client, await client.discover({ signal: options.signal }), options);
  }

  private constructor(client: KubeClient, served: ServedTypes, options: ObserverOptions) {
    this.client = client;
    this.#served = served;
    this.#options = options;
    this.settings = { ...options.settings, context: client.context };
    this.intake = new Intake(this.graph, options.rules);
    this.judge = this.openJudge();
    options.signal?.addEventListener('abort', () => this.wake(), { signal: this.#closed.signal });
  }

  get types(): readonly ResourceType[] {
    return [...RECORD_TYPES, ...this.#served.all];
  }

  get served(): ServedTypes {
    return this.#served;
  }

  /** Whether a scope that was asked for has yet to arrive. Until then judgements are provisional. */
  get isLoading(): boolean {
    return this.#unplaced.length > 0 || [...this.#feeds.values()].some(({ state }) => state === 'loading');
  }

  /** Why the graph may be stale, while a watch is out of touch. */
  get trouble(): ClusterError | undefined {
    return [...this.#feeds.values()].find(({ trouble }) => trouble)?.trouble;
  }

  /** Whether a kind that was asked for cannot be listed for the moment, as its conversion webhook or API is down. */
  get isPartlyBlind(): boolean {
    return [...this.#feeds.values()].some(({ isFailing }) => isFailing);
  }

  /** Every scope that is out of touch, and why. */
  get troubles(): { scope: Scope; error: ClusterError }[] {
    return [...this.#feeds.values()].flatMap(({ scope, trouble }) => (trouble ? { scope, error: trouble } : []));
  }

  /** A further judge of the same graph. Its user advances its time, and closes it. */
  openJudge(excuse?: Excuse): Judge {
    const { graph, settings } = this;
    const onDemand = (scope: Scope): void => this.demand(scope);
    return new Judge({ graph, rules: this.#options.rules, settings, now: this.client.now(), onDemand, excuse });
  }

  /** The feed that brings this object, if it can be listed. */
  feedOf(ref: Ref): Feed | undefined {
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

  /** Repeats `evaluate` until it asks for nothing new, and gives its last result. */
  async settled<Result>(evaluate: () => Result): Promise<Result> {
    for (;;) {
      this.judge.advanceTo(this.client.now());
      const result = evaluate();
      if (!this.isLoading) return result;
      while (this.isLoading) await this.#sleep(Infinity);
    }
  }

  /** Waits until the graph changes, time alone changes a judgement, or the cluster's clock reaches `until`. */
  async changed(until = Infinity): Promise<void> {
    await this.#sleep(Math.min(until, this.judge.nextChange()));
    // Lets the rest of a burst of events in first.
    await new Promise((resolve) => setImmediate(resolve));
    this.judge.advanceTo(this.client.now());
  }

  /** Ends a wait in `changed`: for those who put facts into the graph. */
  wake(): void {
    for (const wake of this.#sleepers) wake();
  }

  /** Reads discovery again, and fetches the kinds that have appeared. */
  async rediscover(): Promise<void> {
    this.#served = await this.client.discover({ refresh: true, signal: this.#closed.signal });
    this.#placeAll();
  }

  /** Watches for kinds that are not served yet. */
  expectNewKinds(): void {
    if (!this.#options.watches || this.#followsNewKinds) return;
    this.#followsNewKinds = true;
    followNewKinds(this.client, this.#served.byKind(DEFINITION), () => this.rediscover(), this.#closed.signal);
  }

  close(): void {
    this.#closed.abort();
    for (const feed of this.#feeds.values()) feed.stop();
  }

  async #sleep(until: number): Promise<void> {
    this.#throwIfOver();
    await new Promise<void>((resolve) => {
      const timer = setTimeout(() => wake(), Math.min(Math.max(0, until - this.client.now()), LONGEST_TIMER));
      const wake = (): void => {
        clearTimeout(timer);
        this.#sleepers.delete(wake);
        resolve();
      };
      this.#sleepers.add(wake);
    });
    this.#throwIfOver();
  }

  #throwIfOver(): void {
    this.#options.signal?.throwIfAborted();
    if (this.#failure) throw this.#failure.error;
  }

  #placeAll(): void {
    this.#unplaced = [...this.#demanded.values()];
    this.#place();
  }

  #place(): void {
    if (this.#closed.signal.aborted) return;
    for (const scope of this.#unplaced.splice(0)) {
      const isWanted = (type: ResourceType): boolean =>
        type.group === scope.group &&
        (scope.kind === '*' ? type.namespaced || !scope.namespace : type.kind === scope.kind);
      const types = [...RECORD_TYPES, ...this.#served.preferred.filter(({ verbs }) => verbs.includes('list'))].filter(
        isWanted,
      );
      for (const type of types) this.#feed(type, type.namespaced ? scope.namespace : undefined);
      if (types.length === 0 && scope.kind !== '*') this.#noteUnserved(scope);
    }
    this.wake();
  }

  /** A kind that the cluster does not serve has no objects, unless its group failed to say what it serves. */
  #noteUnserved({ group, kind }: Scope): void {
    const refusal = this.#served.failed.find((failed) => failed.group === group)?.message;
    this.graph.putFact({ fact: 'list', group, kind, refusal });
    this.expectNewKinds();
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
    if (!this.#feeds.has(scopeKey({ group, kind }))) this.graph.remove(factKey({ fact: 'list', group, kind }));
    let lastState: Feed['state'] = 'loading';
    const feed: Feed = new Feed(scope, fetched, {
      client: this.client,
      graph: this.graph,
      intake: this.intake,
      onChange: (): void => {
        const hasTurned = feed.state !== lastState;
        lastState = feed.state;
        if (hasTurned && namespace === undefined) this.#afterWideFeed(feed);
        if (feed.state !== 'loading' || feed.trouble) this.wake();
      },
      onFailure: (error): void => {
        this.#failure ??= { error };
        this.wake();
      },
    });
    this.#feeds.set(scopeKey(scope), feed);
    feed.start(this.#options.watches === true);
  }

  /** Two watches of one object could deliver its versions out of order, so a wide feed replaces the narrow ones. */
  #afterWideFeed(wide: Feed): void {
    if (wide.state === 'refused') {
      this.#placeAll();
      return;
    }
    for (const [key, feed] of this.#feeds) {
      if (feed === wide || scopeKey({ ...feed.scope, namespace: undefined }) !== scopeKey(wide.scope)) continue;
      wide.adopt(feed);
      this.#feeds.delete(key);
    }
  }
}

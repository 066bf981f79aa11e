import type { Demand, Scope } from '../graph/facts.ts';
import { Graph } from '../graph/graph.ts';
import { CRD, NAMESPACE } from '../graph/kinds/cluster.ts';
import { Judge } from '../judge/judge.ts';
import type { IgnorePolicy } from '../judge/recording-context.ts';
import type { KubeClient } from '../kube/client.ts';
import type { ServedTypes } from '../kube/served-types.ts';
import type { ClusterError } from '../model/errors.ts';
import type { Ref } from '../model/ref.ts';
import type { ResourceType } from '../model/resource-type.ts';
import type { Mask } from '../objects/mask.ts';
import type { Settings } from '../rules/settings.ts';
import { GraphWriter } from './graph-writer.ts';
import type { Informer } from './informer.ts';
import { InformerSet, type InformerSetOptions } from './informer-set.ts';
import { followNewKinds } from './new-kinds.ts';
import { RECORD_TYPES } from './record-formats.ts';
import { maskReleaseSecrets } from './release-secrets.ts';
import type { Judging, View } from './view.ts';

export interface ObserverOptions extends InformerSetOptions, Judging {
  signal?: AbortSignal;
  /** Knows the values of Secrets that the cluster's messages and logs may quote. */
  mask?: Mask;
}

/** setTimeout overflows past this. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** Fills a graph from a cluster with whatever the judge asks about. */
export class Observer implements View {
  readonly client: KubeClient;
  readonly graph: Graph;
  readonly judge: Judge;
  readonly writer: GraphWriter;
  readonly settings: Settings;
  readonly #secretReadings = new Map<string | undefined, Promise<void>>();
  readonly #options: ObserverOptions;
  readonly #closed = new AbortController();
  readonly #informers: InformerSet;
  readonly #sleepers = new Set<() => void>();
  readonly #discoveries = { asked: 0, answered: 0 };
  #followsNewKinds = false;
  #failure: { error: unknown } | undefined;

  static async open(client: KubeClient, options: ObserverOptions): Promise<Observer> {
    return new Observer(client, await client.discover({ signal: options.signal }), options);
  }

  private constructor(client: KubeClient, served: ServedTypes, options: ObserverOptions) {
    this.client = client;
    this.graph = new Graph(options.mask);
    this.#options = options;
    this.settings = { ...options.settings, context: client.context };
    this.writer = new GraphWriter(this.graph, options.rules);
    this.#informers = new InformerSet(served, options, {
      client,
      graph: this.graph,
      writer: this.writer,
      onChange: (): void => this.wake(),
      rediscover: (): Promise<void> => this.rediscover(),
      onUnserved: (): void => this.expectNewKinds(),
      onFailure: (error): void => {
        this.#failure ??= { error };
        this.wake();
      },
    });
    this.judge = this.openJudge();
    options.signal?.addEventListener('abort', () => this.wake(), { signal: this.#closed.signal });
  }

  get types(): readonly ResourceType[] {
    return [...RECORD_TYPES, ...this.served.all];
  }

  get served(): ServedTypes {
    return this.#informers.served;
  }

  /** Whether a scope that was asked for has yet to arrive. Until then judgements are provisional. */
  get isLoading(): boolean {
    return this.#informers.isLoading;
  }

  /** Why the graph may be stale, while a watch is disconnected. */
  get trouble(): ClusterError | undefined {
    return this.#informers.all.find(({ trouble }) => trouble)?.trouble;
  }

  /** Whether a kind that was asked for cannot be listed for the moment, as its conversion webhook or API is down. */
  get isPartlyBlind(): boolean {
    return this.#informers.all.some(({ isFailing }) => isFailing);
  }

  /** Every scope that is disconnected, and why. */
  get troubles(): { scope: Scope; error: ClusterError }[] {
    return this.#informers.all.flatMap(({ scope, trouble }) => (trouble ? { scope, error: trouble } : []));
  }

  /** A further judge of the same graph. Its user advances its time, and closes it. */
  openJudge(ignorePolicy?: IgnorePolicy): Judge {
    const { graph, settings } = this;
    const onDemand = (scope: Demand): void => this.demand(scope);
    return new Judge({ graph, rules: this.#options.rules, settings, now: this.client.now(), onDemand, ignorePolicy });
  }

  /** Pods that are asked about together share one reading. */
  async learnSecrets(subject: string, signal: AbortSignal): Promise<void> {
    const { kind, namespace } = this.graph.resource(subject) ?? {};
    if (kind !== 'Pod') return;
    const reading =
      this.#secretReadings.get(namespace) ??
      maskReleaseSecrets(this.client, this.graph, namespace, signal).finally(() =>
        this.#secretReadings.delete(namespace),
      );
    this.#secretReadings.set(namespace, reading);
    await reading;
  }

  /** The informers that can bring this object. None if it cannot be listed. */
  informersOf(ref: Ref): Informer[] {
    return this.#informers.of(ref);
  }

  demand(scope: Demand): void {
    this.#informers.demand(scope);
  }

  /** For a long watch of a whole cluster, where namespaces come and go without end. */
  forgetGoneNamespaces(): void {
    const { graph } = this;
    if (!this.#options.everywhere || !graph.isListed(NAMESPACE)) return;
    this.#informers.keepOnly((name) => graph.find(NAMESPACE, undefined, name) !== undefined);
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
    const asked = ++this.#discoveries.asked;
    const served = await this.client.discover({ refresh: true, signal: this.#closed.signal });
    // An answer that was overtaken must not undo the later one.
    if (asked < this.#discoveries.answered) return;
    this.#discoveries.answered = asked;
    this.#informers.follow(served);
  }

  /** Watches for kinds that are not served yet. */
  expectNewKinds(): void {
    if (!this.#options.watches || this.#followsNewKinds) return;
    this.#followsNewKinds = true;
    followNewKinds(this.client, this.served.byKind(CRD), () => this.rediscover(), this.#closed.signal);
  }

  close(): void {
    this.#closed.abort();
    this.#informers.stop();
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
}

import { EVENT } from '../graph/event.ts';
import { SECRET } from '../graph/kinds/configuration.ts';
import type { Judgement } from '../judge/judgement.ts';
import type { KubeClient } from '../kube/client.ts';
import { pause } from '../kube/http/timing.ts';
import type { ServedTypes } from '../kube/served-types.ts';
import { ClusterError } from '../model/errors.ts';
import { kindKey } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import { SECOND } from '../model/time.ts';
import { Observer, type ObserverOptions } from '../observe/observer.ts';
import { isSwept, sweptTypes } from '../observe/select.ts';
import type { Board } from './board.ts';
import { Contact } from './contact.ts';
import { followPlans } from './follow-plans.ts';
import { LogFetcher } from './log-fetcher.ts';
import { TopLevelTracker } from './top-level-tracker.ts';

const CHECK_EVERY = SECOND / 2;
/** How long verdicts wait for a kind that a rule has newly asked about, before they go out without it. */
const LONGEST_HOLD = SECOND;
const RETRY_AFTER = 3 * SECOND;

export interface FollowClusterOptions extends Pick<ObserverOptions, 'rules' | 'settings'> {
  logs: boolean;
  signal: AbortSignal;
  onWarning(warning: string): void;
}

/** A server outlasts its cluster's outages, the one at its start included. */
async function openObserver(client: KubeClient, board: Board, options: FollowClusterOptions): Promise<Observer> {
  const { rules, settings, signal } = options;
  const everywhere = board.source.namespace === undefined;
  for (;;) {
    try {
      return await Observer.open(client, { rules, settings, signal, everywhere, watches: true, neverReads: [SECRET] });
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      board.setSource({ state: 'loading', trouble: error.message, warnings: [] });
      await pause(RETRY_AFTER, [signal]);
    }
  }
}

/** Carries changes from an observer to a board. Its work is in proportion to what changed. */
class Courier {
  readonly #observer: Observer;
  readonly #board: Board;
  readonly #logs: LogFetcher | undefined;
  readonly #tracker: TopLevelTracker;
  readonly #sweptKinds = new Set<string>();
  readonly #topLevel = new Map<string, Resource>();
  /** The keys that the board has yet to hear about. */
  readonly #pending = new Set<string>();
  #served: ServedTypes | undefined;
  #heldSince: number | undefined;

  constructor(observer: Observer, board: Board, logs: LogFetcher | undefined) {
    this.#observer = observer;
    this.#board = board;
    this.#logs = logs;
    const { namespace } = board.source;
    this.#tracker = new TopLevelTracker(
      observer.graph,
      (resource) =>
        this.#sweptKinds.has(kindKey(resource)) &&
        (namespace === undefined || resource.namespace === namespace) &&
        isSwept(resource),
    );
  }

  deliver(): void {
    this.#sweepNewKinds();
    if (this.#holdsBack()) return;
    const { judge } = this.#observer;
    for (const [key, resource] of this.#tracker.takeChanges()) {
      if (resource) this.#topLevel.set(key, resource);
      if (resource || this.#topLevel.delete(key)) this.#pending.add(key);
    }
    for (const key of judge.takeOutdated()) if (this.#topLevel.has(key)) this.#pending.add(key);
    const judgements: Judgement[] = [];
    const gone: string[] = [];
    for (const key of this.#pending) {
      const resource = this.#topLevel.get(key);
      if (resource) judgements.push(judge.of(resource));
      else gone.push(key);
    }
    // Judging may have asked for more.
    if (this.#holdsBack()) return;
    if (!this.#observer.isLoading) this.#heldSince = undefined;
    this.#pending.clear();
    this.#board.update(this.#observer, judgements, gone);
    for (const judgement of judgements) this.#logs?.consider(judgement);
  }

  #holdsBack(): boolean {
    if (!this.#observer.isLoading) return false;
    this.#heldSince ??= performance.now();
    return this.#board.view === undefined || performance.now() - this.#heldSince < LONGEST_HOLD;
  }

  #sweepNewKinds(): void {
    if (this.#served === this.#observer.served) return;
    this.#served = this.#observer.served;
    const { namespace } = this.#board.source;
    for (const type of sweptTypes(this.#observer.types, namespace)) {
      this.#sweptKinds.add(kindKey(type));
      this.#observer.demand({ ...type, namespace });
    }
  }
}

async function keepCurrent(observer: Observer, board: Board, options: FollowClusterOptions): Promise<never> {
  const logs = options.logs ? new LogFetcher(observer, options.onWarning) : undefined;
  const courier = new Courier(observer, board, logs);
  const contact = new Contact(observer, board);
  observer.demand({ ...EVENT, namespace: board.source.namespace });
  observer.expectNewKinds();
  let checkedAt = -Infinity;
  for (;;) {
    courier.deliver();
    const hasJustLoaded = board.view !== undefined && board.source.state === 'loading';
    if (hasJustLoaded || performance.now() - checkedAt >= CHECK_EVERY) {
      checkedAt = performance.now();
      contact.check();
      void logs?.round();
    }
    await observer.changed(board.now() + CHECK_EVERY);
  }
}

/** Keeps a board filled from a cluster until the signal aborts. It only reads, and never a Secret. */
export async function followCluster(client: KubeClient, board: Board, options: FollowClusterOptions): Promise<void> {
  let observer: Observer | undefined;
  try {
    observer = await openObserver(client, board, options);
    await Promise.all([keepCurrent(observer, board, options), followPlans(client, board, options.signal)]);
  } catch (error) {
    if (!options.signal.aborted) throw error;
  } finally {
    observer?.close();
  }
}

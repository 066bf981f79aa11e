import { pause } from '../async/abort.ts';
import { BackgroundTask } from '../async/background-task.ts';
import type { Judgement } from '../judge/judgement.ts';
import { countedUnder } from '../judge/judgement.ts';
import { type ApiObject, refOfObject } from '../kube/api-object.ts';
import { ConnectionError, hasCode, isTransient } from '../kube/errors.ts';
import { refKey } from '../model/ref.ts';
import { SECOND } from '../model/time.ts';
import { textAt } from '../model/untrusted.ts';
import { hasReached, type Informer } from '../observe/informer.ts';
import type { Observer } from '../observe/observer.ts';
import type { Decision } from './decision.ts';

/** Watches of different kinds are never in step, so anything but success has to stand for a moment. */
const STANDING = SECOND;
/** A watch that has spoken this lately is alive. */
const LATELY = SECOND / 2;

/**
 * A connection that has fallen silent looks like a cluster in which nothing happens. So before a decision ends a wait,
 * the objects that it rests on are compared with fresh lists.
 */
export class FreshnessCheck {
  readonly #observer: Observer;
  readonly #written: readonly ApiObject[];
  readonly #errand: BackgroundTask;
  readonly #closed = new AbortController();
  #candidate: { decision: Decision; since: number; isConfirmed?: boolean } | undefined;

  constructor(observer: Observer, written: readonly ApiObject[] = []) {
    this.#observer = observer;
    this.#written = written;
    this.#errand = new BackgroundTask(SECOND / 20, () => observer.wake());
  }

  get isPassing(): boolean {
    return this.#candidate?.decision === 'passed';
  }

  /** Whether the graph lacks a write that came before the wait, or the object has gone since. */
  get isBehindWrites(): boolean {
    const { graph } = this.#observer;
    return this.#written.some(
      (object) => !hasReached(graph, refKey(refOfObject(object)), textAt(object, 'metadata', 'resourceVersion')),
    );
  }

  /** Gives the decision once it is borne out, and until then the milliseconds after which to offer it again. */
  offer(decision: Decision | undefined, judgements: readonly Judgement[]): Decision | number {
    if (decision !== this.#candidate?.decision) this.#candidate = decision && { decision, since: performance.now() };
    const candidate = this.#candidate;
    if (!candidate) return Infinity;
    if (candidate.isConfirmed) return candidate.decision;
    const rest = candidate.decision === 'passed' ? 0 : candidate.since + STANDING - performance.now();
    if (rest > 0) return rest;
    return this.#errand.ask(async () => {
      candidate.isConfirmed = await this.#isCurrent([...judgements, ...countedUnder(judgements)]).catch(
        (error: unknown) => {
          // The watches report what lasts.
          if (error instanceof ConnectionError || isTransient(error) || hasCode(error, 401, 404)) return false;
          throw error;
        },
      );
    });
  }

  close(): void {
    this.#closed.abort();
  }

  async #isCurrent(judgements: readonly Judgement[]): Promise<boolean> {
    const { isBehindWrites } = this;
    const keys = new Map<Informer, string[]>();
    for (const { ref, key } of judgements) {
      const feed = this.#observer.feedOf(ref);
      if (!feed || (!isBehindWrites && performance.now() - feed.heardAt < LATELY)) continue;
      if (!keys.get(feed)?.push(key)) keys.set(feed, [key]);
    }
    const answers = await Promise.all([...keys].map(([feed, held]) => feed.isCurrent(held, this.#closed.signal)));
    // A watch that is behind has usually caught up a moment later; one that is dead should not be met with a stream of lists.
    if (answers.includes(false)) await pause(LATELY, [this.#closed.signal]);
    return !answers.includes(false);
  }
}

import { pause } from '../async/abort.ts';
import { BackgroundTask } from '../async/background-task.ts';
import { countedUnder, type Judgement } from '../judge/judgement.ts';
import { type ApiObject, refOfObject } from '../kube/api-object.ts';
import { ConnectionError, hasCode, isTransient } from '../kube/errors.ts';
import { refKey } from '../model/ref.ts';
import { SECOND } from '../model/time.ts';
import { textAt } from '../model/untrusted.ts';
import { hasReached, type Informer } from '../observe/informer.ts';
import type { Observer } from '../observe/observer.ts';
import type { Decision } from './decision.ts';

/** The decision that ends a wait, or when to look again even if nothing changes. */
export type NextStep = { confirmed: Decision } | { retryInMs: number };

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
  readonly #task: BackgroundTask;
  readonly #closed = new AbortController();
  #candidate: { decision: Decision; since: number; isConfirmed?: boolean } | undefined;

  constructor(observer: Observer, written: readonly ApiObject[] = []) {
    this.#observer = observer;
    this.#written = written;
    this.#task = new BackgroundTask(SECOND / 20, () => observer.wake());
  }

  get isAboutToPass(): boolean {
    return this.#candidate?.decision === 'passed';
  }

  /** Whether the graph lacks a write that came before the wait, or the object has gone since. */
  get isBehindWrites(): boolean {
    const { graph } = this.#observer;
    return this.#written.some(
      (object) => !hasReached(graph, refKey(refOfObject(object)), textAt(object, 'metadata', 'resourceVersion')),
    );
  }

  /** Checks a decision against fresh lists before the wait ends. */
  confirm(decision: Decision | undefined, judgements: readonly Judgement[]): NextStep {
    if (decision !== this.#candidate?.decision) this.#candidate = decision && { decision, since: performance.now() };
    const candidate = this.#candidate;
    if (!candidate) return { retryInMs: Infinity };
    if (candidate.isConfirmed) return { confirmed: candidate.decision };
    const rest = candidate.decision === 'passed' ? 0 : candidate.since + STANDING - performance.now();
    if (rest > 0) return { retryInMs: rest };
    const retryInMs = this.#task.ask(async () => {
      candidate.isConfirmed = await this.#isCurrent([...judgements, ...countedUnder(judgements)]).catch(
        (error: unknown) => {
          // The watches report what lasts.
          if (error instanceof ConnectionError || isTransient(error) || hasCode(error, 401, 404)) return false;
          throw error;
        },
      );
    });
    return { retryInMs };
  }

  close(): void {
    this.#closed.abort();
  }

  async #isCurrent(judgements: readonly Judgement[]): Promise<boolean> {
    const { isBehindWrites } = this;
    const keys = new Map<Informer, string[]>();
    for (const { ref, key } of judgements) {
      for (const informer of this.#observer.informersOf(ref)) {
        if (!isBehindWrites && performance.now() - informer.heardAt < LATELY) continue;
        if (!keys.get(informer)?.push(key)) keys.set(informer, [key]);
      }
    }
    const answers = await Promise.all(
      [...keys].map(([informer, held]) => informer.isCurrent(held, this.#closed.signal)),
    );
    // A watch that is behind has usually caught up a moment later; one that is dead should not be met with a stream of lists.
    if (answers.includes(false)) await pause(LATELY, [this.#closed.signal]);
    return !answers.includes(false);
  }
}

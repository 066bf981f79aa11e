import { BackgroundTask } from '../async/background-task.ts';
import type { Judgement } from '../judge/judgement.ts';
import { ConnectionError, isTransient } from '../kube/errors.ts';
import { groupKindOf } from '../model/ref.ts';
import { SECOND } from '../model/time.ts';
import { fetchUnlisted } from '../observe/access.ts';
import type { Observer } from '../observe/observer.ts';

/** A role may allow `get` on a named object and no `list`. There is nothing to watch then, so such targets are polled. */
export class GetPoller {
  /** Set while what the graph holds of them has not been confirmed by the last poll. */
  isUnsure = false;
  readonly #observer: Observer;
  readonly #task: BackgroundTask;
  #fetched = new Set<string>();

  constructor(observer: Observer) {
    this.#observer = observer;
    this.#task = new BackgroundTask(2 * SECOND, () => observer.wake());
  }

  /** Gives the milliseconds until the next poll. */
  poll(targets: readonly Judgement[]): number {
    const { graph, served } = this.#observer;
    const unlisted = targets.filter(
      ({ ref }) =>
        served.byKind(groupKindOf(ref)) && !graph.isListed({ ...groupKindOf(ref), namespace: ref.namespace }),
    );
    this.isUnsure = unlisted.some(({ key }) => !this.#fetched.has(key));
    if (unlisted.length === 0) return Infinity;
    return this.#task.ask(async () => {
      try {
        await fetchUnlisted(this.#observer, unlisted);
        this.#fetched = new Set(unlisted.map(({ key }) => key));
      } catch (error) {
        if (!(error instanceof ConnectionError) && !isTransient(error)) throw error;
        this.#fetched = new Set();
      }
    });
  }
}

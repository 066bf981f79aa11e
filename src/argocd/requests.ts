import pLimit from 'p-limit';
import { ClusterError, messageOf } from '../model/errors.ts';
import { SECOND } from '../model/time.ts';
import { listing } from '../model/wording.ts';
import { isRefusal, LoginRefused } from './api.ts';

/** Argo CD makes a request of its own to the destination cluster for each of ours. */
const REQUESTS_AT_ONCE = 6;
/** A destination cluster that is down fails every request, so a few failures end the look. */
const MOST_FAILURES = 6;
const TIME_LIMIT = 60 * SECOND;

/** The requests of one look: a few at a time, and with their failures turned into warnings. */
export class Requests {
  trouble: ClusterError | undefined;
  readonly #limit = pLimit(REQUESTS_AT_ONCE);
  readonly #ended = new AbortController();
  readonly #timer = setTimeout(() => this.#ended.abort(new ClusterError('it took too long')), TIME_LIMIT);
  readonly #signal: AbortSignal | undefined;
  readonly #stop = (): void => this.#ended.abort(this.#signal?.reason);
  readonly #failed = new Map<string, string[]>();
  #failures = 0;

  constructor(signal: AbortSignal | undefined) {
    this.#signal = signal;
    signal?.addEventListener('abort', this.#stop);
  }

  get warnings(): string[] {
    return [...this.#failed].map(([why, whats]) => `Could not read ${listing(whats.sort())} through Argo CD: ${why}`);
  }

  /** `what` names the thing for a warning. Gives nothing if it could not be read. */
  attempt<T>(what: string, read: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    return this.#limit(async () => {
      try {
        this.#ended.signal.throwIfAborted();
        return await read(this.#ended.signal);
      } catch (error) {
        this.#signal?.throwIfAborted();
        if (error instanceof LoginRefused || !(error instanceof ClusterError)) throw error;
        this.#note(what, error);
        return undefined;
      }
    });
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#signal?.removeEventListener('abort', this.#stop);
    this.#ended.abort(new ClusterError('the look has ended'));
  }

  #note(what: string, error: ClusterError): void {
    const isForbidden = isRefusal(error, 403);
    if (!isForbidden) this.trouble ??= error;
    const why = isForbidden ? 'permission denied' : messageOf(this.trouble);
    if (!this.#failed.get(why)?.push(what)) this.#failed.set(why, [what]);
    if (!isForbidden && ++this.#failures === MOST_FAILURES) this.#ended.abort(error);
  }
}

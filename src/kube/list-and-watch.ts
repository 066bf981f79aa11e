import { pause } from '../async/abort.ts';
import { ClusterError } from '../model/errors.ts';
import type { Ref } from '../model/ref.ts';
import type { Addressable } from '../model/resource-type.ts';
import { listAt, textAt } from '../model/untrusted.ts';
import { type ApiObject, refOfObject } from './api-object.ts';
import type { KubeClient } from './client.ts';
import { ApiError, ConnectionError, hasCode, isTransient } from './errors.ts';
import { connectionError } from './http/network-fault.ts';
import { backoff } from './http/timing.ts';
import { type ListOptions, list } from './list.ts';
import { watch } from './watch.ts';

export type ListWatchEvent =
  /** A list begins, at first or anew. It may begin again before it ends. */
  | { type: 'listing' }
  /** The list is complete: whatever was not put since `listing` is gone. */
  | { type: 'listed' }
  | { type: 'put'; object: ApiObject }
  /** `object` is its last state, where the server gave one. */
  | { type: 'delete'; ref: Ref; object?: ApiObject }
  /** The connection is lost: what the caller holds may be stale from now until `back`. Sent again if the cause changes. */
  | { type: 'lost'; error: ClusterError }
  /** Like `lost`, but the server keeps saying no: 403, or 404 once a CRD is gone. It is still tried now and then. */
  | { type: 'refused'; error: ApiError }
  /** In touch again, and everything that was missed has been delivered. */
  | { type: 'back' };

export type ListWatchOptions = Omit<ListOptions, 'retry'>;

const LONGEST_PAUSE_MS = { lost: 3000, refused: 20_000 };
const RELIST_MS = 2000;
const CATCH_UP_SECONDS = 1;
/** No watch is asked to end this soon. */
const EARLY_END_MS = 500;

/** Lists, then watches, until the signal aborts or the client closes. It rejects only for a fault of the caller's. */
export function listAndWatch(
  client: KubeClient,
  type: Addressable,
  options: ListWatchOptions,
  onEvent: (event: ListWatchEvent) => void,
): Promise<void> {
  return new Follower(client, type, options, onEvent).run();
}

class Follower {
  readonly #client: KubeClient;
  readonly #type: Addressable;
  readonly #options: ListWatchOptions;
  readonly #emit: (event: ListWatchEvent) => void;
  #state: 'starting' | 'current' | 'lost' | 'refused' = 'starting';
  /** Where to watch from; undefined when a list is needed. */
  #version: string | undefined;
  #everListed = false;
  #failures = 0;
  #complaint: string | undefined;
  #refusedSince: number | undefined;

  constructor(client: KubeClient, type: Addressable, options: ListWatchOptions, emit: (event: ListWatchEvent) => void) {
    this.#client = client;
    this.#type = type;
    this.#options = options;
    this.#emit = emit;
  }

  async run(): Promise<void> {
    const signals = [this.#options.signal, this.#client.transport.closed];
    const ended = (): boolean => signals.some((signal) => signal?.aborted);
    while (!ended()) {
      try {
        await (this.#version === undefined ? this.#list() : this.#watch(this.#version));
      } catch (error) {
        if (ended()) return;
        if (!(error instanceof ClusterError)) throw error;
        // A role may allow list and not watch. Lists then keep the caller going, and one that is refused too says so.
        const isWatchRefused = this.#version !== undefined && hasCode(error, 403, 405);
        if (isWatchRefused) this.#version = undefined;
        await pause(isWatchRefused ? RELIST_MS : this.#noteFailure(error), signals).catch(() => {});
      }
    }
  }

  async #list(): Promise<void> {
    let begun = false;
    // Later refusals are believed by how long they last.
    const confirmRefusal = this.#options.confirmRefusal && !this.#everListed && this.#state !== 'refused';
    const { resourceVersion, vanished } = await list(
      this.#client,
      this.#type,
      { ...this.#options, confirmRefusal },
      (page) => {
        if (!begun) this.#emit({ type: 'listing' });
        begun = true;
        for (const object of page) this.#emit({ type: 'put', object });
      },
    );
    for (const ref of vanished) this.#emit({ type: 'delete', ref });
    this.#version = resourceVersion;
    this.#everListed = true;
    this.#emit({ type: 'listed' });
    this.#noteCurrent();
  }

  /** That a watch was accepted proves nothing. After a gap, a short one must run to its end before we are back. */
  async #watch(resourceVersion: string): Promise<void> {
    const { timing, endpoint } = this.#client.transport;
    const usual = Math.ceil((timing.watch / 1000) * (1 - Math.random() / 3));
    const seconds = this.#state === 'current' ? usual : CATCH_UP_SECONDS;
    const started = performance.now();
    for await (const event of watch(this.#client, this.#type, this.#options, { resourceVersion, seconds })) {
      if (event.type === 'put') this.#emit({ type: 'put', object: event.object });
      if (event.type === 'delete') this.#emit({ type: 'delete', ref: refOfObject(event.object), object: event.object });
      this.#version = event.resourceVersion ?? this.#version;
    }
    if (performance.now() - started < EARLY_END_MS) throw connectionError(endpoint, 'broken', 'a watch ended at once');
    this.#failures = 0;
    this.#noteCurrent();
  }

  #noteCurrent(): void {
    const wasAway = this.#state === 'lost' || this.#state === 'refused';
    this.#state = 'current';
    this.#refusedSince = undefined;
    if (wasAway) this.#emit({ type: 'back' });
  }

  /** Tells the caller, and gives the pause before the next try. */
  #noteFailure(error: ClusterError): number {
    const { transport } = this.#client;
    this.#failures++;
    if (error instanceof ConnectionError && error.fault === 'stalled') transport.dropIdleConnections();
    if (this.#needsList(error)) this.#version = undefined;

    const refusal = error instanceof ApiError && !isTransient(error) && error.code !== 410;
    this.#refusedSince = refusal ? (this.#refusedSince ?? performance.now()) : undefined;
    const lasted = performance.now() - (this.#refusedSince ?? 0) >= transport.timing.refusal;
    if (refusal && (lasted || !this.#everListed)) {
      if (this.#state !== 'refused') this.#emit({ type: 'refused', error });
      this.#state = 'refused';
    } else {
      if (this.#state !== 'lost' || error.message !== this.#complaint) this.#emit({ type: 'lost', error });
      this.#state = 'lost';
      this.#complaint = error.message;
    }
    const asked = error instanceof ApiError ? Math.min(error.retryAfterMs ?? 0, transport.timing.retryFor) : 0;
    return Math.max(asked, backoff(transport.timing.backoff, this.#failures, LONGEST_PAUSE_MS[this.#state]));
  }

  #needsList(error: ClusterError): boolean {
    if (hasCode(error, 404, 410)) return true;
    // A server that was restored from a backup has never reached our version.
    const causes = error instanceof ApiError ? listAt(error.details, 'causes') : [];
    if (causes.some((cause) => textAt(cause, 'reason') === 'ResourceVersionTooLarge')) return true;
    // Some proxies let no watch through. Lists then keep the caller going.
    return error instanceof ConnectionError && error.fault !== 'refused' && this.#failures % 3 === 0;
  }
}

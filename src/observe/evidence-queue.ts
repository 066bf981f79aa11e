/**
 * Evidence on demand: what findings ask for beyond objects and events. It enters the graph as facts.
 * Argo CD's page runs this too, so it uses nothing of Node.
 */

import type { Fact } from '../graph/facts.ts';
import type { Graph } from '../graph/graph.ts';
import { countedUnder, type Judgement } from '../judge/judgement.ts';
import { messageOf } from '../model/errors.ts';
import { SECOND } from '../model/time.ts';
import { numberAt } from '../model/untrusted.ts';

export interface QueuedRequest<Client> {
  /** The key of the fact that it gives. */
  key: string;
  /** The key of the object that it is about. The fact is dropped when that is gone. */
  subject: string;
  /** It is fetched once for each version. */
  version: string;
  /** Equal for requests that will mostly give the same answer, such as the logs of replicas. Only a few are made. */
  alike: string;
  /** The answer changes within one version, so it is fetched again now and then. */
  grows?: boolean;
  /** What it reads, for a warning: `pod logs`. */
  source: string;
  /** An error's `code`, if it has one, is the HTTP status. */
  fetch(client: Client, signal: AbortSignal): Promise<Fact>;
}

/** Where evidence comes from, and where it goes. */
export interface EvidenceSource<Client> {
  readonly graph: Graph;
  readonly client: Client;
  /** Teaches the graph's mask the Secrets that evidence about this object may quote. */
  learnSecrets?(subject: string, signal: AbortSignal): Promise<void>;
  /** Hears that a batch has arrived. */
  wake?(): void;
}

/** Keeps the number of requests from growing with the number of broken pods. */
const MOST_REQUESTS = 24;
const MOST_ALIKE = 3;
/** A kubelet that is down must not hold the verdict up. */
const TIME_LIMIT = 4 * SECOND;

/** One of each sort first, so that the limit never leaves a workload out in favour of another's replicas. */
function fewOfEach<Client>(requests: readonly QueuedRequest<Client>[]): QueuedRequest<Client>[] {
  const counts = new Map<string, number>();
  const rounds = Array.from({ length: MOST_ALIKE }, (): QueuedRequest<Client>[] => []);
  for (const request of new Map(requests.map((one) => [one.key, one])).values()) {
    const earlier = counts.get(request.alike) ?? 0;
    counts.set(request.alike, earlier + 1);
    rounds[earlier]?.push(request);
  }
  return rounds.flat();
}

/** Collects what judgements ask for, and fetches it in batches. Judge again afterwards. */
export class EvidenceQueue<Client extends { now(): number }> {
  readonly #source: EvidenceSource<Client>;
  readonly #requestsOf: (judgement: Judgement) => QueuedRequest<Client>[];
  readonly #refresh: number;
  readonly #wanted = new Map<string, QueuedRequest<Client>>();
  readonly #asked = new Map<string, { subject: string; version: string; expires: number }>();
  readonly #refused = new Set<string>();
  readonly #running = new Set<AbortController>();
  #isFetching = false;
  /** When the first of the answers that were last wanted is due to be fetched again. */
  nextRefresh = Infinity;

  /** `refresh` is how old an answer that grows may get, and when a request that failed is made again. */
  constructor(
    source: EvidenceSource<Client>,
    requestsOf: (judgement: Judgement) => QueuedRequest<Client>[],
    refresh = Infinity,
  ) {
    this.#source = source;
    this.#requestsOf = requestsOf;
    this.#refresh = refresh;
  }

  /** An answer is awaited. */
  get isPending(): boolean {
    return this.#isFetching || this.#wanted.size > 0;
  }

  want(judgements: readonly Judgement[]): this {
    const now = this.#source.client.now();
    this.nextRefresh = Infinity;
    for (const request of fewOfEach(countedUnder(judgements).flatMap(this.#requestsOf))) {
      const { key, subject, version, grows } = request;
      if (this.#refused.has(key)) continue;
      let asked = this.#asked.get(key);
      if (asked?.version !== version || asked.expires <= now) {
        asked = { subject, version, expires: grows ? now + this.#refresh : Infinity };
        this.#asked.set(key, asked);
        this.#wanted.set(key, request);
      }
      this.nextRefresh = Math.min(this.nextRefresh, asked.expires);
    }
    return this;
  }

  /** Forgets the evidence about objects that are gone, and fetches the next batch unless one is running. Gives warnings. */
  async fetch(most = MOST_REQUESTS): Promise<string[]> {
    if (this.#isFetching) return [];
    const { graph } = this.#source;
    for (const [key, { subject }] of this.#asked) {
      if (graph.resource(subject)) continue;
      for (const held of [this.#asked, this.#wanted, this.#refused]) held.delete(key);
      graph.remove(key);
    }
    if (this.#wanted.size === 0) return [];
    this.#isFetching = true;
    const warnings = await Promise.all([...this.#wanted.values()].slice(0, most).map((one) => this.#fetchOne(one)));
    this.#isFetching = false;
    this.#source.wake?.();
    return [...new Set(warnings.flat())];
  }

  close(): void {
    for (const request of this.#running) request.abort();
  }

  async #fetchOne({ key, subject, source, fetch }: QueuedRequest<Client>): Promise<string[]> {
    this.#wanted.delete(key);
    const request = new AbortController();
    const timer = setTimeout(() => request.abort(new Error('it took too long')), TIME_LIMIT);
    this.#running.add(request);
    try {
      await this.#source.learnSecrets?.(subject, request.signal);
      this.#source.graph.putFact(await fetch(this.#source.client, request.signal));
      return [];
    } catch (error) {
      const code = numberAt(error, 'code');
      if (code === 400 || code === 404) return [];
      if (code === 403) {
        this.#refused.add(key);
        return [`Not allowed to read ${source}`];
      }
      // A kubelet that was slow once may answer the next time.
      const asked = this.#asked.get(key);
      if (asked) asked.expires = this.#source.client.now() + this.#refresh;
      return [`Could not read ${source}: ${messageOf(error)}`];
    } finally {
      clearTimeout(timer);
      this.#running.delete(request);
    }
  }
}

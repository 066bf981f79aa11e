/** Evidence on demand: what findings ask for beyond objects and events. It enters the graph as facts. */

import { type Fact, factKey } from '../graph/facts.ts';
import type { Judgement } from '../judge/judgement.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { readLogs } from '../kube/pod-logs.ts';
import { messageOf } from '../model/errors.ts';
import { SECOND } from '../model/time.ts';
import type { Observer } from './observer.ts';

interface EvidenceRequest {
  /** The key of the fact that it gives. */
  key: string;
  /** The key of the object that it is about. It is fetched once for each version of that object. */
  subject: string;
  /** What it reads, for a warning: `pod logs`. */
  source: string;
  fetch(client: KubeClient, signal: AbortSignal): Promise<Fact>;
}

const TAIL_LINES = 5;
/** Keeps the number of requests from growing with the number of broken pods. */
const MOST_REQUESTS = 12;
/** A kubelet that is down must not hold the verdict up. */
const TIME_LIMIT = 4 * SECOND;

/** The last log lines of the container at the root of a failure. */
function logRequests({ status, root }: Judgement): EvidenceRequest[] {
  if (status !== 'Degraded' || !root?.log) return [];
  const { ref, key: subject, log } = root;
  const { container } = log;
  const fetch = async (client: KubeClient, signal: AbortSignal): Promise<Fact> => {
    const read = async (previous: boolean): Promise<string> => {
      const options = { tailLines: TAIL_LINES, limitBytes: 64_000, retry: false, signal, previous };
      const text = await readLogs(client, { namespace: ref.namespace ?? '', pod: ref.name, container }, options);
      // The kubelet's answer, with status 200, for a container that it has since removed.
      return text.startsWith('unable to retrieve container logs') ? '' : text;
    };
    // The container may have ended or restarted since its status was read.
    const text = (await read(log.previous)) || (await read(!log.previous).catch(() => ''));
    const lines = text.split('\n').filter((line) => line.trim() !== '');
    return { fact: 'log', subject, container, lines: lines.slice(-TAIL_LINES) };
  };
  return [{ key: factKey({ fact: 'log', subject, container, lines: [] }), subject, source: 'pod logs', fetch }];
}

/** Collects what judgements ask for, and fetches it in batches. Judge again afterwards. */
export class EvidenceFetcher {
  readonly #observer: Observer;
  readonly #wanted = new Map<string, EvidenceRequest>();
  readonly #asked = new Map<string, { subject: string; version: string | undefined }>();
  #isFetching = false;

  constructor(observer: Observer) {
    this.#observer = observer;
  }

  want(judgements: readonly Judgement[]): this {
    for (const request of judgements.flatMap(logRequests)) {
      const { key, subject } = request;
      const version = this.#observer.graph.resource(subject)?.metadata.resourceVersion;
      if (this.#asked.has(key) && this.#asked.get(key)?.version === version) continue;
      this.#asked.set(key, { subject, version });
      this.#wanted.set(key, request);
    }
    return this;
  }

  /** Forgets the evidence about objects that are gone, and fetches the next batch unless one is running. Gives warnings. */
  async fetch(most = MOST_REQUESTS): Promise<string[]> {
    if (this.#isFetching) return [];
    const { graph } = this.#observer;
    for (const [key, { subject }] of this.#asked) {
      if (graph.resource(subject)) continue;
      for (const held of [this.#asked, this.#wanted]) held.delete(key);
      graph.remove(key);
    }
    this.#isFetching = true;
    const warnings = await Promise.all([...this.#wanted.values()].slice(0, most).map((one) => this.#fetchOne(one)));
    this.#isFetching = false;
    return [...new Set(warnings.flat())];
  }

  async #fetchOne({ key, source, fetch }: EvidenceRequest): Promise<string[]> {
    this.#wanted.delete(key);
    try {
      this.#observer.graph.putFact(await fetch(this.#observer.client, AbortSignal.timeout(TIME_LIMIT)));
      this.#observer.wake();
      return [];
    } catch (error) {
      if (hasCode(error, 400, 404)) return [];
      return [hasCode(error, 403) ? `Not allowed to read ${source}` : `Could not read ${source}: ${messageOf(error)}`];
    }
  }
}

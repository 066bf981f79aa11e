import { factKey } from '../graph/facts.ts';
import type { Judgement } from '../judge/judgement.ts';
import { fetchCauseLogs } from '../observe/cause-logs.ts';
import type { Observer } from '../observe/observer.ts';

const PER_ROUND = 4;

/** Fetches the last log lines of each failing container, once for each version of its pod and a few at a time. */
export class LogFetcher {
  readonly #observer: Observer;
  readonly #onWarning: (warning: string) => void;
  readonly #wanted = new Map<string, Judgement>();
  /** By the key of the fact. */
  readonly #fetched = new Map<string, { pod: string; version: string | undefined }>();
  #isFetching = false;

  constructor(observer: Observer, onWarning: (warning: string) => void) {
    this.#observer = observer;
    this.#onWarning = onWarning;
  }

  consider(judgement: Judgement): void {
    const { status, root } = judgement;
    if (status !== 'Degraded' || !root?.log) return;
    const key = factKey({ fact: 'log', subject: root.key, container: root.log.container, lines: [] });
    const version = this.#observer.graph.resource(root.key)?.metadata.resourceVersion;
    if (this.#fetched.has(key) && this.#fetched.get(key)?.version === version) return;
    this.#fetched.set(key, { pod: root.key, version });
    this.#wanted.set(key, judgement);
  }

  /** Forgets the logs of pods that are gone, and fetches the next few. */
  async round(): Promise<void> {
    if (this.#isFetching) return;
    const { graph } = this.#observer;
    for (const [key, { pod }] of this.#fetched) {
      if (graph.resource(pod)) continue;
      for (const held of [this.#fetched, this.#wanted]) held.delete(key);
      graph.remove(key);
    }
    const batch = [...this.#wanted].slice(0, PER_ROUND);
    if (batch.length === 0) return;
    for (const [key] of batch) this.#wanted.delete(key);
    this.#isFetching = true;
    const judgements = batch.map(([, judgement]) => judgement);
    for (const warning of await fetchCauseLogs(this.#observer, judgements)) this.#onWarning(warning);
    this.#isFetching = false;
    this.#observer.wake();
  }
}

import { buildVerdict } from '../judge/build-report.ts';
import type { Judgement } from '../judge/judgement.ts';
import { compareText } from '../model/order.ts';
import { groupKindOf, kindKey } from '../model/ref.ts';
import type { View } from '../observe/view.ts';
import type { ReleasePlan, ServedVerdict, SourceState, Summary } from '../wire/served.ts';
import type { ChangeLog } from './change-log.ts';
import { doubtOf, entryAfter, type StoredVerdict } from './entry.ts';
import { releaseOf } from './release-of.ts';

/** What is disconnected, and since when. */
export interface Staleness {
  since: number;
  /** By `kindKey`. Absent when nothing can be trusted. */
  kinds?: readonly string[];
}

export interface VerdictStoreOptions {
  source: SourceState;
  log: ChangeLog;
  now(): number;
}

function dependsOn(judgement: Judgement, kinds: readonly string[]): boolean {
  const reached = new Set([judgement]);
  for (const { ref, children } of reached) {
    if (kinds.includes(kindKey(groupKindOf(ref)))) return true;
    for (const child of children) reached.add(child.judgement);
  }
  return false;
}

/** The verdicts of one cluster or one set of files. Whatever it gives out is Unknown if it rests on stale data. */
export class VerdictStore {
  readonly now: () => number;
  readonly plans = new Map<string, ReleasePlan>();
  /** Present from the first full list. */
  view: View | undefined;
  /** Logs are on their way, which may show that several causes are one. */
  awaitsEvidence = false;
  /** Grows whenever `failing` may give something else. */
  failingVersion = 0;
  readonly #log: ChangeLog;
  readonly #entries = new Map<string, StoredVerdict>();
  readonly #failing = new Set<string>();
  #source: SourceState;
  #staleness: Staleness | undefined;
  #sortedKeys: string[] | undefined;

  constructor({ source, log, now }: VerdictStoreOptions) {
    this.#source = source;
    this.#log = log;
    this.now = now;
  }

  get source(): SourceState {
    return this.#source;
  }

  /** Whether all that it should cover is there and up to date. */
  get isCurrent(): boolean {
    return this.view !== undefined && this.#source.trouble === undefined && this.#staleness === undefined;
  }

  entry(key: string): StoredVerdict | undefined {
    return this.#entries.get(key);
  }

  /** By kind, namespace and name. */
  entries(): StoredVerdict[] {
    this.#sortedKeys ??= [...this.#entries.keys()].sort(compareText);
    return this.#sortedKeys.flatMap((key) => this.#entries.get(key) ?? []);
  }

  /** Those that have a cause, as last seen. It costs nothing for the others. */
  failing(): Summary[] {
    const entries = [...this.#failing].sort(compareText).flatMap((key) => this.#entries.get(key) ?? []);
    return entries.map((entry) => this.summaryOf(entry));
  }

  summaryOf({ summary, judgement }: StoredVerdict): Summary {
    const since = this.staleSince(judgement);
    return since === undefined
      ? summary
      : { ...summary, deadline: undefined, waitsFor: undefined, suspect: undefined, ...doubtOf(judgement, since) };
  }

  verdictOf(judgement: Judgement): ServedVerdict {
    const { statusSince, release } = this.#entries.get(judgement.key)?.summary ?? {};
    const standing = { context: this.#source.context, statusSince, release };
    const since = this.staleSince(judgement);
    if (since === undefined) return { ...buildVerdict(judgement), ...standing };
    return { ...judgement.ref, rule: judgement.rule, children: [], ...standing, ...doubtOf(judgement, since) };
  }

  staleSince(judgement: Judgement): number | undefined {
    const { since, kinds } = this.#staleness ?? {};
    return !kinds || dependsOn(judgement, kinds) ? since : undefined;
  }

  /** Takes in the top-level objects that were judged anew, and drops those that are gone or have found an owner. */
  update(view: View, judgements: Iterable<Judgement>, gone: Iterable<string>): void {
    const isFirst = this.view === undefined;
    const { context } = this.#source;
    this.view = view;
    for (const key of gone) this.#drop(key);
    for (const judgement of judgements) {
      const before = this.#entries.get(judgement.key);
      const resource = view.graph.resource(judgement.key);
      const release = resource && releaseOf(resource);
      const entry = entryAfter(before, { context, graph: view.graph, judgement, release, now: view.judge.now });
      this.#entries.set(judgement.key, entry);
      this.#noteFailing(judgement.key, entry.summary.causes !== undefined);
      if (!before) this.#sortedKeys = undefined;
      if (isFirst) continue;
      const summary = this.summaryOf(entry);
      if (!before || JSON.stringify(summary) !== JSON.stringify(this.summaryOf(before)))
        this.#log.append('objects', [summary]);
    }
    if (isFirst) this.#log.startOver();
  }

  setSource(changes: Omit<SourceState, 'context' | 'namespace'>, staleness?: Staleness): void {
    const source = { context: this.#source.context, namespace: this.#source.namespace, ...changes };
    const stalenessChanged = JSON.stringify(staleness) !== JSON.stringify(this.#staleness);
    const hasChanged = JSON.stringify(source) !== JSON.stringify(this.#source);
    this.#source = source;
    this.#staleness = staleness;
    if (stalenessChanged) this.failingVersion += 1;
    if (stalenessChanged) this.#log.startOver();
    else if (hasChanged) this.#log.append('source', source);
  }

  setPlan(id: string, plan: ReleasePlan | undefined): void {
    if (plan) {
      this.plans.set(id, plan);
      this.#log.append('plans', [plan]);
    } else if (this.plans.delete(id)) this.#log.append('removed', [id]);
  }

  #noteFailing(key: string, isFailing: boolean): void {
    if (this.#failing.delete(key) || isFailing) this.failingVersion += 1;
    if (isFailing) this.#failing.add(key);
  }

  #drop(key: string): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    this.#entries.delete(key);
    this.#noteFailing(key, false);
    this.#sortedKeys = undefined;
    this.#log.append('removed', [entry.summary.id]);
  }
}

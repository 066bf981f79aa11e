import type { Judge } from '../judge/judge.ts';
import { reportOf } from '../judge/report-of.ts';
import { type ApiObject, refOfObject } from '../kube/api-object.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode, isPassing } from '../kube/errors.ts';
import { onAbort } from '../kube/http/timing.ts';
import { ClusterError } from '../model/errors.ts';
import { groupKindOf, refKey } from '../model/ref.ts';
import type { Report } from '../model/report.ts';
import { isWell } from '../model/status.ts';
import { SECOND } from '../model/time.ts';
import { type Fields, textAt } from '../model/untrusted.ts';
import { fetchCauseLogs } from './cause-logs.ts';
import { type Checked, fetchUnlisted, requireAccess, unknownKindError } from './check.ts';
import { hasReached } from './feed.ts';
import { type Decision, decide, type Policy } from './gate/decision.ts';
import { Errand } from './gate/errand.ts';
import { isCurrent } from './gate/freshness.ts';
import { excuseFor } from './gate/later.ts';
import { Mending } from './gate/mending.ts';
import { judgeRound, type Round } from './gate/round.ts';
import { countedUnder } from './gate/walk.ts';
import { Observer, type ObserverOptions } from './observer.ts';
import { Prober } from './probe/prober.ts';
import { selectLive } from './select.ts';
import type { Selection } from './targets.ts';

export interface WaitOptions extends Policy {
  /** In milliseconds. By default there is none. */
  timeout?: number;
  /** Ends the wait as `stopped`. */
  signal?: AbortSignal;
  /** Objects as the server gave them back from a write. No decision rests on older versions. */
  written?: readonly ApiObject[];
  /** What later steps will write, with namespaces. What only they can mend is waived, so wait for it again after them. */
  later?: readonly Fields[];
  /** False leaves log lines out of the evidence. */
  logs?: boolean;
  onChange?(progress: Progress): void;
}

export interface Progress extends Checked {
  /** Why the wait goes on although something has failed, or why it is out of touch. */
  note?: string;
}

export interface Waited extends Checked {
  outcome: Decision | 'timeout' | 'stopped';
  /** Set when it ended out of touch with the cluster, so that the judgements may be stale. */
  trouble?: ClusterError;
}

/** Watches of different kinds are never in step, so anything but success has to stand for a moment. */
const STANDING = SECOND;
/** Credentials may be renewed, and a server that has just started refuses what it later allows. */
const LONGEST_REFUSAL = 15 * SECOND;

/** However short the timeout, the first answers get this long. */
export const FIRST_LOOK = 5 * SECOND;

/** A watching Observer that judges as a gate must. It serves any number of waits, in turn or at once. */
export function observeForWaits(client: KubeClient, options: Omit<ObserverOptions, 'watches'>): Promise<Observer> {
  return Observer.open(client, {
    ...options,
    watches: true,
    settings: { ...options.settings, settlesFirstStart: true, runsSince: options.settings.runsSince ?? client.now() },
  });
}

/** Waits until the outcome for a selection is known. Throws a ClusterError if the cluster refuses what that needs. */
export async function waitFor(observer: Observer, selection: Selection, options: WaitOptions = {}): Promise<Waited> {
  const wait = new Wait(observer, selection, options);
  try {
    return await wait.run();
  } finally {
    wait.close();
  }
}

/** A wait that was cut short proves nothing, so its report is never Healthy. */
export function reportOfWait({ judgements, now, warnings, outcome }: Waited, strict?: boolean): Report {
  const report = reportOf(judgements, { now, warnings, strict });
  if (outcome === 'passed') return judgements.length === 0 ? { ...report, status: 'Healthy' } : report;
  return isWell(report.status) && outcome !== 'paused' ? { ...report, status: 'Unknown' } : report;
}

class Wait {
  readonly #observer: Observer;
  readonly #selection: Selection;
  readonly #options: WaitOptions;
  readonly #judge: Judge;
  readonly #mending: Mending;
  readonly #prober: Prober;
  readonly #ended = new AbortController();
  readonly #confirming: Errand;
  readonly #fetching: Errand;
  /** The decision that would end the wait, since when it has stood, and whether fresh lists bear it out. */
  #candidate: { decision: Decision; since: number; isConfirmed?: boolean } | undefined;
  #refusedSince: number | undefined;
  #hasFetched = false;
  #told: Progress | undefined;

  constructor(observer: Observer, selection: Selection, options: WaitOptions) {
    this.#observer = observer;
    this.#selection = selection;
    this.#options = options;
    const { graph, settings } = observer;
    const { refs, unknown } = selectLive(observer, selection);
    // A mistyped kind must not pass for one whose objects have gone.
    const misspelt = unknown.find((target) => 'spelling' in target);
    if (options.forDeletion && misspelt) throw unknownKindError(observer, misspelt);
    this.#judge = observer.openJudge(options.later && excuseFor(options.later, new Set(refs.map(refKey)), graph));
    this.#prober = new Prober(observer, selection.namespace);
    this.#mending = new Mending(graph, settings.grace);
    this.#confirming = new Errand(SECOND / 4, () => observer.wake());
    this.#fetching = new Errand(2 * SECOND, () => observer.wake());
    const stopListening = onAbort([options.signal], () => observer.wake());
    this.#ended.signal.addEventListener('abort', stopListening);
  }

  close(): void {
    this.#ended.abort();
    this.#judge.close();
    this.#prober.close();
  }

  async run(): Promise<Waited> {
    const { timeout = Infinity, signal } = this.#options;
    const started = performance.now();
    for (;;) {
      const round = this.#look();
      const next = this.#weigh(round);
      if (typeof next === 'string') return this.#finish(next, round);
      if (signal?.aborted) return this.#finish('stopped', round);
      const isAboutToKnow = !this.#told || this.#candidate?.decision === 'passed';
      const left = started + Math.max(timeout, isAboutToKnow ? FIRST_LOOK : 0) - performance.now();
      if (left <= 0) return this.#finish('timeout', round);
      await this.#observer.changed(
        Math.min(this.#observer.client.now() + Math.min(next, left), this.#judge.nextChange()),
      );
    }
  }

  #look(): Round {
    const look = (): Round => judgeRound(this.#observer, this.#judge, this.#selection, this.#options.forDeletion);
    const round = look();
    return !this.#observer.isLoading && this.#prober.follow(round.subjects) ? look() : round;
  }

  /** Gives the decision, or the milliseconds after which to look again even if nothing changes. */
  #weigh(round: Round): Decision | number {
    const { trouble, isLoading } = this.#observer;
    const { now } = this.#judge;
    this.#refusedSince = hasCode(trouble, 401, 403) ? (this.#refusedSince ?? now) : undefined;
    if (trouble) {
      if (now - (this.#refusedSince ?? now) >= LONGEST_REFUSAL) throw trouble;
      this.#candidate = undefined;
      this.#tell(this.#told ?? { judgements: [], warnings: [] }, `Out of touch with the cluster: ${trouble.message}`);
      return SECOND;
    }
    if (isLoading) return Infinity;
    const nextFetch = this.#fetchUnlisted(round);
    if (nextFetch !== undefined && !this.#hasFetched) return nextFetch;

    this.#mending.observe(countedUnder(round.judgements), now);
    const { decision, reprieve } = decide(round.judgements, this.#options, this.#mending, now);
    if (!this.#isBehindWrites()) this.#tell(round, reprieve?.why);
    if (decision !== this.#candidate?.decision) this.#candidate = decision && { decision, since: now };
    const next = this.#confirm(round);
    return typeof next === 'string' ? next : Math.min(next, nextFetch ?? Infinity, (reprieve?.until ?? Infinity) - now);
  }

  /** A role may allow `get` on a named object and no `list`. There is nothing to watch then, so it is polled. */
  #fetchUnlisted({ judgements, selected }: Round): number | undefined {
    const observer = this.#observer;
    const { targets } = this.#selection;
    if (targets.length === 0 || targets.some(({ name }) => name === undefined))
      requireAccess(observer, this.#selection, selected);
    const unlisted = judgements.filter(
      ({ ref }) => !observer.graph.isListed({ ...groupKindOf(ref), namespace: ref.namespace }),
    );
    if (unlisted.length === 0) return undefined;
    return this.#fetching.ask(async () => {
      await fetchUnlisted(observer, unlisted);
      this.#hasFetched = true;
    });
  }

  #isBehindWrites(): boolean {
    const { graph } = this.#observer;
    return (this.#options.written ?? []).some(
      (object) => !hasReached(graph, refKey(refOfObject(object)), textAt(object, 'metadata', 'resourceVersion')),
    );
  }

  #confirm({ judgements }: Round): Decision | number {
    const candidate = this.#candidate;
    if (!candidate) return Infinity;
    if (candidate.isConfirmed) return candidate.decision;
    const rest = candidate.decision === 'passed' ? 0 : candidate.since + STANDING - this.#judge.now;
    if (rest > 0) return rest;
    return this.#confirming.ask(async () => {
      const refs = [...judgements, ...countedUnder(judgements)].map(({ ref }) => ref);
      const options = { doubted: this.#isBehindWrites(), signal: this.#ended.signal };
      candidate.isConfirmed = await isCurrent(this.#observer, refs, options).catch((error: unknown) => {
        if (error instanceof ClusterError && (isPassing(error) || hasCode(error, 404))) return false;
        throw error;
      });
    });
  }

  #tell({ judgements, warnings }: Pick<Round, 'judgements' | 'warnings'>, note: string | undefined): void {
    const told = this.#told;
    const isSame =
      told?.judgements.length === judgements.length &&
      told.note === note &&
      told.warnings.join() === warnings.join() &&
      judgements.every((judgement, index) => judgement === told.judgements[index]);
    if (isSame) return;
    this.#told = { judgements, warnings, note, now: this.#judge.now };
    this.#options.onChange?.(this.#told);
  }

  async #finish(outcome: Waited['outcome'], { judgements, warnings }: Round): Promise<Waited> {
    const { trouble } = this.#observer;
    const { now } = this.#judge;
    if (outcome === 'passed' || outcome === 'stopped' || trouble || this.#options.logs === false) {
      return { outcome, judgements, now, warnings, trouble };
    }
    const logWarnings = await fetchCauseLogs(this.#observer, judgements);
    // The same failure with its log lines, unless things have moved on meanwhile.
    const fresh = new Map(this.#look().judgements.map((judgement) => [judgement.key, judgement]));
    const withLogs = judgements.map((judgement) => {
      const newer = fresh.get(judgement.key);
      return judgement.status === 'Degraded' && newer?.status === 'Degraded' ? newer : judgement;
    });
    return { outcome, judgements: withLogs, now, warnings: [...warnings, ...logWarnings] };
  }
}

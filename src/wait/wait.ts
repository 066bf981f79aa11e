import { onAbort } from '../async/abort.ts';
import { buildReport } from '../judge/build-report.ts';
import type { Judge } from '../judge/judge.ts';
import { countedUnder, type Judgement } from '../judge/judgement.ts';
import type { ApiObject } from '../kube/api-object.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import type { ClusterError } from '../model/errors.ts';
import { refKey } from '../model/ref.ts';
import type { Report } from '../model/report.ts';
import { isHealthyOrSuspended } from '../model/status.ts';
import { SECOND } from '../model/time.ts';
import type { Fields } from '../model/untrusted.ts';
import { requireAccess, unknownKindError } from '../observe/access.ts';
import { EvidenceFetcher } from '../observe/evidence.ts';
import { Observer, type ObserverOptions } from '../observe/observer.ts';
import { selectLive } from '../observe/select.ts';
import { namesEachObject, type Selection } from '../observe/targets.ts';
import { Prober } from '../probe/prober.ts';
import { TrafficProber } from '../probe/traffic-prober.ts';
import { type Decision, decide, type Policy } from './decision.ts';
import { FinishedJobs } from './finished-jobs.ts';
import { FreshnessCheck, type NextStep } from './freshness-check.ts';
import { GetPoller } from './get-poller.ts';
import { ignoreLaterSteps } from './later-steps.ts';
import { RecoveryTracker } from './recovery-tracker.ts';
import { judgeRound, type Round } from './round.ts';

export interface WaitOptions extends Policy {
  /** In milliseconds. By default there is none. */
  timeout?: number;
  /** Ends the wait as `stopped`. */
  signal?: AbortSignal;
  /** Objects as the server gave them back from a write. No decision rests on older versions. */
  written?: readonly ApiObject[];
  /** What later steps will write, with namespaces. What only they can fix is ignored, so wait for it again after them. */
  later?: readonly Fields[];
  /** False leaves log lines out of the evidence. */
  logs?: boolean;
  onChange?(progress: WaitProgress): void;
}

export interface WaitProgress {
  /** Of the targets, in order. */
  judgements: Judgement[];
  now: number;
  warnings: string[];
  /** Why the wait goes on although something has failed, or why it is disconnected. */
  note?: string;
}

export interface Waited extends WaitProgress {
  outcome: Decision | 'timeout' | 'stopped';
  /** Set when it ended disconnected from the cluster, so that the judgements may be stale. */
  trouble?: ClusterError;
}

/** Credentials may be renewed, and a server that has just started refuses what it later allows. */
export const LONGEST_REFUSAL = 15 * SECOND;

/** How often the log of a container that is still up is read again. */
const LOG_REFRESH = 5 * SECOND;
/** A failure waits this long for the logs that explain it, and that may show that it can still recover. */
const EVIDENCE_WAIT = 6 * SECOND;

const DISCONNECTED = 'Disconnected from the cluster';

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
  const report = buildReport(judgements, { now, warnings, strict });
  if (outcome === 'passed') return judgements.length === 0 ? { ...report, status: 'Healthy' } : report;
  return isHealthyOrSuspended(report.status) && outcome !== 'paused' ? { ...report, status: 'Unknown' } : report;
}

class Wait {
  readonly #observer: Observer;
  readonly #selection: Selection;
  readonly #options: WaitOptions;
  readonly #judge: Judge;
  readonly #recovery: RecoveryTracker;
  readonly #prober: Prober;
  readonly #traffic: TrafficProber;
  readonly #freshness: FreshnessCheck;
  readonly #poller: GetPoller;
  readonly #jobs: FinishedJobs;
  readonly #stopListening: () => void;
  readonly #evidence: EvidenceFetcher;
  readonly #evidenceWarnings = new Set<string>();
  #failingSince: number | undefined;
  #refusedSince: number | undefined;
  #reported: WaitProgress | undefined;

  constructor(observer: Observer, selection: Selection, options: WaitOptions) {
    this.#observer = observer;
    this.#selection = selection;
    this.#options = options;
    const { graph, settings } = observer;
    const { refs, unknown } = selectLive(observer, selection);
    // A mistyped kind must not pass for one whose objects have gone.
    const misspelled = unknown.find((target) => 'spelling' in target);
    if (options.forDeletion && misspelled) throw unknownKindError(observer, misspelled);
    this.#judge = observer.openJudge(
      options.later && ignoreLaterSteps(options.later, new Set(refs.map(refKey)), graph),
    );
    this.#recovery = new RecoveryTracker(graph, settings.grace);
    this.#prober = new Prober(observer, selection.namespace);
    this.#traffic = new TrafficProber(observer);
    this.#freshness = new FreshnessCheck(observer, options.written);
    this.#poller = new GetPoller(observer);
    this.#jobs = new FinishedJobs(graph);
    this.#evidence = new EvidenceFetcher(observer, LOG_REFRESH, options);
    this.#stopListening = onAbort([options.signal], () => observer.wake());
  }

  close(): void {
    this.#stopListening();
    for (const part of [this.#judge, this.#prober, this.#traffic, this.#freshness, this.#jobs, this.#evidence])
      part.close();
  }

  async run(): Promise<Waited> {
    const { timeout = Infinity, signal } = this.#options;
    const started = performance.now();
    for (;;) {
      const round = this.#look();
      const next = this.#weigh(round);
      if ('confirmed' in next) return this.#finish(next.confirmed, round);
      if (signal?.aborted) return this.#finish('stopped', round);
      const isAboutToKnow = !this.#reported || this.#freshness.isAboutToPass || this.#failingSince !== undefined;
      const left = started + Math.max(timeout, isAboutToKnow ? FIRST_LOOK : 0) - performance.now();
      if (left <= 0) return this.#finish('timeout', round);
      await this.#observer.changed(
        Math.min(this.#observer.client.now() + Math.min(next.retryInMs, left), this.#judge.nextChange()),
      );
    }
  }

  #look(): Round {
    const { forDeletion } = this.#options;
    const look = (): Round =>
      judgeRound(this.#observer, this.#judge, this.#selection, { forDeletion, jobs: this.#jobs });
    const round = look();
    if (this.#observer.isLoading) return round;
    const hasDropped = [this.#prober.follow(round.subjects), this.#traffic.follow(round.judgements)];
    return hasDropped.includes(true) ? look() : round;
  }

  #weigh(round: Round): NextStep {
    const { trouble, isLoading, isPartlyBlind } = this.#observer;
    const { now } = this.#judge;
    const { judgements } = round;
    if (!hasCode(trouble, 401, 403)) this.#refusedSince = undefined;
    if (trouble) return this.#whileDisconnected(trouble);
    if (isLoading) return { retryInMs: Infinity };
    if (!namesEachObject(this.#selection) && !isPartlyBlind)
      requireAccess(this.#observer, this.#selection, round.selected);
    const nextPoll = this.#poller.poll(judgements);

    this.#recovery.observe(countedUnder(judgements), now);
    const { decision, extension } = decide(judgements, this.#options, this.#recovery, now);
    const isStale = this.#poller.isUnsure || this.#freshness.isBehindWrites;
    if (!isStale || judgements.some(({ status }) => status === 'Progressing')) this.#report(round, extension?.why);
    const lacksEvidence = this.#gatherEvidence(judgements, decision);
    const isPremature = lacksEvidence || this.#poller.isUnsure || (isPartlyBlind && decision !== 'failed');
    const next = this.#freshness.confirm(isPremature ? undefined : decision, judgements);
    if ('confirmed' in next) return next;
    const nextLook = Math.min(extension?.until ?? Infinity, lacksEvidence ? now + SECOND : this.#evidence.nextRefresh);
    return { retryInMs: Math.min(next.retryInMs, nextPoll, nextLook - now) };
  }

  /** Fetches beside the loop. Tells whether a failure should wait for what is still on its way. */
  #gatherEvidence(judgements: readonly Judgement[], decision: Decision | undefined): boolean {
    const { now } = this.#judge;
    this.#failingSince = decision === 'failed' ? (this.#failingSince ?? now) : undefined;
    if (decision === 'passed') return false;
    void this.#evidence
      .want(judgements)
      .fetch()
      .then((warnings) => {
        for (const warning of warnings) this.#evidenceWarnings.add(warning);
      });
    return this.#evidence.isPending && now - (this.#failingSince ?? -Infinity) < EVIDENCE_WAIT;
  }

  /** Decides nothing while disconnected. */
  #whileDisconnected(trouble: ClusterError): NextStep {
    const { now } = this.#judge;
    if (hasCode(trouble, 401, 403)) this.#refusedSince ??= now;
    if (now - (this.#refusedSince ?? now) >= LONGEST_REFUSAL) throw trouble;
    this.#freshness.confirm(undefined, []);
    // Each watch has its own complaint, and one is enough.
    const isReported = this.#reported?.note?.startsWith(DISCONNECTED);
    if (!isReported)
      this.#report(this.#reported ?? { judgements: [], warnings: [] }, `${DISCONNECTED}: ${trouble.message}`);
    return { retryInMs: SECOND };
  }

  #report({ judgements, warnings }: Pick<Round, 'judgements' | 'warnings'>, note: string | undefined): void {
    const reported = this.#reported;
    const isSame =
      reported?.judgements.length === judgements.length &&
      reported.note === note &&
      reported.warnings.join() === warnings.join() &&
      judgements.every((judgement, index) => judgement === reported.judgements[index]);
    if (isSame) return;
    this.#reported = { judgements, warnings, note, now: this.#judge.now };
    this.#options.onChange?.(this.#reported);
  }

  #finish(outcome: Waited['outcome'], { judgements, warnings }: Round): Waited {
    const unread = outcome === 'passed' ? [] : this.#evidenceWarnings;
    return {
      outcome,
      judgements,
      now: this.#judge.now,
      warnings: [...warnings, ...unread],
      trouble: this.#observer.trouble,
    };
  }
}

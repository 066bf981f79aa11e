import { type ApplicationName, type ArgoConnection, isRefusal, LoginRefused } from '../argocd/api.ts';
import { ApplicationReader, type Look } from '../argocd/reader.ts';
import { onAbort, pause } from '../async/abort.ts';
import { buildReport } from '../judge/build-report.ts';
import { countedUnder } from '../judge/judgement.ts';
import { ClusterError, InputError } from '../model/errors.ts';
import { formatDuration, SECOND } from '../model/time.ts';
import { type Decision, decide } from './decision.ts';
import { RecoveryTracker } from './recovery-tracker.ts';
import { revisionFor, type WaitRequest, type WaitResult } from './run-wait.ts';
import { FIRST_LOOK, LONGEST_REFUSAL, reportOfWait, type Waited } from './wait.ts';

/** Argo CD can stream its tree, but not the changes of status that the tree leaves out. So the wait polls. */
const POLL = 3 * SECOND;
/** A decision ends the wait once a second look, which reads everything again, agrees after this long. */
const STANDING = SECOND;

class ArgoWait {
  readonly #request: WaitRequest;
  readonly #connection: ArgoConnection;
  readonly #reader: ApplicationReader;
  readonly #recovery: RecoveryTracker;
  readonly #warned = new Set<string>();
  #look: Look | undefined;
  #trouble: ClusterError | undefined;
  #refusedSince: number | undefined;

  constructor(connection: ArgoConnection, name: ApplicationName, request: WaitRequest) {
    const { rules, logs, settle = request.settings.settle } = request;
    const revision = revisionFor(request);
    const settings = { ...request.settings, settle, revision, settlesFirstStart: true, runsSince: connection.now() };
    this.#request = request;
    this.#connection = connection;
    this.#reader = new ApplicationReader(connection, name, { rules, settings, logs });
    this.#recovery = new RecoveryTracker(this.#reader.graph, settings.grace);
  }

  async run(): Promise<WaitResult> {
    const { timeout, signal } = this.#request;
    const started = performance.now();
    const left = (atLeast: number): number => started + Math.max(timeout, atLeast) - performance.now();
    let candidate: Decision | undefined;
    for (let limit = FIRST_LOOK; left(limit) > 0 && !signal?.aborted; ) {
      const decision = await this.#decide(candidate !== undefined, left(limit));
      if (decision !== undefined && decision === candidate) return this.#finish(decision);
      // What was seen in time gets the time to be confirmed.
      limit = decision !== undefined && candidate === undefined ? performance.now() - started + 2 * FIRST_LOOK : 0;
      candidate = decision;
      await pause(Math.min(decision ? STANDING : POLL, Math.max(0, left(limit))), [signal]).catch(() => undefined);
    }
    if (!this.#look && !signal?.aborted) {
      const waited = formatDuration(Math.max(timeout, FIRST_LOOK));
      throw new ClusterError(`Could not read the Application from ${this.#connection.server} within ${waited}`);
    }
    return this.#finish(signal?.aborted ? 'stopped' : 'timeout');
  }

  async #decide(isFresh: boolean, limit: number): Promise<Decision | undefined> {
    const look = await this.#nextLook(isFresh, limit);
    if (!look) return undefined;
    const judgements = [look.application];
    this.#recovery.observe(countedUnder(judgements), look.now);
    const { decision, extension } = decide(judgements, this.#request, this.#recovery, look.now);
    this.#report(extension?.why);
    // What could not be read may hide a failure, but it cannot undo one.
    return look.trouble && decision !== 'failed' ? undefined : decision;
  }

  /** Gives nothing if the look was cut short, or if Argo CD has stopped answering for now. */
  async #nextLook(isFresh: boolean, limit: number): Promise<Look | undefined> {
    const ended = new AbortController();
    const timer = setTimeout(() => ended.abort(), Math.min(limit, 2 ** 31 - 1));
    const stopListening = onAbort([this.#request.signal], () => ended.abort());
    try {
      this.#look = await this.#reader.look({ isFresh, signal: ended.signal });
      this.#trouble = this.#look.trouble;
      this.#refusedSince = undefined;
      return this.#look;
    } catch (error) {
      if (ended.signal.aborted) return undefined;
      if (!this.#look || !(error instanceof ClusterError)) throw error;
      const isRefused = error instanceof LoginRefused || isRefusal(error, 403);
      this.#refusedSince = isRefused ? (this.#refusedSince ?? performance.now()) : undefined;
      if (performance.now() - (this.#refusedSince ?? Infinity) >= LONGEST_REFUSAL) throw error;
      this.#trouble = error;
      this.#report(`Disconnected from Argo CD: ${error.message}`);
      return undefined;
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  }

  #progress(): Pick<Waited, 'judgements' | 'now' | 'warnings'> {
    const look = this.#look;
    const judgements = look ? [look.application] : [];
    return { judgements, now: look?.now ?? this.#connection.now(), warnings: look?.warnings ?? [] };
  }

  #report(note: string | undefined): void {
    const { judgements, now, warnings } = this.#progress();
    const { strict, onChange, onWarning } = this.#request;
    for (const warning of warnings) if (!this.#warned.has(warning) && this.#warned.add(warning)) onWarning?.(warning);
    onChange?.(buildReport(judgements, { now, warnings, strict }), note);
  }

  #finish(outcome: Waited['outcome']): WaitResult {
    const trouble = outcome === 'failed' ? undefined : this.#trouble;
    return { outcome, trouble, report: reportOfWait({ ...this.#progress(), outcome }, this.#request.strict) };
  }
}

/** Waits for an Application and what it deploys, through Argo CD's API. It decides as `runWait` does. */
export async function runArgoWait(
  connection: ArgoConnection,
  name: ApplicationName,
  request: WaitRequest,
): Promise<WaitResult> {
  if (request.for === 'delete')
    throw new InputError(
      '--for delete cannot be given with --argocd: Argo CD does not tell a deleted Application from one that you may not see',
    );
  return new ArgoWait(connection, name, request).run();
}

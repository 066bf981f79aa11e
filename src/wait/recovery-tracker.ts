import type { Graph } from '../graph/graph.ts';
import type { Pod } from '../graph/kinds/pods.ts';
import type { Judgement } from '../judge/judgement.ts';
import type { RootCause } from '../judge/root-cause.ts';
import { labelOf } from '../model/ref.ts';
import { isHealthyOrSuspended } from '../model/status.ts';
import { MINUTE, timeOf } from '../model/time.ts';
import { containersOf } from '../rules/built-in/pod/containers.ts';
import type { Reason } from '../rules/reasons.ts';

/** Why a failure does not end the wait yet. */
export interface Extension {
  why: string;
  until: number;
}

/** The kubelet's longest back-off, and a minute for the try itself. */
const LONGEST_RETRY = 6 * MINUTE;
const CRASHES = new Set<Reason>(['CrashLoop', 'OOMKilled']);
/** These are tried again after a back-off, and each failed try is an event. */
const RETRIED = new Set<Reason>([
  'ImagePullFailing',
  'ImagePullDenied',
  'ImageNotFound',
  'MountFailed',
  'SandboxFailed',
  'ProvisioningFailed',
  'CreateRefused',
]);
/** No server fixes these by coming up. One that is not ready beside them is far more likely waiting for them. */
const NEEDS_WORK = new Set<Reason>(['StorageClassMissing', 'ImageNotFound']);
const COMING_UP = new Set<Reason>(['NotReady', 'Initializing', 'Restarting', 'CrashLoop', 'Settling']);

/** Follows a wait, to tell whether its failures may still recover. */
export class RecoveryTracker {
  readonly #graph: Graph;
  readonly #grace: number;
  /** What has failed once is not advancing when it tries again. */
  readonly #failed = new Set<string>();
  readonly #extended = new Set<string>();
  readonly #underWay = new Set<string>();
  #advancing: Judgement[] = [];
  /** The last object to come up, and when. */
  #arrival: { label: string; at: number } | undefined;

  constructor(graph: Graph, grace: number) {
    this.#graph = graph;
    this.#grace = grace;
  }

  observe(counted: readonly Judgement[], now: number): void {
    // A database that is still starting is the cause of its caller's crashes, but has not failed itself.
    const progressing = new Set(counted.filter(({ status }) => status === 'Progressing').map(({ key }) => key));
    for (const { key, ref, status, root } of counted) {
      if (status === 'Degraded' && root && !progressing.has(root.key)) this.#failed.add(root.key);
      if (isHealthyOrSuspended(status) && this.#underWay.delete(key)) this.#arrival = { label: labelOf(ref), at: now };
    }
    this.#advancing = counted.filter(
      ({ key, status, root }) => status === 'Progressing' && root?.key === key && !this.#failed.has(key),
    );
    for (const { key } of this.#advancing) this.#underWay.add(key);
  }

  extensionFor({ ref, root, isFinal }: Judgement, now: number): Extension | undefined {
    if (isFinal || !root) return undefined;
    const other = this.#advancing.find((candidate) => this.#couldFix(candidate, root));
    if (other) {
      this.#extended.add(root.key);
      const failed = other.key === root.key ? ref : root.ref;
      return { why: `${labelOf(failed)} may still recover, as ${labelOf(other.ref)} is advancing`, until: Infinity };
    }
    if (!this.#arrival) return undefined;
    const until = this.#arrival.at + this.#timeForTry(root, this.#arrival.at);
    const why = `${labelOf(root.ref)} gets one more try, now that ${this.#arrival.label} is Healthy`;
    return until > now ? { why, until } : undefined;
  }

  #couldFix({ key, reason, patience }: Judgement, root: RootCause): boolean {
    if (key === root.key) return true;
    if (NEEDS_WORK.has(root.reason) && COMING_UP.has(reason)) return false;
    const ownerOf = (of: string): string | undefined => this.#graph.resource(of)?.metadata.ownerReferences?.[0]?.uid;
    const isReplica = ownerOf(key) !== undefined && ownerOf(key) === ownerOf(root.key);
    // A replica that is in trouble too is the same failure, a little behind.
    return !isReplica || (patience === 'slow' && reason !== 'Restarting');
  }

  #timeForTry(root: RootCause, since: number): number {
    const resource = this.#graph.resource(root.key);
    if (resource?.kind === 'Pod' && CRASHES.has(root.reason)) {
      const endings = containersOf(resource as Pod).flatMap(({ name, status }) =>
        name === root.container ? [status.state?.terminated, status.lastState?.terminated] : [],
      );
      return endings.some((ending) => (timeOf(ending?.startedAt) ?? 0) >= since) ? 0 : LONGEST_RETRY;
    }
    if (!this.#extended.has(root.key)) return 0;
    if (!resource || !RETRIED.has(root.reason)) return this.#grace;
    const hasFailedAgain = this.#graph
      .eventsAbout(resource)
      .some(({ isWarning, message, last = 0 }) => isWarning && last > since && !/back-?off/i.test(message));
    return hasFailedAgain ? 0 : LONGEST_RETRY;
  }
}

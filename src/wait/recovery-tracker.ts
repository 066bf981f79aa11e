import type { Graph } from '../graph/graph.ts';
import type { Pod } from '../graph/kinds/pods.ts';
import { countedUnder, type Judgement } from '../judge/judgement.ts';
import type { RootCause } from '../judge/root-cause.ts';
import { labelOf } from '../model/ref.ts';
import { isHealthyOrSuspended } from '../model/status.ts';
import { MINUTE, SECOND, timeOf } from '../model/time.ts';
import { type Container, containersOf, isReady, startedAt } from '../rules/built-in/pod/containers.ts';
import type { Reason } from '../rules/reasons.ts';

/** Why a failure does not end the wait yet. */
export interface Extension {
  why: string;
  until: number;
}

/** The kubelet's longest back-off, and a minute for the try itself. */
const LONGEST_RETRY = 6 * MINUTE;
/** A Service routes to a pod a moment after it is Ready, so a start in that moment was no fair try. */
const ROUTING_DELAY = 2 * SECOND;
const CRASHES = new Set<Reason>(['CrashLoop', 'OOMKilled', 'ContainerFailed']);
/** Another container of the pod may be unready because of the crashes, so it gets no more than this. */
const NEIGHBOUR_START = 2 * MINUTE;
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

/** The Services that these pods failed to reach, or may have. */
function calleesOf(judgements: readonly Judgement[]): Judgement[] {
  return judgements
    .filter(({ ref }) => ref.kind === 'Pod')
    .flatMap(({ children }) => children.map(({ judgement }) => judgement))
    .filter(({ ref }) => ref.kind === 'Service');
}

/** Follows a wait, to tell whether its failures may still recover. */
export class RecoveryTracker {
  readonly #graph: Graph;
  readonly #grace: number;
  /** What has failed once is not advancing when it tries again. */
  readonly #failed = new Set<string>();
  readonly #extended = new Set<string>();
  readonly #underWay = new Set<string>();
  /** For a pod whose connections are refused, the container of it that was still starting. */
  readonly #neighbours = new Map<string, string>();
  #advancing: Judgement[] = [];
  #startingCallees: Judgement[] = [];
  /** The last object to come up, and when. */
  #arrival: { label: string; at: number } | undefined;
  /** The last terminating object to go, and when. */
  #departure: { label: string; at: number } | undefined;

  constructor(graph: Graph, grace: number) {
    this.#graph = graph;
    this.#grace = grace;
  }

  observe(underTargets: readonly Judgement[], now: number): void {
    const callees = calleesOf(underTargets);
    // A pod may link to a Service only for as long as that has no ready pod.
    const arrived = this.#startingCallees.find(({ key, root }) => {
      const behind = root && this.#graph.resource(root.key);
      return behind?.kind === 'Pod' && isReady(behind as Pod) && !callees.some((callee) => callee.key === key);
    });
    if (arrived) this.#arrival = { label: labelOf(arrived.ref), at: now };
    this.#startingCallees = callees.filter(({ status }) => status === 'Progressing');
    const counted = [...new Set([...underTargets, ...countedUnder(callees)])];
    const gone = this.#advancing.find(({ key, reason }) => reason === 'Terminating' && !this.#graph.resource(key));
    if (gone) this.#departure = { label: labelOf(gone.ref), at: now };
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
    const neighbourly = this.#followNeighbour(root, now);
    if (neighbourly) return neighbourly;
    // A quota's count of what is in use lags behind.
    if (root.reason === 'QuotaExceeded' && this.#departure && this.#departure.at + this.#grace > now) {
      const why = `${labelOf(root.ref)} gets one more try, now that ${this.#departure.label} has gone`;
      return { why, until: this.#departure.at + this.#grace };
    }
    if (!this.#arrival) return undefined;
    const until = this.#arrival.at + this.#timeForTry(root, this.#arrival.at);
    const why = `${labelOf(root.ref)} gets one more try, now that ${this.#arrival.label} is Healthy`;
    return until > now ? { why, until } : undefined;
  }

  /** A refused connection may go through a proxy in the same pod, such as a mesh's or a cloud database's. */
  #followNeighbour({ key, ref, diagnosis, container }: RootCause, now: number): Extension | undefined {
    const others = this.#containersOf(key).filter(({ name }) => name !== container);
    const awaited = others.find(({ name, status }) => name === this.#neighbours.get(key) && status.ready);
    if (awaited) {
      this.#neighbours.delete(key);
      this.#arrival = { label: `container ${awaited.name}`, at: now };
    }
    const starting = others.find(({ status }) => status.state?.running && !status.ready && !status.restartCount);
    const until = ((starting && startedAt(starting)) ?? 0) + NEIGHBOUR_START;
    if (diagnosis !== 'ConnectionRefused' || !starting || until <= now) return undefined;
    this.#neighbours.set(key, starting.name);
    return { why: `${labelOf(ref)} may still recover, as its container ${starting.name} is starting`, until };
  }

  #containersOf(key: string): Container[] {
    const resource = this.#graph.resource(key);
    return resource?.kind === 'Pod' ? containersOf(resource as Pod) : [];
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
      const endings = this.#containersOf(root.key).flatMap(({ name, status }) =>
        name === root.container ? [status.state?.terminated, status.lastState?.terminated] : [],
      );
      return endings.some((ending) => (timeOf(ending?.startedAt) ?? 0) >= since + ROUTING_DELAY) ? 0 : LONGEST_RETRY;
    }
    if (!this.#extended.has(root.key)) return 0;
    if (!resource || !RETRIED.has(root.reason)) return this.#grace;
    const hasFailedAgain = this.#graph
      .eventsAbout(resource)
      .some(({ isWarning, message, last = 0 }) => isWarning && last > since && !/back-?off/i.test(message));
    return hasFailedAgain ? 0 : LONGEST_RETRY;
  }
}

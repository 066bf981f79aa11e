import type { Pod, Termination } from '../../../graph/kinds/pods.ts';
import { formatDuration, MINUTE, parseDuration, SECOND, timeOf } from '../../../model/time.ts';
import { firstSeen, warningsSince, withReason } from '../../events.ts';
import type { Finding } from '../../finding.ts';
import type { Context } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';
import { type Container, containersOf, finalExitOf, lengthOf, readySince, startedAt, titleOf } from './containers.ts';
import { describeExit, type Exit, exitMessage, explainExit, readFinalExit } from './exits.ts';
import { readUnreadyContainer } from './readiness.ts';
import { awaitingRestart, findLaterChange } from './retry.ts';

/** After a run this long the kubelet forgets earlier crashes, and so do we. */
export const STABLE_RUN = 10 * MINUTE;
export const REPEATED_RESTARTS = 3;
/** The kubelet's pause after the third crash in a row. */
const REPEATED_BACK_OFF = 40 * SECOND;
/** A shorter settle time trusts a first start. It does not excuse a container that is known to crash. */
export const SHORTEST_TRIAL = 10 * SECOND;

/** Times are cut to the second, at both ends. */
const PRECISION = 2 * SECOND;
/** A kubelet may cap its back-off far below 40 s (KEP 5593). Then only the rate of restarts shows the loop. */
const MANY_RESTARTS = 10;

function hasRepeated(pod: Pod, { status }: Container, ending: Termination): boolean {
  const { restartCount = 0, state, lastState } = status;
  // restartCount covers the pod's whole life; the back-off and the length of the runs cover only this loop.
  const backOff = parseDuration(/back-off (\w+) restarting/i.exec(state?.waiting?.message ?? '')?.[1] ?? '');
  const age = (timeOf(ending.finishedAt) ?? Infinity) - (createdAt(pod) ?? 0);
  const isFrequent = restartCount >= MANY_RESTARTS && age / restartCount < STABLE_RUN;
  const isShort = (run: Termination | undefined): boolean => run === undefined || lengthOf(run) < STABLE_RUN;
  return (
    restartCount >= REPEATED_RESTARTS &&
    ((backOff ?? Infinity) >= REPEATED_BACK_OFF || isFrequent) &&
    isShort(ending) &&
    isShort(lastState?.terminated)
  );
}

function crashMessage(container: Container, ending: Termination, exit: Exit): string {
  if (!container.status.restartCount) return exitMessage(container, ending, exit);
  if (exit.why === undefined) return `${titleOf(container)} keeps crashing: it ${describeExit(ending)}`;
  return `${titleOf(container)} ${exit.kill ? 'keeps being restarted' : `keeps crashing with exit code ${ending.exitCode}`}: ${exit.why}`;
}

function crashing(pod: Pod, container: Container, ending: Termination, exit: Exit, context: Context): Finding {
  const ended = timeOf(ending.finishedAt);
  const backOffs = withReason(warningsSince(context.events(), timeOf(ending.startedAt)), 'BackOff').filter(
    ({ message }) => message.includes('restarting'),
  );
  const first = lengthOf(ending) < STABLE_RUN ? firstSeen(backOffs) : undefined;
  const { kill, why, fixedAt, ...explained } = exit;
  const isKilledAgain = (kill?.kills ?? 0) > 1 && lengthOf(ending) < STABLE_RUN && failsAgain(container, exit);
  const repeated = hasRepeated(pod, container, ending) || isKilledAgain;
  const isThisLoop = first !== undefined && (repeated || first > (ended ?? 0) - STABLE_RUN);
  return {
    ...explained,
    state: 'struggling',
    reason: ending.reason === 'OOMKilled' ? 'OOMKilled' : 'CrashLoop',
    message: crashMessage(container, ending, exit),
    container: container.name,
    since: isThisLoop ? Math.min(first, ended ?? first) : ended,
    repeated,
  };
}

/** The probe that killed the last run has failed in this one too, or there is no run yet. */
function failsAgain(container: Container, { kill }: Exit): boolean {
  return kill !== undefined && (kill.failure?.last ?? 0) > (startedAt(container) ?? -Infinity);
}

function readDown(pod: Pod, container: Container, ending: Termination, context: Context): Finding {
  const exit = explainExit(pod, container, ending, context);
  const change = findLaterChange(pod, container, ending, exit, context);
  return change
    ? awaitingRestart(pod, container, change, exit, context)
    : crashing(pod, container, ending, exit, context);
}

/** Passing its readiness probe ends a crash loop only if the last run ended sooner than this one needed to get ready. */
function hasGotFurther(pod: Pod, started: number, ending: Termination): boolean {
  const needed = Math.max(0, (readySince(pod) ?? started) - started);
  // The kubelet does not know how a container ended when its node restarted.
  return lengthOf(ending) <= needed + PRECISION || lengthOf(ending) >= STABLE_RUN || ending.reason === 'Unknown';
}

/** A container that is up again is still in its loop until it outlives its last run, or gets further than that did. */
function readRestarted(pod: Pod, container: Container, ending: Termination, context: Context): Finding | undefined {
  const started = startedAt(container);
  // Init containers run again when their node has restarted.
  if (started === undefined || (container.role === 'init' && ending.exitCode === 0)) return undefined;
  if (container.spec.readinessProbe && container.status.ready && hasGotFurther(pod, started, ending)) return undefined;
  const lastRun = lengthOf(ending);
  const trial = Math.max(context.settings.settle, lastRun < STABLE_RUN ? Math.max(SHORTEST_TRIAL, 2 * lastRun) : 0);
  return context.hasPassed(started + trial) ? undefined : readOnTrial(pod, container, ending, trial, context);
}

function readOnTrial(
  pod: Pod,
  container: Container,
  ending: Termination,
  trial: number,
  context: Context,
): Finding | undefined {
  const { spec, status } = container;
  const started = startedAt(container) ?? 0;
  const hasProbe = spec.readinessProbe !== undefined;
  const hasPassedProbe = hasProbe && status.ready === true;
  const exit = explainExit(pod, container, ending, context);
  const change = findLaterChange(pod, container, ending, exit, context);
  const isRetrying = change !== undefined && change.time <= started;
  if (isRetrying && hasProbe)
    return hasPassedProbe
      ? undefined
      : { ...readUnreadyContainer(pod, container, context), since: started, isRetrying };
  const finding = crashing(pod, container, ending, exit, context);
  if (finding.repeated && !isRetrying) return finding;
  // One crash is no loop, and a container that is not ready yet is held by its probe anyway.
  const isLoop = (status.restartCount ?? 0) > 1 || failsAgain(container, exit);
  if (hasProbe && !(hasPassedProbe ? isLoop : exit.diagnosis)) return undefined;
  return {
    ...finding,
    state: 'slow',
    reason: 'Restarting',
    message: `${titleOf(container)} ${describeExit(ending)}, and has to stay up for ${formatDuration(trial)} now${exit.why ? `; ${exit.why}` : ''}`,
    // The trial may be longer than the deadline; that must not end it.
    since: Math.max(started, started + trial - MINUTE),
    repeated: false,
    isRetrying,
  };
}

/** The kubelet stops the sidecars once the work is over. */
function isFinishedSidecar(pod: Pod, { role }: Container): boolean {
  const workers = role === 'sidecar' ? containersOf(pod).filter((one) => one.role === 'main') : [];
  return workers.length > 0 && workers.every((one) => finalExitOf(pod, one));
}

/** Reads a container that is down after a crash, or not yet past one. */
export function readCrashes(pod: Pod, container: Container, context: Context): Finding | undefined {
  const { state, lastState } = container.status;
  if (state?.terminated) {
    const final = finalExitOf(pod, container);
    if (final) return final.exitCode ? readFinalExit(pod, container, final, context) : undefined;
    return isFinishedSidecar(pod, container) ? undefined : readDown(pod, container, state.terminated, context);
  }
  const ending = lastState?.terminated;
  // Another container's exit made the kubelet restart them all (KEP 5532).
  if (ending?.reason === 'RestartingAllContainers') return undefined;
  if (state?.running) return ending && readRestarted(pod, container, ending, context);
  if (!/^(CrashLoopBackOff|RunContainerError)$/.test(state?.waiting?.reason ?? '')) return undefined;
  return readDown(
    pod,
    container,
    ending ?? { exitCode: 128, reason: 'StartError', message: state?.waiting?.message },
    context,
  );
}

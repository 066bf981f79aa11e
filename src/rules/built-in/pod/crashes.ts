import type { Pod, Termination } from '../../../graph/kinds/pods.ts';
import { formatDuration, MINUTE, parseDuration, SECOND, timeOf } from '../../../model/time.ts';
import { firstSeen, warningsSince, withReason } from '../../events.ts';
import type { Finding } from '../../finding.ts';
import type { Context } from '../../rule.ts';
import { type Container, containersOf, finalExitOf, startedAt, titleOf } from './containers.ts';
import { describeExit, explainExit, lengthOf, readFinalExit } from './exits.ts';

/** After a run this long the kubelet forgets earlier crashes, and so do we. */
export const STABLE_RUN = 10 * MINUTE;
export const REPEATED_RESTARTS = 3;
/** The kubelet's pause after the third crash in a row. */
const REPEATED_BACK_OFF = 40 * SECOND;
/** A shorter settle time trusts a first start. It does not excuse a container that is known to crash. */
export const SHORTEST_TRIAL = 10 * SECOND;

function hasRepeated({ status }: Container, ending: Termination): boolean {
  // restartCount covers the pod's whole life; the back-off and the length of the runs cover only this loop.
  const backOff = parseDuration(/back-off (\w+) restarting/i.exec(status.state?.waiting?.message ?? '')?.[1] ?? '');
  const isShort = (run: Termination | undefined): boolean => run === undefined || lengthOf(run) < STABLE_RUN;
  return (
    (status.restartCount ?? 0) >= REPEATED_RESTARTS &&
    (backOff ?? Infinity) >= REPEATED_BACK_OFF &&
    isShort(ending) &&
    isShort(status.lastState?.terminated)
  );
}

function crashing(pod: Pod, container: Container, ending: Termination, context: Context): Finding {
  const ended = timeOf(ending.finishedAt);
  const backOffs = withReason(warningsSince(context.events(), timeOf(ending.startedAt)), 'BackOff').filter(
    ({ message }) => message.includes('restarting'),
  );
  const first = lengthOf(ending) < STABLE_RUN ? firstSeen(backOffs) : undefined;
  const repeated = hasRepeated(container, ending);
  const isThisLoop = first !== undefined && (repeated || first > (ended ?? 0) - STABLE_RUN);
  return {
    ...explainExit(pod, container, ending, context),
    state: 'struggling',
    reason: ending.reason === 'OOMKilled' ? 'OOMKilled' : 'CrashLoop',
    message: `${titleOf(container)} ${container.status.restartCount ? 'keeps crashing: it ' : ''}${describeExit(ending)}`,
    since: isThisLoop ? Math.min(first, ended ?? first) : ended,
    repeated,
  };
}

/** A container that is up again is still in its loop until it passes a readiness probe or outlives its last run. */
function readRestarted(pod: Pod, container: Container, ending: Termination, context: Context): Finding | undefined {
  const started = startedAt(container);
  const hasProbe = container.spec.readinessProbe !== undefined;
  if (started === undefined || (hasProbe && container.status.ready)) return undefined;
  // Init containers run again when their node has restarted.
  if (container.role === 'init' && ending.exitCode === 0) return undefined;
  const lastRun = lengthOf(ending);
  const trial = Math.max(context.settings.settle, lastRun < STABLE_RUN ? Math.max(SHORTEST_TRIAL, 2 * lastRun) : 0);
  if (context.hasPassed(started + trial)) return undefined;
  const finding = crashing(pod, container, ending, context);
  if (finding.repeated) return finding;
  if (hasProbe) return undefined;
  return {
    ...finding,
    state: 'slow',
    reason: 'Restarting',
    message: `${titleOf(container)} ${describeExit(ending)}, and has to stay up for ${formatDuration(trial)} now`,
    // The trial may be longer than the deadline; that must not end it.
    since: Math.max(started, started + trial - MINUTE),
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
    return isFinishedSidecar(pod, container) ? undefined : crashing(pod, container, state.terminated, context);
  }
  const ending = lastState?.terminated;
  if (state?.running) return ending && readRestarted(pod, container, ending, context);
  if (!/^(CrashLoopBackOff|RunContainerError)$/.test(state?.waiting?.reason ?? '')) return undefined;
  return crashing(
    pod,
    container,
    ending ?? { exitCode: 128, reason: 'StartError', message: state?.waiting?.message },
    context,
  );
}

import type { Pod, Termination } from '../../graph/kinds/pods.ts';
import { durationOf, formatDuration, MINUTE, SECOND, timeOf } from '../../model/time.ts';
import { count } from '../../model/wording.ts';
import { describeEvent, firstSeen, warningsSince, withReason } from '../events.ts';
import type { Finding } from '../finding.ts';
import { editFix, kubectlOn } from '../fixes.ts';
import type { Context } from '../rule.ts';
import { type Container, startedAt, titleOf } from './containers.ts';

/** After a run this long the kubelet forgets earlier crashes, and so do we. */
export const STABLE_RUN = 10 * MINUTE;
export const REPEATED_RESTARTS = 3;
/** The kubelet's pause after the third crash in a row. */
const REPEATED_BACK_OFF = 40 * SECOND;

const SHORTEST_PROBED_RUN = 10 * SECOND;

const EXIT_MEANINGS: Record<number, string> = {
  126: 'its command is not executable',
  127: 'its command was not found',
  137: 'it was killed',
  139: 'a segmentation fault',
  143: 'it was told to stop',
};

function lengthOf({ startedAt: start, finishedAt }: Termination): number {
  return Math.max(0, (timeOf(finishedAt) ?? 0) - (timeOf(start) ?? Infinity));
}

function neverStarted({ reason }: Termination): boolean {
  return reason === 'StartError' || reason === 'ContainerCannotRun';
}

function describeExit(ending: Termination): string {
  const { exitCode = 0, reason } = ending;
  if (reason === 'OOMKilled') return `ran out of memory (OOMKilled, exit code ${exitCode})`;
  if (neverStarted(ending)) return `could not be started (exit code ${exitCode})`;
  const meaning = EXIT_MEANINGS[exitCode];
  return `exited with code ${exitCode}${meaning ? ` (${meaning})` : ''}`;
}

type Explanation = Pick<Finding, 'evidence' | 'fix' | 'log'>;

/** What to show and do about one ending of a container. */
function explain(pod: Pod, container: Container, ending: Termination, context: Context): Explanation {
  const { name, spec, status } = container;
  const previous = ending !== status.state?.terminated;
  const kill = withReason(warningsSince(context.events(), timeOf(ending.startedAt)), 'Unhealthy').findLast(
    ({ message, about }) => /^(Liveness|Startup)/.test(message) && (about.fieldPath?.includes(`{${name}}`) ?? true),
  );
  const length = lengthOf(ending) < SECOND ? 'less than a second' : formatDuration(lengthOf(ending));
  const evidence = [
    status.restartCount
      ? `${count(status.restartCount, 'restart')}; the last run took ${length}`
      : `It ran for ${length}`,
    ...(ending.message ? [ending.message] : []),
    ...(kill ? [describeEvent(kill)] : []),
  ];
  const logs = kubectlOn(context, 'logs', pod, '-c', name, ...(previous ? ['--previous'] : []));
  const fix = (): string => {
    if (ending.reason === 'OOMKilled') {
      const limit = spec.resources?.limits?.memory;
      return editFix(
        `Raise the memory limit${limit ? ` above ${limit}` : ' and request'} for container ${name}`,
        pod,
        context,
      );
    }
    if (neverStarted(ending)) return editFix(`Correct the command of container ${name}`, pod, context);
    if (kill) return editFix(`Make container ${name} pass its probe, or relax the probe`, pod, context);
    // Without the event, a kill by the probe looks like any other stop from outside.
    if (spec.livenessProbe && [0, 137, 143].includes(ending.exitCode ?? 0) && lengthOf(ending) >= SHORTEST_PROBED_RUN)
      return `See whether its liveness probe is what stops it: ${kubectlOn(context, 'describe', pod)}`;
    if (ending.exitCode === 0) return editFix('Keep the process in the foreground, or run it as a Job,', pod, context);
    return `Mend the error that its log shows: ${logs}`;
  };
  return { evidence, fix: fix(), log: { container: name, previous } };
}

/** Reads a container that has failed and will not be restarted. */
export function readFinalExit(pod: Pod, container: Container, ending: Termination, context: Context): Finding {
  const explanation = explain(pod, container, ending, context);
  return {
    ...explanation,
    state: 'failed',
    reason: ending.reason === 'OOMKilled' ? 'OOMKilled' : 'ContainerFailed',
    message: `${titleOf(container)} ${describeExit(ending)}`,
    since: timeOf(ending.finishedAt),
  };
}

function hasRepeated({ status }: Container, ending: Termination): boolean {
  // restartCount covers the pod's whole life; the back-off and the length of the runs cover only this bout.
  const backOff = durationOf(/back-off (\w+) restarting/i.exec(status.state?.waiting?.message ?? '')?.[1] ?? '');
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
  const isThisBout = first !== undefined && (repeated || first > (ended ?? 0) - STABLE_RUN);
  return {
    ...explain(pod, container, ending, context),
    state: 'struggling',
    reason: ending.reason === 'OOMKilled' ? 'OOMKilled' : 'CrashLoop',
    message: `${titleOf(container)} ${container.status.restartCount ? 'keeps crashing: it ' : ''}${describeExit(ending)}`,
    since: isThisBout ? Math.min(first, ended ?? first) : ended,
    repeated,
  };
}

/** A container that is up again is still in its loop until it passes a readiness probe or outlives its last run. */
function readRestarted(pod: Pod, container: Container, ending: Termination, context: Context): Finding | undefined {
  const started = startedAt(container);
  const hasProbe = container.spec.readinessProbe !== undefined;
  if (started === undefined || (hasProbe && container.status.ready)) return undefined;
  const lastRun = lengthOf(ending);
  const trial = Math.max(context.settings.settle, lastRun < STABLE_RUN ? 2 * lastRun : 0);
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

/** Reads a container that is down after a crash, or not yet past one. */
export function readCrashes(pod: Pod, container: Container, context: Context): Finding | undefined {
  const { state, lastState } = container.status;
  const policy = container.role === 'sidecar' ? 'Always' : (pod.body.spec?.restartPolicy ?? 'Always');
  if (state?.terminated) {
    const hasFailed = (state.terminated.exitCode ?? 0) !== 0;
    if (hasFailed && policy === 'Never') return readFinalExit(pod, container, state.terminated, context);
    const mustRun = policy === 'Always' && container.role !== 'init';
    return hasFailed || mustRun ? crashing(pod, container, state.terminated, context) : undefined;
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

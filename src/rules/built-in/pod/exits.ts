import type { KubeEvent } from '../../../graph/event.ts';
import type { Pod, Termination } from '../../../graph/kinds/pods.ts';
import { formatDuration, SECOND, timeOf } from '../../../model/time.ts';
import { count } from '../../../model/wording.ts';
import { describeEvent, eventsSince, withReason } from '../../events.ts';
import type { Finding, Fix } from '../../finding.ts';
import { editFix, kubectlOn } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { type Container, titleOf } from './containers.ts';

const SHORTEST_PROBED_RUN = 10 * SECOND;

const EXIT_MEANINGS: Record<number, string> = {
  126: 'its command is not executable',
  127: 'its command was not found',
  137: 'it was killed',
  139: 'a segmentation fault',
  143: 'it was told to stop',
};

export function lengthOf({ startedAt: start, finishedAt }: Termination): number {
  return Math.max(0, (timeOf(finishedAt) ?? 0) - (timeOf(start) ?? Infinity));
}

function neverStarted({ reason }: Termination): boolean {
  return reason === 'StartError' || reason === 'ContainerCannotRun';
}

export function describeExit(ending: Termination): string {
  const { exitCode = 0, reason } = ending;
  if (reason === 'OOMKilled') return `ran out of memory (OOMKilled, exit code ${exitCode})`;
  if (neverStarted(ending)) return `could not be started (exit code ${exitCode})`;
  const meaning = EXIT_MEANINGS[exitCode];
  return `exited with code ${exitCode}${meaning ? ` (${meaning})` : ''}`;
}

type Explanation = Pick<Finding, 'evidence' | 'fix' | 'log'>;

/** A process that is stopped from outside ends with one of these, unless it handles the signal in its own way. */
const wasStopped = ({ exitCode = 0 }: Termination): boolean => [0, 137, 143].includes(exitCode);

/** The event that says why the kubelet stopped this run. A probe may also have failed before an unrelated crash. */
function killOf({ name }: Container, ending: Termination, context: Context): KubeEvent | undefined {
  const events = eventsSince(context.events(), timeOf(ending.startedAt)).filter(
    ({ about }) => about.fieldPath?.includes(`{${name}}`) ?? true,
  );
  const wasProbed =
    wasStopped(ending) || withReason(events, 'Killing').some(({ message }) => / failed \w+ probe/.test(message));
  const probes = withReason(events, 'Unhealthy').filter(({ message }) => /^(Liveness|Startup)/.test(message));
  return withReason(events, 'FailedPostStartHook').at(-1) ?? (wasProbed ? probes.at(-1) : undefined);
}

/** What to show and do about one ending of a container. */
export function explainExit(pod: Pod, container: Container, ending: Termination, context: Context): Explanation {
  const { name, spec, status } = container;
  const previous = ending !== status.state?.terminated;
  const kill = killOf(container, ending, context);
  const length = lengthOf(ending) < SECOND ? 'less than a second' : formatDuration(lengthOf(ending));
  const evidence = [
    status.restartCount
      ? `${count(status.restartCount, 'restart')}; the last run took ${length}`
      : `It ran for ${length}`,
    ...(ending.message ? [ending.message] : []),
    ...(kill ? [describeEvent(kill)] : []),
  ];
  const logs = kubectlOn(context, 'logs', pod, '-c', name, ...(previous ? ['--previous'] : []));
  const fix = (): Fix => {
    if (ending.reason === 'OOMKilled') {
      const limit = spec.resources?.limits?.memory;
      return editFix(
        `Raise the memory limit${limit ? ` above ${limit}` : ' and request'} for container ${name}`,
        pod,
        context,
      );
    }
    if (neverStarted(ending)) return editFix(`Correct the command of container ${name}`, pod, context);
    if (kill?.reason === 'FailedPostStartHook')
      return editFix(`Fix the postStart hook of container ${name}`, pod, context);
    if (kill) return editFix(`Make container ${name} pass its probe, or relax the probe`, pod, context);
    // Without the event, a kill by the probe looks like any other stop from outside.
    if (spec.livenessProbe && wasStopped(ending) && lengthOf(ending) >= SHORTEST_PROBED_RUN)
      return { text: 'See whether its liveness probe is what stops it', command: kubectlOn(context, 'describe', pod) };
    if (ending.exitCode === 0) return editFix('Keep the process in the foreground, or run it as a Job,', pod, context);
    return { text: "Fix the error in the container's log", command: logs };
  };
  return { evidence, fix: fix(), log: { container: name, previous } };
}

/** Reads a container that has failed and will not be restarted. */
export function readFinalExit(pod: Pod, container: Container, ending: Termination, context: Context): Finding {
  const explanation = explainExit(pod, container, ending, context);
  return {
    ...explanation,
    state: 'failed',
    reason: ending.reason === 'OOMKilled' ? 'OOMKilled' : 'ContainerFailed',
    message: `${titleOf(container)} ${describeExit(ending)}`,
    since: timeOf(ending.finishedAt),
  };
}

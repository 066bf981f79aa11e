import type { Pod } from '../../../graph/kinds/pods.ts';
import { latest, timeOf } from '../../../model/time.ts';
import { withReason } from '../../events.ts';
import type { Finding, Fix } from '../../finding.ts';
import { editFix, kubectl } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { type Container, disruptionOf, lastStep, wasStopped } from './containers.ts';
import { readFinalExit } from './exits.ts';
import { isTask } from './lifecycle.ts';

/** https://github.com/kubernetes/kubernetes/blob/0239cd7384/pkg/kubelet/nodeshutdown/nodeshutdown_manager_linux.go */
const NODE_SHUTDOWN = /imminent node shutdown|the node is shutting down/;

/**
 * What no change to the pod can help, by the kubelet's `reason: message`:
 * https://github.com/kubernetes/kubernetes/blob/0080b7701e/pkg/kubelet/lifecycle/predicate.go
 * https://github.com/kubernetes/kubernetes/blob/01fe44662e/pkg/kubelet/preemption/preemption.go
 */
const NODE_REMEDIES: [trouble: RegExp, remedy: string][] = [
  [NODE_SHUTDOWN, 'Run it again, and if that was not planned, find out why its node shut down'],
  [/low on resource: pids|had condition: \[PIDPressure]/, 'Find what uses up the process IDs of its node'],
  [/low on resource: inodes/, 'Find what fills the disk of its node with files'],
  [/The node had condition/, 'Free memory or disk space on its node'],
  [/^UnexpectedAdmissionError:/, 'Check the kubelet and the device plugins on its node, then run it again'],
  [/Preempted in order to admit/, 'Leave room on its node for the critical pod, then run it again'],
];

/**
 * By the kubelet's `reason: message`:
 * https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/kubelet/eviction/helpers.go
 * https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/kubelet/kubelet.go
 */
const REMEDIES: [trouble: RegExp, remedy: string][] = [
  [/^Evicted: .{0,400}?exceed.{0,400}? limit/, 'Write less to the node, or raise that storage limit,'],
  [/^Evicted:/, 'Request as much as the pod uses'],
  [/^DeadlineExceeded:/, 'Make the work faster, or raise activeDeadlineSeconds,'],
  [/^OutOf|Pod was rejected|Predicate \w+ failed/, 'Ask only for what its node allows, or let it run on another,'],
];

function fixFor(pod: Pod, said: string, context: Context): Fix | undefined {
  const text = NODE_REMEDIES.find(([trouble]) => trouble.test(said))?.[1];
  if (text) return { text, command: kubectl(context, ['describe', 'node', pod.body.spec?.nodeName ?? '']) };
  const remedy = REMEDIES.find(([trouble]) => trouble.test(said))?.[1];
  return remedy && editFix(remedy, pod, context);
}

interface Stop {
  reason?: string;
  message?: string;
}

/** Why the cluster stopped the pod. The kubelet may drop the reason from the status, and then only the condition has it. */
function stopOf(pod: Pod): Stop {
  const disruption = disruptionOf(pod);
  const { reason = disruption?.reason, message = disruption?.message } = pod.body.status ?? {};
  return { reason: message?.startsWith('The node was low on resource') ? 'Evicted' : reason, message };
}

export function endedByShutdown(pod: Pod): boolean {
  return NODE_SHUTDOWN.test(stopOf(pod).message ?? '');
}

function readStop(pod: Pod, { reason, message }: Stop, containers: readonly Container[], context: Context): Finding {
  const endings = containers.flatMap(({ status }) => status.state?.terminated ?? []);
  const isEvicted = reason === 'Evicted';
  const failure = `${wasStopped(pod) ? 'Was stopped by the cluster' : 'Has failed'}${reason ? ` (${reason})` : ''}`;
  return {
    state: 'failed',
    reason: isEvicted ? 'Evicted' : 'PodFailed',
    message: `${isEvicted ? 'Was evicted' : failure}${message ? `: ${message}` : ''}`,
    since: latest([lastStep(pod), ...endings.map(({ finishedAt }) => timeOf(finishedAt))]),
    fix: fixFor(pod, `${reason}: ${message}`, context),
  };
}

/** Reads a pod in the phase Failed. */
export function readFailed(pod: Pod, containers: readonly Container[], context: Context): Finding {
  const stop = stopOf(pod);
  const culprit = containers.find(({ role, status }) => role !== 'sidecar' && status.state?.terminated?.exitCode);
  const ending = culprit?.status.state?.terminated;
  if (culprit && ending && stop.reason === undefined) return readFinalExit(pod, culprit, ending, context);
  return readStop(pod, stop, containers, context);
}

/** Reads a pod in the phase Succeeded. */
export function readSucceeded(pod: Pod, containers: readonly Container[], context: Context): Finding {
  const since = lastStep(pod);
  const done: Finding = { state: 'working', reason: 'Completed', message: 'Has finished successfully', since };
  if (!wasStopped(pod)) return done;
  const stop = stopOf(pod);
  // A Job takes the exit code as the task's own word, and does not run it again.
  if (isTask(pod, context))
    return { ...done, notes: stop.message ? [`It exited with 0 when it was stopped: ${stop.message}`] : undefined };
  // An eviction for the pod's own storage limit leaves only an event: https://github.com/kubernetes/kubernetes/issues/141483
  const eviction = stop.reason === undefined ? withReason(context.events(), 'Evicted').at(-1) : undefined;
  return readStop(pod, eviction ?? stop, containers, context);
}

import type { Pod } from '../../../graph/kinds/pods.ts';
import { latest, timeOf } from '../../../model/time.ts';
import type { Finding, Fix } from '../../finding.ts';
import { editFix, kubectl } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { type Container, disruptionOf, lastStep } from './containers.ts';
import { readFinalExit } from './exits.ts';

/**
 * By the kubelet's `reason: message`:
 * https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/kubelet/eviction/helpers.go
 * https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/kubelet/kubelet.go
 */
const REMEDIES: [trouble: RegExp, remedy: string][] = [
  [/^Evicted: .{0,400}?exceed.{0,400}? limit/, 'Write less to the node, or raise that storage limit,'],
  [/^Evicted:/, 'Request as much as the pod uses'],
  [/^DeadlineExceeded:/, 'Make the work faster, or raise activeDeadlineSeconds,'],
  [/^OutOf|Pod was rejected/, 'Ask only for what its node allows, or let it run on another,'],
];

function fixFor(pod: Pod, said: string, context: Context): Fix | undefined {
  if (said.includes('The node had condition'))
    return {
      text: 'Free memory or disk space on its node',
      command: kubectl(context, ['describe', 'node', pod.body.spec?.nodeName ?? '']),
    };
  const remedy = REMEDIES.find(([trouble]) => trouble.test(said))?.[1];
  return remedy && editFix(remedy, pod, context);
}

/** Reads a pod in the phase Failed. */
export function readFailed(pod: Pod, containers: readonly Container[], context: Context): Finding {
  const disruption = disruptionOf(pod);
  const { reason = disruption?.reason, message = disruption?.message } = pod.body.status ?? {};
  const endings = containers.flatMap(({ status }) => status.state?.terminated ?? []);
  const culprit = containers.find(({ role, status }) => role !== 'sidecar' && status.state?.terminated?.exitCode);
  const ending = culprit?.status.state?.terminated;
  if (culprit && ending && reason === undefined) return readFinalExit(pod, culprit, ending, context);
  const isEvicted = reason === 'Evicted';
  const failure = reason ? `Has failed (${reason})` : 'Has failed';
  return {
    state: 'failed',
    reason: isEvicted ? 'Evicted' : 'PodFailed',
    message: `${isEvicted ? 'Was evicted' : failure}${message ? `: ${message}` : ''}`,
    since: latest([lastStep(pod), ...endings.map(({ finishedAt }) => timeOf(finishedAt))]),
    fix: fixFor(pod, `${reason}: ${message}`, context),
  };
}

import { type ClusterNode, NODE } from '../../../graph/kinds/cluster.ts';
import { MINUTE } from '../../../model/time.ts';
import { type Condition, conditionOf, conditionsOf, describeCondition } from '../../conditions.ts';
import type { Finding } from '../../finding.ts';
import { kubectlOn } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';

const TROUBLE = /^(Memory|Disk|PID)Pressure$|^NetworkUnavailable$|^KernelDeadlock$|^ReadonlyFilesystem$/;

/** By the message of `Ready=False`: https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/kubelet/runtime.go */
const NOT_READY: { pattern: RegExp; diagnosis: Finding['diagnosis']; message: string; fix: string }[] = [
  {
    pattern: /container runtime (is down|not ready)|PLEG is not healthy/,
    diagnosis: 'ContainerRuntimeDown',
    message: 'Its container runtime is down or does not answer',
    fix: 'Restart the container runtime (containerd or CRI-O) on the machine, and read its log',
  },
  {
    pattern: /network not ready/,
    diagnosis: 'NetworkPluginDown',
    message: 'Its network plugin is not ready',
    fix: "Check the network plugin's pod on this node",
  },
];

/** The node controller writes Unknown when the kubelet has been silent for too long. */
function readSilent(node: ClusterNode, ready: Condition, context: Context): Finding {
  return {
    state: 'struggling',
    reason: 'NodeNotReady',
    diagnosis: 'KubeletDown',
    message: 'Its kubelet has stopped reporting',
    since: ready.since,
    evidence: [describeCondition(ready)],
    fix: [
      { text: 'Check that the machine is on and reaches the API server, and restart the kubelet on it' },
      {
        text: 'If it will not come back, remove it (warning: its pods are then started elsewhere, so be sure that they have stopped)',
        command: kubectlOn(context, 'delete', node),
        destructive: true,
      },
    ],
  };
}

function read(node: ClusterNode, context: Context): Finding {
  const ready = conditionOf(node.body, 'Ready');
  const describe = kubectlOn(context, 'describe', node);
  if (ready && ready.holds === undefined) return readSilent(node, ready, context);
  if (!ready?.holds) {
    const isJoining = (ready?.since ?? 0) < (createdAt(node) ?? 0) + MINUTE;
    const known = NOT_READY.find(({ pattern }) => pattern.test(ready?.message ?? ''));
    return {
      state: isJoining ? 'slow' : 'struggling',
      reason: 'NodeNotReady',
      // Every node starts without its network.
      diagnosis: isJoining ? undefined : known?.diagnosis,
      message: isJoining ? 'Is not ready yet' : (known?.message ?? 'Is not ready'),
      since: ready?.since,
      evidence: ready ? [describeCondition(ready)] : [],
      fix: { text: known?.fix ?? 'Check its kubelet, container runtime and network plugin', command: describe },
    };
  }
  const trouble = conditionsOf(node.body).find(({ type, holds }) => holds && TROUBLE.test(type));
  if (trouble) {
    return {
      state: 'struggling',
      reason: 'NodePressure',
      message: `Reports ${trouble.type}`,
      since: trouble.since,
      evidence: [describeCondition(trouble)],
      fix: { text: 'Free or repair what it lacks, or move pods off it', command: describe },
    };
  }
  if (node.body.spec?.unschedulable) return { state: 'suspended', reason: 'Paused', message: 'Is ready, but cordoned' };
  return { state: 'working', reason: 'Ready', message: 'Is ready', since: ready.since };
}

export const nodeRule: Rule<ClusterNode['body']> = { name: 'node', kinds: [NODE], read };

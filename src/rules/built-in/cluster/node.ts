import type { BodyOf } from '../../../graph/kind.ts';
import { NODE } from '../../../graph/kinds/cluster.ts';
import type { Resource } from '../../../model/resource.ts';
import { MINUTE } from '../../../model/time.ts';
import { conditionOf, conditionsOf, describeCondition } from '../../conditions.ts';
import type { Finding } from '../../finding.ts';
import { kubectlOn } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';

const TROUBLE = /^(Memory|Disk|PID)Pressure$|^NetworkUnavailable$|^KernelDeadlock$|^ReadonlyFilesystem$/;

function read(node: Resource<BodyOf<typeof NODE>>, context: Context): Finding {
  const ready = conditionOf(node.body, 'Ready');
  const describe = kubectlOn(context, 'describe', node);
  if (!ready?.holds) {
    const isSilent = ready !== undefined && ready.holds === undefined;
    const isJoining = !isSilent && (ready?.since ?? 0) < (createdAt(node) ?? 0) + MINUTE;
    return {
      state: isJoining ? 'slow' : 'struggling',
      reason: 'NodeNotReady',
      message: isSilent ? 'Its kubelet has stopped reporting' : `Is not ready${isJoining ? ' yet' : ''}`,
      since: ready?.since,
      evidence: ready ? [describeCondition(ready)] : [],
      fix: isSilent
        ? {
            text: 'Bring the machine back. If it will not come back, remove it (warning: its pods are then started elsewhere, so be sure that they have stopped)',
            command: kubectlOn(context, 'delete', node),
            destructive: true,
          }
        : { text: 'Check its kubelet, container runtime and network plugin', command: describe },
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

export const nodeRule: Rule<BodyOf<typeof NODE>> = { name: 'node', kinds: [NODE], read };

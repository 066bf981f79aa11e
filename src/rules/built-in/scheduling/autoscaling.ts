/** What a node autoscaler says of a pod, and whether a node is on its way without one. */

import type { KubeEvent } from '../../../graph/event.ts';
import { kindOf } from '../../../graph/kind.ts';
import type { ClusterNode } from '../../../graph/kinds/cluster.ts';
import { MINUTE } from '../../../model/time.ts';
import { conditionOf } from '../../conditions.ts';
import { withReason } from '../../events.ts';
import { type Link, linksTo } from '../../finding.ts';
import type { Context } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';

const NODE_CLAIM = kindOf('karpenter.sh/v1', 'NodeClaim');

/** How long a new node may take to become ready, lose its start-up taints and announce its devices. */
const NODE_ARRIVAL = 10 * MINUTE;
const START_UP_TAINT = /not-ready|uninitialized|unregistered|startup/;

export type Scaling =
  | { outcome: 'adding' | 'declined'; event: KubeEvent; links?: Link[] }
  | { outcome: 'failed' | 'at-limit'; event: KubeEvent; why: string };

/**
 * Cluster Autoscaler: https://github.com/kubernetes/autoscaler/blob/f7bb0c3623/cluster-autoscaler/processors/status/eventing_scale_up_processor.go
 * and https://github.com/kubernetes/autoscaler/blob/f7bb0c3623/cluster-autoscaler/core/scaleup/orchestrator/skippedreasons.go
 * `FailedScaleUp` is GKE's own.
 * Karpenter: https://github.com/kubernetes-sigs/karpenter/blob/2266468104/pkg/controllers/provisioning/scheduling/events.go
 */
export function readScaling(context: Context): Scaling | undefined {
  const isKarpenters = ({ reason, message }: KubeEvent): boolean =>
    reason === 'FailedScheduling' && message.startsWith('Failed to schedule pod');
  const answers = ['Nominated', 'TriggeredScaleUp', 'NotTriggerScaleUp', 'FailedScaleUp'];
  const events = context.events().filter((event) => answers.includes(event.reason) || isKarpenters(event));
  const event = events.at(-1);
  if (!event) return undefined;
  if (event.reason === 'Nominated' || event.reason === 'TriggeredScaleUp') {
    const name = /nodeclaim\/([\w.-]+)/.exec(event.message)?.[1];
    const nodeClaim = name === undefined ? undefined : context.get(NODE_CLAIM, name);
    return { outcome: 'adding', event, links: linksTo(nodeClaim ? [nodeClaim] : [], 'explains') };
  }
  // After a failure the autoscaler backs off, and then says only that it does nothing.
  const failure = withReason(events, 'FailedScaleUp').at(-1);
  if (failure) {
    const why =
      failure.message
        .split('failed: ')
        .at(-1)
        ?.replace(/\.? Pod is at risk.*/s, '') ?? '';
    return { outcome: 'failed', event: failure, why };
  }
  if (/in backoff after failed scale-up/.test(event.message))
    return { outcome: 'failed', event, why: 'its last scale-up failed' };
  const limit = /max node group size reached|max cluster [\w ,]+ limit reached|exceed limits for nodepool/.exec(
    event.message,
  );
  return limit ? { outcome: 'at-limit', event, why: limit[0] } : { outcome: 'declined', event };
}

export function isStartingUp({ body }: ClusterNode): boolean {
  const taints = body.spec?.taints ?? [];
  return !conditionOf(body, 'Ready')?.holds || taints.some(({ key = '' }) => START_UP_TAINT.test(key));
}

/** An old node that is not ready has failed, and is not on its way. */
export function isArriving(starting: ClusterNode | undefined, context: Context): boolean {
  return starting !== undefined && !context.hasPassed((createdAt(starting) ?? 0) + NODE_ARRIVAL);
}

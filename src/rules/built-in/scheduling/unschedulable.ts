/** A pod that the scheduler has found no node for. */

import { fitKey, fitOnNodes, type NodeFit } from '../../../fit/nodes.ts';
import { EVENT } from '../../../graph/event.ts';
import { type ClusterNode, NODE } from '../../../graph/kinds/cluster.ts';
import { type Pod, unscheduledSpec } from '../../../graph/kinds/pods.ts';
import { maxBy } from '../../../model/order.ts';
import { latest, MINUTE } from '../../../model/time.ts';
import { describeEvent } from '../../events.ts';
import type { Finding } from '../../finding.ts';
import { editFix, kubectl } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';
import { lastStep } from '../pod/containers.ts';
import { isArriving, isStartingUp, readScaling, type Scaling } from './autoscaling.ts';
import type { Explanation } from './explanation.ts';
import { describeClosed, explainObstacle } from './node-obstacles.ts';
import { explainObjections, objectionsIn } from './objections.ts';

interface Cluster {
  nodes: ClusterNode[];
  /** The newest node that is not ready for pods. */
  starting: ClusterNode | undefined;
  lastJoin: number | undefined;
}

/** Undefined unless every node can be seen with its taints and size, which an older snapshot does not have. */
function readCluster(message: string, context: Context): Cluster | undefined {
  const cluster = context.memo(NODE, 'cluster', undefined, () => {
    const nodes = context.all(NODE);
    return {
      nodes,
      isDetailed: nodes.length === 0 || nodes.some(({ body }) => body.status?.allocatable),
      starting: maxBy(nodes.filter(isStartingUp), createdAt),
      lastJoin: latest(nodes.map(createdAt)),
    };
  });
  const counted = Number(/^0\/(\d+) nodes/.exec(message)?.[1]);
  return cluster.isDetailed && (context.isListed(NODE) || cluster.nodes.length === counted) ? cluster : undefined;
}

/** The replicas of a workload share one answer. */
function fitOf(pod: Pod, { nodes }: Cluster, context: Context): NodeFit {
  const spec = unscheduledSpec(pod);
  return context.memo(NODE, fitKey(spec), undefined, () => fitOnNodes(spec, nodes));
}

function explain(pod: Pod, objections: string, cluster: Cluster | undefined, context: Context): Explanation {
  const { obstacle, usable = [], closed = [] } = cluster ? fitOf(pod, cluster, context) : {};
  const explanation = obstacle
    ? explainObstacle(obstacle, { settings: context.settings, edit: (text) => editFix(text, pod, context) })
    : explainObjections({ pod, nodes: cluster?.nodes ?? [], usable }, objections, context);
  if (!explanation) {
    const command = kubectl(context, ['describe', 'nodes']);
    return { why: objections, fix: { text: 'Compare what the pod asks for with the nodes', command } };
  }
  // A scheduler's extender may count a resource that the nodes do not announce.
  const isExtended = obstacle?.kind === 'too-large' && obstacle.resource.includes('/');
  const isDoubtful = isExtended && !objections.includes(`Insufficient ${obstacle.resource}`);
  const others = closed.slice(0, 1).map((group) => `Also: ${describeClosed(group)}`);
  return {
    ...explanation,
    evidence: [...(explanation.evidence ?? []), ...others, `Scheduler: ${objections}`],
    // A node that is cordoned or down may come back and take it.
    isPermanent: explanation.isPermanent && !isDoubtful && closed.every(({ kind }) => kind === 'tainted'),
  };
}

/** The pod may be right, and the nodes that it needs cannot be had. */
function refusedScaleUp(scaling: Extract<Scaling, { why: string }>): Pick<Finding, 'diagnosis' | 'message' | 'fix'> {
  if (scaling.outcome === 'failed') {
    return {
      diagnosis: 'ScaleUpFailed',
      message: `No node fits it, and the autoscaler failed to add one: ${scaling.why}`,
      fix: /quota/i.test(scaling.why)
        ? "Raise the cloud provider's quota for the machines that it needs"
        : 'Fix what stops the node group from growing, or allow another zone or machine type',
    };
  }
  return {
    diagnosis: 'AutoscalerAtLimit',
    message: `No node fits it, and the autoscaler may add no more: ${scaling.why}`,
    fix: "Raise the autoscaler's limit for the node group",
  };
}

export function readUnschedulable(pod: Pod, message: string, context: Context): Finding {
  const cluster = readCluster(message, context);
  const { why, isPermanent, links, ...explanation } = explain(pod, objectionsIn(message), cluster, context);
  const scaling = readScaling(context);
  const since = lastStep(pod);
  const finding: Finding = {
    ...explanation,
    state: 'slow',
    reason: 'Unschedulable',
    message: `No node fits it: ${why}`,
    since,
    evidence: [...(scaling ? [describeEvent(scaling.event)] : []), ...(explanation.evidence ?? [])],
  };
  if (scaling && 'why' in scaling) return { ...finding, ...refusedScaleUp(scaling) };
  if (scaling?.outcome === 'adding') {
    return {
      ...finding,
      diagnosis: 'AwaitsScaleUp',
      message: `No node fits it yet, and one is being added: ${why}`,
      since: latest([since, scaling.event.first]),
      fix: 'Wait for the new node. If none joins, check the log of the autoscaler',
      links: scaling.links,
    };
  }
  // An autoscaler answers within a minute, so only then is an unhealthy node the last word.
  if (!isPermanent) return { ...finding, links: context.hasPassed((since ?? 0) + MINUTE) ? links : undefined };
  const seesAutoscaler = context.isListed(EVENT) || context.events().length > 0;
  if (!seesAutoscaler || isArriving(cluster?.starting, context)) return finding;
  // A node that has just joined may still get its labels and devices.
  return { ...finding, state: 'struggling', since: latest([since, cluster?.lastJoin]) };
}

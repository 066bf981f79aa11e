import { kindOf } from '../../../graph/kind.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import { PVC } from '../../../graph/kinds/storage.ts';
import { formatLabels } from '../../../model/selector.ts';
import { didYouMean, listing } from '../../../model/wording.ts';
import { conditionOf } from '../../conditions.ts';
import { describeEvent, withReason } from '../../events.ts';
import { type Finding, type Fix, type Link, linksTo } from '../../finding.ts';
import { editFix, kubectl } from '../../fixes.ts';
import { readQueued } from '../../kueue.ts';
import type { Context } from '../../rule.ts';
import { lastStep } from './containers.ts';

const NODE_CLAIM = kindOf('karpenter.sh/v1', 'NodeClaim');

const AWAITS_PVC = /persistent ?volume(?!'s node affinity|Claim with)|VolumeBinding/i;

/** The scheduler has refused the pod, and not because of a PVC. */
export function lacksNode({ body }: Pod): boolean {
  const scheduled = conditionOf(body, 'PodScheduled');
  return scheduled?.holds === false && !AWAITS_PVC.test(scheduled.message ?? '');
}

export function pvcNamesOf(pod: Pod): string[] {
  return (pod.body.spec?.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) =>
    ephemeral ? `${pod.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  );
}

function pvcLinks(pod: Pod, context: Context): Link[] {
  const pvcs = pvcNamesOf(pod).flatMap((name) => context.get(PVC, name) ?? []);
  return linksTo(pvcs, 'explains');
}

function missingPvc(pod: Pod, name: string, context: Context): Finding {
  const others = context.all(PVC).map((pvc) => pvc.name);
  return {
    state: 'blocked',
    reason: 'ClaimMissing',
    message: `PersistentVolumeClaim ${name} does not exist${didYouMean(name, others)}`,
    fix: editFix(`Create PersistentVolumeClaim ${name}, or correct claimName`, pod, context),
    links: linksTo(context.producersOf(PVC, name), 'explains'),
  };
}

/** What to do about each of the scheduler's objections. Taints come last: nearly every cluster has some tainted node. */
const REMEDIES: [objection: RegExp, remedy: string][] = [
  [
    /volume node affinity|PersistentVolume's node affinity|volume zone/,
    "Add a node where the pod's volume is, or use another volume",
  ],
  [/ReadWriteOncePod/, 'Stop the other pod that uses the PVC, or give this one a PVC of its own,'],
  [/allocate all claims|resourceclaim/i, 'Provide the devices that it claims, or correct resourceClaims,'],
  [/pod affinity/, 'Start the pods that it must be near, or relax the pod affinity'],
  [/anti-affinity/, 'Add a node, or relax the pod anti-affinity'],
  [/topology spread/, 'Add a node where one is lacking, or relax topologySpreadConstraints'],
  [/free ports/, 'Add a node, or drop the hostPort'],
  [/Too many pods|max volume count/, 'Add a node, or run fewer pods'],
  [/affinity|selector/, 'Label a node to match, or correct the node selector or affinity'],
  [/were unschedulable/, 'Uncordon or add a node, or run fewer pods'],
  [/taint/, 'Add a node without that taint, or add a toleration'],
];

function placementFix(pod: Pod, why: string, context: Context): Fix {
  const lacking = [...why.matchAll(/Insufficient ([\w./-]*\w)/g)].map(([, resource]) => resource ?? '');
  const remedy =
    lacking.length > 0
      ? `Add a node with room, or lower the request for ${listing(lacking)}`
      : REMEDIES.find(([objection]) => objection.test(why))?.[1];
  return remedy
    ? editFix(remedy, pod, context)
    : { text: 'Compare what the pod asks for with the nodes', command: kubectl(context, ['describe', 'nodes']) };
}

function demandsOf({ body: { spec } }: Pod, why: string): string[] {
  const requests = (spec?.containers ?? []).flatMap(({ name, resources }) =>
    resources?.requests && /Insufficient/.test(why)
      ? `Container ${name} requests ${formatLabels(resources.requests)}`
      : [],
  );
  const selector =
    spec?.nodeSelector && /selector/.test(why) ? [`Node selector: ${formatLabels(spec.nodeSelector)}`] : [];
  return [...selector, ...requests];
}

function unschedulable(pod: Pod, why: string, context: Context): Finding {
  const absent = /persistentvolumeclaim "([^"]+)" not found/.exec(why)?.[1];
  if (absent && !context.get(PVC, absent)) return { ...missingPvc(pod, absent, context), evidence: [why] };
  if (AWAITS_PVC.test(why)) {
    return {
      state: 'waiting',
      reason: 'ClaimUnbound',
      message: 'Cannot be scheduled until its volumes are bound',
      evidence: [why],
      fix: {
        text: 'Find out why its PVCs are not bound',
        command: kubectl(context, ['describe', 'pvc', ...pvcNamesOf(pod)], pod.namespace),
      },
      links: pvcLinks(pod, context),
    };
  }
  const scaling = withReason(context.events(), 'Nominated', 'TriggeredScaleUp', 'NotTriggerScaleUp').at(-1);
  const nodeClaim = /nodeclaim\/([\w.-]+)/.exec(scaling?.message ?? '')?.[1];
  const producer = nodeClaim === undefined ? undefined : context.get(NODE_CLAIM, nodeClaim);
  const objections = why.replace(/\.? (no new claims to deallocate, )?preemption:.*|\.$/s, '');
  const isComing = scaling !== undefined && scaling.reason !== 'NotTriggerScaleUp';
  return {
    state: 'slow',
    reason: 'Unschedulable',
    message: `No node fits it${isComing ? ' yet, and one is being added' : ''}: ${objections}`,
    evidence: [...demandsOf(pod, why), ...(scaling ? [describeEvent(scaling)] : [])],
    fix: placementFix(pod, objections, context),
    links: linksTo(producer ? [producer] : [], 'explains'),
  };
}

/** Reads a pod that has no node yet. */
export function readUnscheduled(pod: Pod, context: Context): Finding {
  const since = lastStep(pod);
  const gates = (pod.body.spec?.schedulingGates ?? []).map(({ name = '' }) => name);
  const queued = gates.includes('kueue.x-k8s.io/admission') && readQueued(pod, true, context);
  if (queued) return { since, ...queued };
  if (gates.length > 0) {
    const fix = `Check the controller that should remove ${listing(gates)}`;
    return {
      state: 'slow',
      reason: 'SchedulingGated',
      message: `Is held by scheduling gate ${listing(gates)}`,
      since,
      fix,
    };
  }
  const why =
    conditionOf(pod.body, 'PodScheduled')?.message ?? withReason(context.events(), 'FailedScheduling').at(-1)?.message;
  if (why) return { ...unschedulable(pod, why, context), since };
  const scheduler = pod.body.spec?.schedulerName ?? 'default-scheduler';
  return {
    state: 'slow',
    reason: 'Unschedulable',
    message: 'Has not been given a node yet',
    since,
    fix: `Check that the scheduler ${scheduler} is running`,
    links: pvcLinks(pod, context),
  };
}

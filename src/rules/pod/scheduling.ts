import { kindOf } from '../../graph/kind.ts';
import type { Pod } from '../../graph/kinds/pods.ts';
import { CLAIM } from '../../graph/kinds/storage.ts';
import { formatLabels } from '../../model/selector.ts';
import { didYouMean, listing } from '../../model/wording.ts';
import { conditionOf } from '../conditions.ts';
import { describeEvent, withReason } from '../events.ts';
import { type Finding, type Link, linksTo } from '../finding.ts';
import { editFix, kubectl } from '../fixes.ts';
import type { Context } from '../rule.ts';
import { lastStep } from './containers.ts';

const NODE_CLAIM = kindOf('karpenter.sh/v1', 'NodeClaim');

export function claimNamesOf(pod: Pod): string[] {
  return (pod.body.spec?.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) =>
    ephemeral ? `${pod.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  );
}

function claimLinks(pod: Pod, context: Context): Link[] {
  const claims = claimNamesOf(pod).flatMap((name) => context.get(CLAIM, name) ?? []);
  return linksTo(claims, 'explains');
}

function missingClaim(pod: Pod, name: string, context: Context): Finding {
  const others = context.all(CLAIM).map((claim) => claim.name);
  return {
    state: 'blocked',
    reason: 'ClaimMissing',
    message: `PersistentVolumeClaim ${name} does not exist${didYouMean(name, others)}`,
    fix: editFix(`Create PersistentVolumeClaim ${name}, or correct the claim's name`, pod, context),
    links: linksTo(context.producersOf(CLAIM, name), 'explains'),
  };
}

function placementFix(pod: Pod, why: string, context: Context): string {
  const lacking = [...why.matchAll(/Insufficient ([\w./-]*\w)/g)].map(([, resource]) => resource ?? '');
  if (lacking.length > 0)
    return editFix(`Add a node with room, or lower the request for ${listing(lacking)}`, pod, context);
  if (/node affinity|selector/.test(why))
    return editFix('Label a node to match, or correct the node selector or affinity', pod, context);
  if (/taint/.test(why)) return editFix('Add a node without that taint, or add a toleration', pod, context);
  return `Compare what the pod asks for with the nodes: ${kubectl(context, ['describe', 'nodes'])}`;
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
  if (absent && !context.get(CLAIM, absent)) return { ...missingClaim(pod, absent, context), evidence: [why] };
  if (/PersistentVolumeClaim|persistent ?volume|VolumeBinding/i.test(why)) {
    return {
      state: 'waiting',
      reason: 'ClaimUnbound',
      message: 'Cannot be scheduled until its volumes are bound',
      evidence: [why],
      fix: `Find out why its claims are not bound: ${kubectl(context, ['describe', 'pvc', ...claimNamesOf(pod)], pod.namespace)}`,
      links: claimLinks(pod, context),
    };
  }
  const scaling = withReason(context.events(), 'Nominated', 'TriggeredScaleUp', 'NotTriggerScaleUp').at(-1);
  const nodeClaim = /nodeclaim\/([\w.-]+)/.exec(scaling?.message ?? '')?.[1];
  const producer = nodeClaim === undefined ? undefined : context.get(NODE_CLAIM, nodeClaim);
  const isComing = scaling !== undefined && scaling.reason !== 'NotTriggerScaleUp';
  return {
    state: 'slow',
    reason: 'Unschedulable',
    message: `No node fits it${isComing ? ' yet, and one is being added' : ''}: ${why.replace(/\.? (no new claims to deallocate, )?preemption:.*|\.$/s, '')}`,
    evidence: [...demandsOf(pod, why), ...(scaling ? [describeEvent(scaling)] : [])],
    fix: placementFix(pod, why, context),
    links: linksTo(producer ? [producer] : [], 'explains'),
  };
}

/** Reads a pod that has no node yet. */
export function readUnscheduled(pod: Pod, context: Context): Finding {
  const since = lastStep(pod);
  const gates = (pod.body.spec?.schedulingGates ?? []).map(({ name = '' }) => name);
  if (gates.length > 0) {
    const fix = `Check the controller that should lift ${listing(gates)}`;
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
    links: claimLinks(pod, context),
  };
}

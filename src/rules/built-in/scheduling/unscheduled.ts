/** A pod that has no node yet. */

import { quotaUses } from '../../../fit/quota.ts';
import { kindOf } from '../../../graph/kind.ts';
import { RESOURCE_QUOTA } from '../../../graph/kinds/configuration.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import { PVC } from '../../../graph/kinds/storage.ts';
import { formatQuantity } from '../../../model/quantity.ts';
import { formatTime, MINUTE, SECOND } from '../../../model/time.ts';
import { didYouMean, listing } from '../../../model/wording.ts';
import { conditionOf } from '../../conditions.ts';
import { withReason } from '../../events.ts';
import { type Finding, type Link, linksTo } from '../../finding.ts';
import { editFix, kubectl } from '../../fixes.ts';
import { readQueued } from '../../kueue.ts';
import { nameHint } from '../../look-ups.ts';
import type { Context } from '../../rule.ts';
import { editedAt } from '../../timestamps.ts';
import { lastStep } from '../pod/containers.ts';
import { pvcNamesOf } from '../pod/volumes.ts';
import { readUnschedulable } from './unschedulable.ts';

const LEASE = kindOf('coordination.k8s.io/v1', 'Lease');
const DEFAULT_SCHEDULER = 'default-scheduler';
/** A working scheduler answers within a second, and a new leader takes over within 15. */
const SCHEDULER_SILENCE = 20 * SECOND;

/** https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/scheduler/framework/plugins/volumebinding/volume_binding.go */
const AWAITS_PVC = /persistent ?volume(?!'s node affinity|Claim with)|VolumeBinding|non-existent pv/i;

/** The scheduler has refused the pod, and not because of a PVC. */
export function lacksNode({ body }: Pod): boolean {
  const scheduled = conditionOf(body, 'PodScheduled');
  return scheduled?.holds === false && !AWAITS_PVC.test(scheduled.message ?? '');
}

function pvcLinks(pod: Pod, context: Context): Link[] {
  const pvcs = pvcNamesOf(pod).flatMap((name) => context.get(PVC, name) ?? []);
  return linksTo(pvcs, 'explains');
}

/** A PVC that a quota refused leaves no trace, so a quota that limits storage is the only hint. */
function withStorageQuota(finding: Finding, name: string, context: Context): Finding {
  const limits = context
    .all(RESOURCE_QUOTA)
    .flatMap((quota) => quotaUses(quota.body).map((use) => ({ quota, ...use })));
  const full = limits.find(({ resource, used, hard }) => resource.endsWith('persistentvolumeclaims') && used >= hard);
  const limit = full ?? limits.find(({ resource }) => resource === 'requests.storage');
  if (!limit) return finding;
  const { quota, resource, used, hard } = limit;
  const admits = used >= hard ? 'no more' : `only ${formatQuantity(resource, hard - used)} more`;
  const raise = used >= hard ? 'Raise' : 'If the PVC is larger, raise';
  return {
    ...finding,
    diagnosis: 'PvcMissingUnderQuota',
    message: `${finding.message}; ResourceQuota ${quota.name} admits ${admits} ${resource}, and may have refused it`,
    fix: [editFix(`${raise} ${resource}`, quota, context), { text: `Create PersistentVolumeClaim ${name}` }],
  };
}

function missingPvc(pod: Pod, name: string, context: Context): Finding {
  const hint = nameHint(PVC, name, context);
  const producers = context.producersOf(PVC, name);
  const finding: Finding = {
    state: 'blocked',
    reason: 'ClaimMissing',
    message: `PersistentVolumeClaim ${name} does not exist${hint}`,
    fix: editFix(`Create PersistentVolumeClaim ${name}, or correct claimName`, pod, context),
    links: linksTo(producers, 'explains'),
  };
  return hint || producers.length > 0 ? finding : withStorageQuota(finding, name, context);
}

function readRefused(pod: Pod, why: string, context: Context): Finding {
  const absent = /persistentvolumeclaim "([^"]+)" not found/.exec(why)?.[1];
  if (absent && !context.get(PVC, absent)) return { ...missingPvc(pod, absent, context), evidence: [why] };
  if (!AWAITS_PVC.test(why)) return readUnschedulable(pod, why, context);
  const isLost = /non-existent (pv|persistentvolume)/.test(why);
  return {
    state: 'waiting',
    reason: 'ClaimUnbound',
    message: isLost
      ? 'Cannot be scheduled, as its PVC is bound to a PersistentVolume that does not exist'
      : 'Cannot be scheduled until its volumes are bound',
    evidence: [why],
    fix: {
      text: isLost ? 'Create that PersistentVolume again, or use a new PVC' : 'Find out why its PVCs are not bound',
      command: kubectl(context, ['describe', 'pvc', ...pvcNamesOf(pod)], pod.namespace),
    },
    links: pvcLinks(pod, context),
  };
}

/** A scheduler answers every pod, with a node or with a reason. This one has had neither. */
function readUnanswered(pod: Pod, context: Context): Finding {
  const scheduler = pod.body.spec?.schedulerName ?? DEFAULT_SCHEDULER;
  const finding: Finding = {
    state: 'slow',
    reason: 'Unschedulable',
    message: 'Has not been given a node yet',
    fix: `Check that the scheduler ${scheduler} is running`,
    links: pvcLinks(pod, context),
  };
  if (!context.hasPassed((lastStep(pod) ?? Infinity) + SCHEDULER_SILENCE)) return finding;
  if (scheduler !== DEFAULT_SCHEDULER) {
    return {
      ...finding,
      diagnosis: 'SchedulerSilent',
      message: `Its scheduler ${scheduler} has not looked at it${didYouMean(scheduler, [DEFAULT_SCHEDULER])}`,
      fix: editFix(`Start the scheduler ${scheduler}, or correct schedulerName`, pod, context),
    };
  }
  const lease = context.get(LEASE, 'kube-scheduler', 'kube-system');
  const renewed = lease?.metadata.managedFields?.length ? editedAt(lease) : undefined;
  const isDown = renewed !== undefined && context.hasPassed(renewed + MINUTE);
  const pods = kubectl(context, ['get', 'pods', '-l', 'component=kube-scheduler'], 'kube-system');
  return {
    ...finding,
    state: isDown ? 'struggling' : 'slow',
    diagnosis: 'SchedulerSilent',
    message: `The scheduler ${isDown ? 'is' : 'seems to be'} down: it has given the pod neither a node nor a reason`,
    evidence: isDown ? [`Its Lease kube-system/kube-scheduler was last renewed at ${formatTime(renewed)}`] : [],
    fix: { text: 'Bring kube-scheduler back on the control plane', command: pods },
  };
}

export function readUnscheduled(pod: Pod, context: Context): Finding {
  const since = lastStep(pod);
  const names = (pod.body.spec?.schedulingGates ?? []).map(({ name = '' }) => name);
  const queued = names.includes('kueue.x-k8s.io/admission') && readQueued(pod, true, context);
  if (queued) return { since, ...queued };
  const gates = listing(names);
  if (gates) {
    const fix = `Check the controller that should remove ${gates}`;
    return { state: 'slow', reason: 'SchedulingGated', message: `Is held by scheduling gate ${gates}`, since, fix };
  }
  const why =
    conditionOf(pod.body, 'PodScheduled')?.message ?? withReason(context.events(), 'FailedScheduling').at(-1)?.message;
  return { since, ...(why ? readRefused(pod, why, context) : readUnanswered(pod, context)) };
}

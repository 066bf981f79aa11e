import { PERSISTENT_VOLUME, PVC, type Pvc, VOLUME_ATTRIBUTES_CLASS } from '../../../graph/kinds/storage.ts';
import { parseQuantity } from '../../../model/quantity.ts';
import { type Condition, conditionsOf, describeCondition } from '../../conditions.ts';
import { readDeletion } from '../../deletion.ts';
import { describeEvent, withReason } from '../../events.ts';
import type { Finding } from '../../finding.ts';
import { kubectlOn } from '../../fixes.ts';
import { nameHint } from '../../look-ups.ts';
import type { Context, Rule } from '../../rule.ts';
import { editedAt } from '../../timestamps.ts';
import { readPending, usersOf } from './pending-pvc.ts';

/**
 * After a change of class is taken back, the status keeps its outcome for ever:
 * https://github.com/kubernetes-csi/external-resizer/blob/beef24d8/pkg/modifycontroller/modify_volume.go
 */
function isTakenBack({ body: { derived, status } }: Pvc): boolean {
  if (derived?.attributesClass || status?.conditions?.some(({ type }) => type === 'ModifyingVolume')) return false;
  return /^(Pending|Infeasible)$/.test(status?.modifyVolumeStatus?.status ?? '');
}

function isLiveError(pvc: Pvc, { type, reason = '' }: Condition): boolean {
  if (type !== 'ModifyVolumeError') return type.endsWith('Error');
  // A driver answers so while it is still at work.
  return !isTakenBack(pvc) && !/^(DeadlineExceeded|Aborted)$/.test(reason);
}

/** Where no driver handles a larger request, no condition is ever set. */
function readChange(pvc: Pvc, conditions: readonly Condition[], context: Context): Finding | undefined {
  const wanted = pvc.body.spec?.resources?.requests?.storage;
  const given = pvc.body.status?.capacity?.storage;
  // A volume that was made and bound by hand may state any size.
  const isProvisioned = Object.keys(pvc.metadata.annotations ?? {}).some((key) => key.endsWith('/storage-provisioner'));
  const isShort = isProvisioned && (parseQuantity(wanted) ?? 0) > (parseQuantity(given) ?? Infinity);
  const change = conditions.find(({ type }) => type === 'Resizing' || type === 'ModifyingVolume');
  if (!change && !isShort) return undefined;
  return {
    state: 'slow',
    reason: 'Resizing',
    message: isShort ? `Its volume has not yet grown from ${given} to ${wanted}` : 'Its volume is being changed',
    since: change?.since,
    evidence: context.events().slice(-1).map(describeEvent),
    fix: {
      text: "Check that its storage driver can change volumes, and that the driver's resizer is running",
      command: kubectlOn(context, 'describe', pvc),
    },
  };
}

/**
 * While its class is absent, the change stays Pending and sets no condition:
 * https://github.com/kubernetes-csi/external-resizer/blob/beef24d8/pkg/modifycontroller/modify_status.go
 */
function readAttributesClass(pvc: Pvc, context: Context): Finding | undefined {
  const { status, targetVolumeAttributesClassName: name } = pvc.body.status?.modifyVolumeStatus ?? {};
  if (status !== 'Pending' || !name || isTakenBack(pvc)) return undefined;
  const isAbsent = !context.get(VOLUME_ATTRIBUTES_CLASS, name) && context.isListed(VOLUME_ATTRIBUTES_CLASS);
  return {
    state: isAbsent ? 'blocked' : 'slow',
    reason: isAbsent ? 'ResizeFailed' : 'Resizing',
    diagnosis: isAbsent ? 'AttributesClassMissing' : undefined,
    message: isAbsent
      ? `VolumeAttributesClass ${name} does not exist${nameHint(VOLUME_ATTRIBUTES_CLASS, name, context)}`
      : `Waits to be moved to VolumeAttributesClass ${name}`,
    since: editedAt(pvc),
    fix: {
      text: `Create VolumeAttributesClass ${name} if it is absent, or correct volumeAttributesClassName`,
      command: kubectlOn(context, 'edit', pvc),
    },
  };
}

/** https://github.com/kubernetes-csi/external-resizer/blob/beef24d8/pkg/controller/resize_status.go */
function readRefusedChange(pvc: Pvc, conditions: readonly Condition[], context: Context): Finding | undefined {
  const { allocatedResourceStatuses, modifyVolumeStatus, capacity } = pvc.body.status ?? {};
  const error = conditions.find((condition) => isLiveError(pvc, condition));
  // Before 1.31 these ended in Failed.
  const isSizeRefused = /(Infeasible|Failed)$/.test(allocatedResourceStatuses?.storage ?? '');
  const isFinal = isSizeRefused || (modifyVolumeStatus?.status === 'Infeasible' && !isTakenBack(pvc));
  if (!error && !isFinal) return undefined;
  const change = isSizeRefused
    ? `grow from ${capacity?.storage} to ${pvc.body.spec?.resources?.requests?.storage}`
    : 'be changed as asked';
  const warnings = withReason(context.events(), 'VolumeResizeFailed', 'VolumeModifyFailed').slice(-1);
  return {
    state: isFinal ? 'blocked' : 'struggling',
    reason: 'ResizeFailed',
    diagnosis: isFinal ? 'ResizeInfeasible' : undefined,
    message: `Its volume cannot ${change}`,
    since: error?.since ?? editedAt(pvc),
    evidence: error ? [describeCondition(error)] : warnings.map(describeEvent),
    // A bound PVC is edited in place. To create it again would delete its data.
    fix: { text: 'Ask for a size and class that the storage can give', command: kubectlOn(context, 'edit', pvc) },
  };
}

function readBound(pvc: Pvc, context: Context): Finding {
  const conditions = conditionsOf(pvc.body).filter(({ holds }) => holds);
  const refusal = readRefusedChange(pvc, conditions, context) ?? readAttributesClass(pvc, context);
  if (refusal) return refusal;
  const awaitsMount = conditions.some(({ type }) => type === 'FileSystemResizePending');
  const change = awaitsMount ? undefined : readChange(pvc, conditions, context);
  if (change) return change;
  const notes = awaitsMount ? ['Its file system grows when a pod next mounts it'] : undefined;
  return { state: 'working', reason: 'Ready', message: 'Is bound', notes };
}

function readDeleted(pvc: Pvc, context: Context): Finding {
  const finding = readDeletion(pvc, context);
  const [user] = usersOf(pvc, context);
  if (!user) return finding;
  const text = 'Delete the pod that uses it (warning: the PVC is then deleted, and its data may be too)';
  const command = kubectlOn(context, 'delete', user);
  return { ...finding, evidence: [`Pod ${user.name} still uses it`], fix: { text, command, destructive: true } };
}

/** https://github.com/kubernetes/kubernetes/blob/003e86297d/pkg/controller/volume/persistentvolume/pv_controller.go */
function explainLost(pvc: Pvc, context: Context): Pick<Finding, 'message' | 'fix'> {
  const name = pvc.body.spec?.volumeName;
  if (!name) {
    return {
      message: 'Is marked as bound, but names no volume',
      fix: 'Set its volumeName, or if it is a copy of another PVC, remove the annotation pv.kubernetes.io/bind-completed',
    };
  }
  const volume = context.get(PERSISTENT_VOLUME, name);
  if (volume ?? withReason(context.events(), 'ClaimMisbound', 'ClaimLost').at(-1)?.reason === 'ClaimMisbound') {
    return {
      message: `Its PersistentVolume ${name} belongs to another PVC, or to an earlier one of this name`,
      fix: `If no other PVC uses PersistentVolume ${name}, point its claimRef at this PVC, with this PVC's uid`,
    };
  }
  return {
    message: `Its PersistentVolume ${name} is gone`,
    fix: `Create PersistentVolume ${name} again for the same storage, or restore the data into a new PVC`,
  };
}

function read(pvc: Pvc, context: Context): Finding {
  if (pvc.metadata.deletionTimestamp) return readDeleted(pvc, context);
  const phase = pvc.body.status?.phase ?? 'Pending';
  if (phase === 'Bound') return readBound(pvc, context);
  if (phase === 'Pending') return readPending(pvc, context);
  if (phase !== 'Lost') return { state: 'unknown', reason: 'StatusUnclear', message: `Its phase is ${phase}` };
  return { state: 'failed', reason: 'VolumeLost', ...explainLost(pvc, context) };
}

export const pvcRule: Rule<Pvc['body']> = { name: 'claim', kinds: [PVC], read, readsDeletion: true };

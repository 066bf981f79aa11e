import { PVC } from '../../../graph/kinds/storage.ts';
import { parseQuantity } from '../../../model/quantity.ts';
import { type Condition, conditionsOf, describeCondition } from '../../conditions.ts';
import { readDeletion } from '../../deletion.ts';
import { describeEvent } from '../../events.ts';
import type { Finding } from '../../finding.ts';
import { editFix, kubectlOn } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';
import { type Pvc, readPending, usersOf } from './pending-pvc.ts';

/** Where no driver handles a larger request, no condition is ever set. */
function readChange(pvc: Pvc, conditions: readonly Condition[], context: Context): Finding | undefined {
  const [wanted, given] = [pvc.body.spec?.resources?.requests?.storage, pvc.body.status?.capacity?.storage];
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

function readBound(pvc: Pvc, context: Context): Finding {
  const conditions = conditionsOf(pvc.body).filter(({ holds }) => holds);
  const error = conditions.find(({ type }) => type.endsWith('Error'));
  if (error) {
    const fix = editFix('Ask for a size and class that the storage can give', pvc, context);
    const evidence = [describeCondition(error)];
    return {
      state: 'struggling',
      reason: 'ResizeFailed',
      message: 'Its volume cannot be changed as asked',
      since: error.since,
      evidence,
      fix,
    };
  }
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

function read(pvc: Pvc, context: Context): Finding {
  if (pvc.metadata.deletionTimestamp) return readDeleted(pvc, context);
  const phase = pvc.body.status?.phase ?? 'Pending';
  if (phase === 'Bound') return readBound(pvc, context);
  if (phase === 'Pending') return readPending(pvc, context);
  if (phase !== 'Lost') return { state: 'unknown', reason: 'StatusUnclear', message: `Its phase is ${phase}` };
  const volume = pvc.body.spec?.volumeName;
  const fix = `Create PersistentVolume ${volume} again for the same storage, or restore the data into a new PVC`;
  return { state: 'failed', reason: 'VolumeLost', message: `Its PersistentVolume ${volume} is gone`, fix };
}

export const pvcRule: Rule<Pvc['body']> = { name: 'claim', kinds: [PVC], read, readsDeletion: true };

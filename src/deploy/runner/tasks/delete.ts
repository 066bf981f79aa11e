import { labelOf, type Ref } from '../../../model/ref.ts';
import { isCustom } from '../../../objects/api-groups.ts';
import type { DeleteTask } from '../../../plan/plan.ts';
import { findProtection, whyKept } from '../../prune/protection.ts';
import { findLive, remove } from '../../prune/remove.ts';
import { allEnded } from '../../session.ts';
import { describeOwner, isMarkedAs, otherOwnerOf } from '../../write/ownership.ts';
import type { TaskResult, TaskRun } from '../run-context.ts';

async function deleteOne(run: TaskRun, ref: Ref): Promise<void> {
  const found = await findLive(run, ref);
  if (found) {
    const owner = otherOwnerOf(found.live, run.release);
    // A package may delete what it did not write, but not a Secret or ConfigMap with someone else's keys.
    const unwritten = isMarkedAs(found.live, run.release) ? {} : { predates: true, adopted: true };
    const protection = await findProtection(run, found.live, { ...run.journal.find(ref), ...unwritten });
    const why = owner ? `it belongs to ${describeOwner(owner)}` : protection && whyKept(protection);
    if (why) return run.emit({ type: 'warning', message: `Kept ${labelOf(ref)}: ${why}` });
    // The garbage collector learns of a new kind only every half minute, and a foreground deletion waits for it.
    await remove(run, found, isCustom(ref) ? 'Background' : 'Foreground');
    run.emit({ type: 'object', step: run.step, ref, action: 'deleted' });
  }
  // What the plan goes on to make afresh, as it does a Job that is to run again, stays in the record.
  const owned = run.journal.find(ref);
  const stepsAhead = (owned?.step ?? -1) - (run.stepIndex ?? Infinity);
  if (owned && (stepsAhead > 0 || (stepsAhead === 0 && owned.expected))) delete owned.uid;
  else run.journal.forget(ref);
}

export async function runDelete(run: TaskRun, task: DeleteTask): Promise<TaskResult> {
  if (run.isRepair) return {};
  run.inspections.clear();
  await allEnded(task.objects.map((ref) => deleteOne(run, ref)));
  return {};
}

import type { ApiObject } from '../../../kube/api-object.ts';
import { isKind } from '../../../objects/core-types.ts';
import type { ApplyTask, PlannedObject } from '../../../plan/plan.ts';
import { refOfManifest, timeToLiveOf, withoutTimeToLive } from '../../../plan/plan-contents.ts';
import { findLive } from '../../prune/remove.ts';
import { allEnded } from '../../session.ts';
import { replaceStuckPods } from '../../write/stuck-pods.ts';
import { writeObject } from '../../write/write-object.ts';
import type { TaskResult, TaskRun } from '../run-context.ts';

function runsOfOneKind(objects: readonly PlannedObject[]): PlannedObject[][] {
  const runs: PlannedObject[][] = [];
  for (const object of objects) {
    const last = runs.at(-1);
    if (last?.[0]?.manifest.kind === object.manifest.kind) last.push(object);
    else runs.push([object]);
  }
  return runs;
}

/** A Job that deletes itself on ending could be gone before the gate saw it end, so it is told to only afterwards. */
async function writeExpiringJob(run: TaskRun, job: PlannedObject): Promise<(() => Promise<void>) | undefined> {
  const { tasks } = run.journal.record;
  const ref = refOfManifest(job.manifest);
  const key = `${run.key}/${ref.namespace}/${ref.name}`;
  // Its step may go on long after it has ended and gone, and be cut short.
  if (run.isRepair || (tasks[key]?.state === 'done' && !(await findLive(run, ref)))) return undefined;
  const live = await writeObject(run, { ...job, manifest: withoutTimeToLive(job.manifest) });
  run.inspections.delete(job);
  return async () => {
    await run.awaitHealth([live]);
    tasks[key] = { state: 'done', attempt: 0 };
    await run.journal.save();
    await writeObject({ ...run, emit: () => {} }, job);
  };
}

export async function runApply(run: TaskRun, task: ApplyTask): Promise<TaskResult> {
  const written: ApiObject[] = [];
  const expiring: ((() => Promise<void>) | undefined)[] = [];
  const write = async (object: PlannedObject): Promise<ApiObject[]> => {
    if (run.isRepair && run.isSuperseded(refOfManifest(object.manifest))) return [];
    if (timeToLiveOf(object.manifest) === undefined) return [await writeObject(run, object)];
    expiring.push(await writeExpiringJob(run, object));
    return [];
  };
  for (const objects of runsOfOneKind(task.objects)) written.push(...(await allEnded(objects.map(write))).flat());
  const sets = written.filter((object) => isKind(object, 'StatefulSet.apps'));
  await allEnded(sets.map((set) => replaceStuckPods(run, set, run.journal.record.event === 'rollback')));
  return { written, ongoing: async () => void (await Promise.all(expiring.map((finish) => finish?.()))) };
}

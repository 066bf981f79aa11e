import { patchObject } from '../kube/objects.ts';
import { runsToEnd } from './hooks.ts';
import { refOfManifest, timeToLiveOf } from './placement.ts';
import { type HookTask, stepsOf } from './plan.ts';
import { protectionOf } from './protection.ts';
import { findOwned } from './prune.ts';
import { remove } from './remove.ts';
import type { Run } from './run.ts';
import { type PlanRun, taskKey } from './runner.ts';
import { allEnded } from './session.ts';

async function cleanUp(run: Run, hook: HookTask, outcome: 'succeeded' | 'failed'): Promise<void> {
  const { manifest } = hook.object;
  const ref = refOfManifest(manifest);
  const owned = run.journal.find(ref);
  const found = owned && (await findOwned(run, owned));
  if (!found) return;
  const guarded = { ...run, options: { ...run.options, mayDelete: [] } };
  if (await protectionOf(guarded, found.live, hook.object)) return;
  const ttlSecondsAfterFinished = timeToLiveOf(manifest);
  if (hook.deletePolicies.includes(outcome)) {
    await remove(run, found);
    run.journal.forget(ref);
  } else if (ttlSecondsAfterFinished !== undefined) {
    await patchObject(run.client, found.type, ref, { spec: { ttlSecondsAfterFinished } }, { fieldManager: 'verdict' });
  }
}

/** Carries out the delete policies of a plan that has ended. A hook that is still at work is left to it. */
export async function cleanUpHooks(run: Run, { name, plan }: PlanRun, outcome: 'succeeded' | 'failed'): Promise<void> {
  await run.journal.save();
  const hooks = stepsOf(plan).flatMap(({ tasks }, step) =>
    tasks.flatMap((task, place) => {
      const state = run.journal.record.tasks[taskKey(name, step, place)]?.state;
      return task.kind === 'hook' && state !== undefined ? [{ task, state }] : [];
    }),
  );
  const isAtWork = ({ task, state }: (typeof hooks)[number]): boolean => runsToEnd(task) && state === 'running';
  // Its ServiceAccount may be among the others.
  if (hooks.some(isAtWork)) return;
  await allEnded(hooks.map(({ task }) => cleanUp(run, task, outcome)));
}

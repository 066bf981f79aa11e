import { patchObject } from '../../kube/objects.ts';
import { fieldsAt } from '../../model/untrusted.ts';
import { type HookTask, stepsOf, tasksOf } from '../../plan/plan.ts';
import { keyOfManifest, lastTouches, refOfManifest, timeToLiveOf } from '../../plan/plan-contents.ts';
import { findProtection } from '../prune/protection.ts';
import { findOwned } from '../prune/prune.ts';
import { remove } from '../prune/remove.ts';
import { allEnded } from '../session.ts';
import { runsToEnd } from './hooks.ts';
import { type PlanRun, taskKey } from './plan-runner.ts';
import type { Run } from './run-context.ts';

type HookOutcome = 'succeeded' | 'failed';

async function cleanUp(run: Run, hook: HookTask, outcome: HookOutcome): Promise<void> {
  const { manifest } = hook.object;
  const ref = refOfManifest(manifest);
  const owned = run.journal.find(ref);
  const found = owned && (await findOwned(run, owned));
  if (!found) return;
  const guarded = { ...run, options: { ...run.options, mayDelete: [] } };
  if (await findProtection(guarded, found.live, { ...owned, keep: hook.object.keep })) return;
  const ttlSecondsAfterFinished = timeToLiveOf(manifest);
  if (hook.deletePolicies.includes(outcome)) {
    await remove(run, found);
    run.journal.forget(ref);
  } else if (ttlSecondsAfterFinished !== undefined) {
    await patchObject(run.client, found.type, ref, { spec: { ttlSecondsAfterFinished } }, { fieldManager: 'verdict' });
  }
}

/** To Helm a hook has failed only if its own run did. To Argo CD all hooks share the plan's outcome. */
function hasOwnOutcome({ journal }: Run, { object }: HookTask): boolean {
  const annotations = fieldsAt(object.manifest, 'metadata', 'annotations');
  return journal.record.source.kind !== 'argocd' && !annotations['argocd.argoproj.io/hook'];
}

/** Carries out the delete policies of a plan that has ended. A hook that is still running is left alone. */
export async function cleanUpHooks(run: Run, { name, plan }: PlanRun, outcome: HookOutcome): Promise<void> {
  await run.journal.save();
  const states = new Map(
    stepsOf(plan).flatMap(({ tasks }, step) =>
      tasks.map((task, index) => [task, run.journal.record.tasks[taskKey(name, step, index)]?.state]),
    ),
  );
  const counted = tasksOf(plan).filter((task) => task.kind !== 'hook' || states.get(task) !== undefined);
  const hooks = counted.filter((task) => task.kind === 'hook');
  // Its ServiceAccount may be among the others.
  if (hooks.some((hook) => runsToEnd(hook) && states.get(hook) === 'running')) return;
  // A chart may have an object twice: as a hook for its other hooks, and then for good.
  const lastTouch = lastTouches(counted);
  const standing = hooks.filter((hook) => lastTouch.get(keyOfManifest(hook.object.manifest)) === hook);
  const outcomeOf = (hook: HookTask): HookOutcome =>
    hasOwnOutcome(run, hook) && !(runsToEnd(hook) && states.get(hook) === 'failed') ? 'succeeded' : outcome;
  await allEnded(standing.map((hook) => cleanUp(run, hook, outcomeOf(hook))));
}

/** All that can be known about a deploy without writing anything. */

import { InputError } from '../../model/errors.ts';
import { type Ref, refKey } from '../../model/ref.ts';
import { didYouMean } from '../../model/wording.ts';
import { type Plan, type Rendering, stepsOf, type Task, tasksOf } from '../../plan/plan.ts';
import { finishedTasks, keyOfManifest, lastTouches, manifestsOf, timeToLiveOf } from '../../plan/plan-contents.ts';
import type { Source } from '../../plan/source.ts';
import { findProblems } from '../../preflight/find-problems.ts';
import { describeProblem } from '../../preflight/report.ts';
import type { OwnedObject, ReleaseRecord, StepRecord } from '../../releases/record.ts';
import { findLeftovers, type Leftovers } from '../prune/find-leftovers.ts';
import { inventoryFor } from '../prune/inventory.ts';
import { type PrunePlan, planPrune } from '../prune/prune.ts';
import type { PlannedRevision } from '../runner/choose-revision.ts';
import { isLasting, planFor } from '../runner/hooks.ts';
import { newStepRecords, taskKey } from '../runner/plan-runner.ts';
import type { Session } from '../session.ts';
import { warnOfDroppedValues } from '../values.ts';
import { place } from '../write/placement.ts';
import { type Checked, describeOutdatedCrd, outdatedCrdsIn, tryAll } from './preflight.ts';
import { keepScaledPvcs } from './scaled-pvcs.ts';
import { checkHelmAdoption, warnOfTakeovers } from './takeovers.ts';
import { keepPvcSizes, unchangedPvcWarnings } from './unchanged-pvcs.ts';

export interface Preview extends Leftovers {
  planned: PlannedRevision;
  rendering: Rendering;
  plan: Plan;
  steps: StepRecord[];
  /** The tasks that have something left to do. */
  tasks: Task[];
  checked: Checked[];
  inventory: OwnedObject[];
  /** Objects of an adopted Helm release that the source does not have. */
  stranded: Ref[];
}

/** Leaves out what a revision that is carried on has already done for good. */
function tasksLeft(plan: Plan, { resumes, plan: name, tasks: done = resumes?.tasks }: PlannedRevision): Task[] {
  const lastTouch = lastTouches(finishedTasks(plan, resumes?.steps ?? []));
  return stepsOf(plan).flatMap(({ tasks }, step) =>
    tasks.flatMap((task, index): Task[] => {
      if (task.kind === 'hook' && done?.[taskKey(name, step, index)]) {
        return isLasting(task) ? [{ kind: 'apply', objects: [task.object] }] : [];
      }
      if (resumes?.steps[step]?.state !== 'done' || task.kind === 'child') return [task];
      if (task.kind !== 'apply') return [];
      const standing = task.objects.filter(
        ({ manifest }) => lastTouch.get(keyOfManifest(manifest)) === task && timeToLiveOf(manifest) === undefined,
      );
      return [{ ...task, objects: standing }];
    }),
  );
}

export async function preview(
  session: Session,
  planned: PlannedRevision,
  history: readonly ReleaseRecord[],
  source?: Source,
): Promise<Preview> {
  const { resumes, event } = planned;
  const rendering = await place(session, planned.compiled, planned.id);
  const named = Object.hasOwn(rendering.plans, planned.plan) ? rendering.plans[planned.plan] : undefined;
  if (!named)
    throw new InputError(`There is no plan ${planned.plan}${didYouMean(planned.plan, Object.keys(rendering.plans))}`);
  const plan = planFor(named, event);
  const latest = history.at(-1);
  const inventory = resumes?.objects ?? inventoryFor(rendering, plan, latest?.objects ?? []);

  const leftovers = findLeftovers(session, { planned, rendering, inventory, history, source });

  const tasks = tasksLeft(plan, planned);
  if (event === 'rollback') await keepPvcSizes(session, tasks);
  await keepScaledPvcs(session, tasks);
  const [checked, { problems }] = await Promise.all([
    tryAll(session, tasks),
    findProblems(session.client, tasksOf(plan).flatMap(manifestsOf), {
      ...session.options.judging,
      namespace: session.release.namespace,
    }),
  ]);
  const warnings = [
    // The deploy deals with its own namespace.
    ...problems
      .filter(({ message }) => !message.includes(` Namespace/${session.release.namespace}`))
      .map(describeProblem),
    ...outdatedCrdsIn(checked).map(describeOutdatedCrd),
    ...(await unchangedPvcWarnings(session, checked)),
  ];
  for (const warning of warnings) session.emit({ type: 'warning', message: session.mask.text(warning) });
  const stranded = source ? await checkHelmAdoption(session, { source, planned, history, checked, inventory }) : [];
  warnOfTakeovers(session, checked);
  if (source && !resumes) await warnOfDroppedValues(session, source, history);
  const steps = resumes?.steps ?? newStepRecords(plan);
  return { planned, rendering, plan, steps, tasks, checked, inventory, stranded, ...leftovers };
}

/** What a prune would do. `owned` is the inventory, where the deploy has moved on from the preview's. */
export function planLeftoverPrune(
  session: Session,
  previewed: Preview,
  owned = previewed.inventory,
): Promise<PrunePlan> {
  const gone = new Set(previewed.leftovers.map(refKey));
  const staying = owned.filter((each) => !gone.has(refKey(each)));
  return planPrune(session, previewed.leftovers, { isPrune: true, isRollback: previewed.isRollingBack, staying });
}

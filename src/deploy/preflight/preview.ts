/** All that can be known about a deploy without writing anything. */

import { InputError } from '../../model/errors.ts';
import { refKey } from '../../model/ref.ts';
import { count, didYouMean } from '../../model/wording.ts';
import { type Plan, type Rendering, stepsOf, type Task, tasksOf } from '../../plan/plan.ts';
import {
  finishedTasks,
  keyOfManifest,
  lastTouches,
  manifestsOf,
  plansOf,
  timeToLiveOf,
} from '../../plan/plan-contents.ts';
import {
  isSameRelease,
  type OwnedObject,
  type ReleaseName,
  type ReleaseRecord,
  type StepRecord,
} from '../../releases/record.ts';
import { inventoryFor, isEmpty, leftovers } from '../prune/inventory.ts';
import { isKeptChild } from '../prune/protection.ts';
import { type PrunePlan, planPrune } from '../prune/prune.ts';
import type { PlannedRevision } from '../runner/choose-revision.ts';
import { isLasting, planFor } from '../runner/hooks.ts';
import { newStepRecords, taskKey } from '../runner/plan-runner.ts';
import type { Session } from '../session.ts';
import { place } from '../write/placement.ts';
import { missingReferences } from './missing-references.ts';
import { type Checked, tryAll } from './preflight.ts';

export interface Preview {
  planned: PlannedRevision;
  rendering: Rendering;
  plan: Plan;
  steps: StepRecord[];
  /** The tasks that have something left to do. */
  tasks: Task[];
  checked: Checked[];
  inventory: OwnedObject[];
  /** The objects and the child releases that have left the source. */
  leftovers: OwnedObject[];
  formerChildren: ReleaseRecord['children'];
  /** Those that have left it too, but are marked to keep. */
  keptChildren: ReleaseRecord['children'];
  prunes: boolean;
  isRollingBack: boolean;
}

/** Leaves out what a revision that is carried on has already done for good. */
function tasksLeft(plan: Plan, { resumes, plan: name }: PlannedRevision): Task[] {
  if (!resumes) return tasksOf(plan);
  const lastTouch = lastTouches(finishedTasks(plan, resumes.steps));
  return stepsOf(plan).flatMap(({ tasks }, step) =>
    tasks.flatMap((task, index): Task[] => {
      if (task.kind === 'hook' && resumes.tasks[taskKey(name, step, index)]) {
        return isLasting(task) ? [{ kind: 'apply', objects: [task.object] }] : [];
      }
      if (resumes.steps[step]?.state !== 'done' || task.kind === 'child') return [task];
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
): Promise<Preview> {
  const { resumes, event } = planned;
  const rendering = await place(session, planned.compiled, planned.id);
  const named = Object.hasOwn(rendering.plans, planned.plan) ? rendering.plans[planned.plan] : undefined;
  if (!named)
    throw new InputError(`There is no plan ${planned.plan}${didYouMean(planned.plan, Object.keys(rendering.plans))}`);
  const plan = planFor(named, event);
  const latest = history.at(-1);
  const inventory = resumes?.objects ?? inventoryFor(rendering, plan, latest?.objects ?? []);

  const allTasks = plansOf(rendering).flatMap(tasksOf);
  // A rollback leaves the leftovers of the revision that it goes back to.
  const isRollingBack = event === 'rollback' && resumes?.status !== 'deployed';
  const target = isRollingBack ? history.find(({ revision }) => revision === planned.rollback?.to) : undefined;
  const wereThere = new Set(target?.objects.map(refKey));
  const gone = leftovers(rendering, inventory).filter((owned) => !wereThere.has(refKey(owned)));
  const isWanted = ({ name, namespace }: ReleaseName): boolean =>
    allTasks.some((task) => task.kind === 'child' && task.name === name && (task.namespace ?? namespace) === namespace);
  const wasThere = (child: ReleaseName): boolean =>
    target?.children.some((each) => isSameRelease(each, child)) ?? false;
  const former = (latest?.children ?? []).filter((child) => !isWanted(child) && !wasThere(child));
  const keptChildren = former.filter((child) => isKeptChild(session, child, true));
  const formerChildren = former.filter((child) => !keptChildren.includes(child));
  const prunes = session.options.prune === true || rendering.prune === true || isRollingBack;
  if (prunes && isEmpty(rendering) && gone.length + formerChildren.length > 0) {
    throw new InputError(
      `The source has no objects, so a prune would delete all of release ${session.release.name} ` +
        `(${count(gone.length + formerChildren.length, 'object')}). To do that, use verdict delete`,
    );
  }

  const tasks = tasksLeft(plan, planned);
  const [checked, hangs] = await Promise.all([
    tryAll(session, tasks),
    missingReferences(session, tasksOf(plan).flatMap(manifestsOf)),
  ]);
  for (const hang of hangs) session.emit({ type: 'warning', message: session.mask.text(hang) });
  const steps = resumes?.steps ?? newStepRecords(plan);
  return {
    planned,
    rendering,
    plan,
    steps,
    tasks,
    checked,
    inventory,
    leftovers: gone,
    formerChildren,
    keptChildren,
    prunes,
    isRollingBack,
  };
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

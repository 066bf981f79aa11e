/** What a revision owns: all that its plan will write, noted before it is written, and all that was owned before. */

import { refKey } from '../../model/ref.ts';
import { isMarkedNoPrune, isMarkedToKeep } from '../../objects/keep-marks.ts';
import { type Plan, type Rendering, stepsOf, type Task, tasksOf } from '../../plan/plan.ts';
import {
  keyOfManifest,
  manifestsOf,
  objectsOf,
  plansOf,
  refOfManifest,
  timeToLiveOf,
} from '../../plan/plan-contents.ts';
import type { OwnedObject } from '../../releases/record.ts';
import { isLasting } from '../runner/hooks.ts';

function ownedBy(task: Task, order: number): OwnedObject[] {
  if (task.kind === 'pipe') {
    const outputs = task.outputs.map(({ into }) => ({ ...refOfManifest(into), order, expected: true }));
    return [{ ...refOfManifest(task.pod), order, hook: true }, ...outputs];
  }
  return objectsOf(task)
    .filter(({ createOnly }) => !createOnly)
    .map(({ manifest, keep, noPrune }) => ({
      ...refOfManifest(manifest),
      order,
      expected: (task.kind === 'hook' ? isLasting(task) : timeToLiveOf(manifest) === undefined) || undefined,
      hook: task.kind === 'hook' || undefined,
      keep: keep || isMarkedToKeep(manifest) || undefined,
      noPrune: noPrune || isMarkedNoPrune(manifest) || undefined,
    }));
}

function plannedIn(plan: Plan): Map<string, OwnedObject> {
  const planned = new Map<string, OwnedObject>();
  for (const [step, { tasks }] of stepsOf(plan).entries()) {
    for (const task of tasks) {
      for (const owned of ownedBy(task, step)) planned.set(refKey(owned), { ...owned, step });
      for (const ref of task.kind === 'delete' ? task.objects : []) delete planned.get(refKey(ref))?.expected;
    }
  }
  return planned;
}

/** `plan` is the one that runs, which may be only a part of the release. */
export function inventoryFor(rendering: Rendering, plan: Plan, before: readonly OwnedObject[]): OwnedObject[] {
  const whole = plannedIn(rendering.plans.deploy);
  const inventory = new Map<string, OwnedObject>();
  for (const { step: _, expected, ...owned } of before) {
    inventory.set(refKey(owned), { ...owned, expected: expected && whole.get(refKey(owned))?.expected });
  }
  for (const [key, owned] of plannedIn(plan)) {
    const { uid, predates, adopted } = inventory.get(key) ?? {};
    inventory.set(key, { ...owned, order: whole.get(key)?.order ?? owned.order, uid, predates, adopted });
  }
  return [...inventory.values()];
}

/** The objects that no plan of the source writes any more. Hooks are never among them. */
export function leftovers(rendering: Rendering, inventory: readonly OwnedObject[]): OwnedObject[] {
  const wanted = new Set(plansOf(rendering).flatMap(tasksOf).flatMap(manifestsOf).map(keyOfManifest));
  return inventory.filter((owned) => !owned.hook && !wanted.has(refKey(owned)));
}

export function isEmpty(rendering: Rendering): boolean {
  const holdsSomething = (task: Task): boolean => task.kind === 'child' || ownedBy(task, 0).some(({ hook }) => !hook);
  return !tasksOf(rendering.plans.deploy).some(holdsSomething);
}

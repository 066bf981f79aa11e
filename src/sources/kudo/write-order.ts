/**
 * KUDO runs a step's tasks over and over until all are done, so their order hardly matters. Verdict runs each once, so
 * whatever reads configuration must be written after it.
 */

import { labelOf } from '../../model/ref.ts';
import { configurationOf } from '../../objects/references.ts';
import type { PlannedObject, Step, Task } from '../../plan/plan.ts';
import { labelOfManifest } from '../../plan/plan-contents.ts';
import { groupBy } from '../order/item.ts';

function writtenBy(tasks: readonly Task[]): Set<string> {
  const labels = tasks.flatMap((task) => {
    if (task.kind === 'apply') return task.objects.map(({ manifest }) => labelOfManifest(manifest));
    if (task.kind === 'pipe') return task.outputs.map(({ into }) => labelOfManifest(into));
    return task.kind === 'delete' ? task.objects.map(labelOf) : [];
  });
  return new Set(labels);
}

function reads({ manifest }: PlannedObject, written: ReadonlySet<string>): boolean {
  return configurationOf(manifest).some((ref) => written.has(labelOf(ref)));
}

/** A pipe holds up what follows it, and may need what its siblings write, so only its readers come after it. */
export function inWriteOrder({ name, tasks: listed }: Step): Step {
  const tasks = listed.toSorted((a, b) => Number(a.kind === 'pipe') - Number(b.kind === 'pipe'));
  const last: PlannedObject[] = [];
  const first = tasks.map((task, index): Task => {
    if (task.kind !== 'apply') return task;
    const later = writtenBy(tasks.slice(index + 1));
    last.push(...task.objects.filter((object) => reads(object, later)));
    return { ...task, objects: task.objects.filter((object) => !reads(object, later)) };
  });
  const all: Task[] = [...first, { kind: 'apply', objects: last }];
  return { name, tasks: all.filter((task) => task.kind !== 'apply' || task.objects.length > 0) };
}

/** Parallel steps that would race over one ConfigMap or Secret become one step. */
export function withoutRaces(steps: readonly Step[]): Step[] {
  const writers = groupBy(steps, ({ tasks }) => [...writtenBy(tasks)]);
  const racing = new Set<Step>();
  for (const reader of steps) {
    const objects = reader.tasks.flatMap((task) => (task.kind === 'apply' ? task.objects : []));
    const read = objects.flatMap(({ manifest }) => configurationOf(manifest)).map(labelOf);
    for (const writer of read.flatMap((label) => writers.get(label) ?? [])) {
      if (writer !== reader) racing.add(writer).add(reader);
    }
  }
  const joined = steps.filter((step) => racing.has(step));
  const one = { name: joined.map(({ name }) => name).join(' + '), tasks: joined.flatMap(({ tasks }) => tasks) };
  return steps.map((step) => (step === joined[0] ? one : step)).filter((step) => !racing.has(step));
}

/** The objects in a plan. */

import { labelOf, type Ref, refKey, refOf } from '../model/ref.ts';
import { fieldsAt, numberAt, textAt } from '../model/untrusted.ts';
import { CRDS, isKind } from '../objects/core-types.ts';
import type { StepRecord } from '../releases/record.ts';
import { type Manifest, type Plan, type PlannedObject, type Rendering, stepsOf, type Task } from './plan.ts';

export function refOfManifest({ apiVersion, kind, metadata: { namespace, name = '' } }: Manifest): Ref {
  return refOf({ apiVersion, kind, namespace, name });
}

export const keyOfManifest = (manifest: Manifest): string => refKey(refOfManifest(manifest));

export const nameOfManifest = ({ metadata }: Manifest): string => metadata.name || (metadata.generateName ?? '');

export const labelOfManifest = (manifest: Manifest): string =>
  labelOf({ kind: manifest.kind, name: nameOfManifest(manifest) });

export function objectsOf(task: Task): PlannedObject[] {
  if (task.kind === 'apply') return task.objects;
  return task.kind === 'hook' ? [task.object] : [];
}

/** All that a task writes, with what it works out only as it runs. */
export function manifestsOf(task: Task): Manifest[] {
  if (task.kind === 'pipe') return [task.pod, ...task.outputs.map(({ into }) => into)];
  return objectsOf(task).map(({ manifest }) => manifest);
}

export function plansOf({ plans, onFailure, beforeDelete, afterDelete }: Rendering): Plan[] {
  return [...Object.values(plans), onFailure, beforeDelete, afterDelete].filter((plan) => plan !== undefined);
}

export function finishedTasks(plan: Plan, steps: readonly StepRecord[]): Task[] {
  return stepsOf(plan).flatMap(({ tasks }, index) => (steps[index]?.state === 'done' ? tasks : []));
}

/** The last of the tasks to write or delete each object, by the object's key. */
export function lastTouches(tasks: readonly Task[]): Map<string, Task> {
  const keysOf = (task: Task): string[] =>
    task.kind === 'delete' ? task.objects.map(refKey) : manifestsOf(task).map(keyOfManifest);
  return new Map(tasks.flatMap((task) => keysOf(task).map((key) => [key, task])));
}

/** `Widget.example.com`, for a CRD. */
export function kindKeyDefinedBy(manifest: Manifest): string | undefined {
  if (!isKind(manifest, CRDS)) return undefined;
  return `${textAt(manifest, 'spec', 'names', 'kind')}.${textAt(manifest, 'spec', 'group')}`;
}

/** The seconds after which a Job that has ended deletes itself. */
export function timeToLiveOf(manifest: Manifest): number | undefined {
  return isKind(manifest, 'Job.batch') ? numberAt(manifest, 'spec', 'ttlSecondsAfterFinished') : undefined;
}

export function withoutTimeToLive(manifest: Manifest): Manifest {
  const copy = structuredClone(manifest);
  if (timeToLiveOf(copy) !== undefined) delete fieldsAt(copy, 'spec').ttlSecondsAfterFinished;
  return copy;
}

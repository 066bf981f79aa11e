import { DeployError } from '../../../plan/errors.ts';
import type { ChildTask } from '../../../plan/plan.ts';
import type { Source } from '../../../plan/source.ts';
import { isSameRelease, type ReleaseName } from '../../../releases/record.ts';
import type { Session } from '../../session.ts';
import type { TaskResult, TaskRun } from '../run-context.ts';

const DEEPEST = 10;

/** The child's source, with the name and namespace of its release. */
export async function openChild(
  { options, release, signal }: Session,
  task: ChildTask,
): Promise<{ source: Source & ReleaseName; parents: ReleaseName[] }> {
  if (!options.resolver) throw new DeployError(`Nothing here can resolve the child ${task.name}`);
  const source = await options.resolver(task, { namespace: release.namespace, signal });
  const child = { name: task.name, namespace: source.namespace ?? release.namespace };
  const parents = [...(options.parents ?? []), release];
  const chain = [...parents, child].map(({ name }) => name).join(' > ');
  if (parents.some((parent) => isSameRelease(parent, child))) {
    throw new DeployError(`Release ${child.name} contains itself: ${chain}`);
  }
  if (parents.length > DEEPEST) throw new DeployError(`Releases are nested more than ${DEEPEST} deep: ${chain}`);
  return { source: { ...source, ...child }, parents };
}

/** It runs in a repair too: the child's source may have moved on, and if it has not, the child changes nothing. */
export async function runChild(run: TaskRun, task: ChildTask): Promise<TaskResult> {
  const { options, journal, signal } = run;
  const { source, parents } = await openChild(run, task);
  const known = journal.record.children.find((child) => isSameRelease(child, source));
  const noted = { step: run.stepIndex, keep: task.keep, noPrune: task.noPrune };
  if (known) Object.assign(known, noted);
  else journal.record.children.push({ name: source.name, namespace: source.namespace, ...noted });
  await journal.save();
  const ongoing = async (): Promise<void> => {
    await run.deployChild(source, { ...options, parents, signal, rollbackOnFailure: false });
    run.inspections.clear();
  };
  return { ongoing };
}

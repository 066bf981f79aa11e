import { DeployError } from '../errors.ts';
import type { ChildTask } from '../plan.ts';
import type { TaskResult, TaskRun } from '../run.ts';

const DEEPEST = 10;

/** It runs in a repair too: the child's source may have moved on, and if it has not, the child changes nothing. */
export async function runChild(run: TaskRun, task: ChildTask): Promise<TaskResult> {
  const { options, journal, release, signal } = run;
  if (!options.resolver) throw new DeployError(`Nothing here can resolve the child ${task.name}`);
  const source = await options.resolver(task, { namespace: release.namespace, signal });
  const child = { name: task.name, namespace: source.namespace ?? release.namespace };
  const parents = [...(options.parents ?? []), release];
  const chain = [...parents, child].map(({ name }) => name).join(' > ');
  const isChild = ({ name, namespace }: typeof child): boolean => name === child.name && namespace === child.namespace;
  if (parents.some(isChild)) throw new DeployError(`Release ${child.name} contains itself: ${chain}`);
  if (parents.length > DEEPEST) throw new DeployError(`Releases are nested more than ${DEEPEST} deep: ${chain}`);

  const known = journal.record.children.find(isChild);
  if (known) known.step = run.stepIndex;
  else journal.record.children.push({ ...child, step: run.stepIndex });
  await journal.save();
  const ongoing = async (): Promise<void> => {
    await run.deployChild({ ...source, ...child }, { ...options, parents, signal, rollbackOnFailure: false });
    run.inspections.clear();
  };
  return { ongoing };
}

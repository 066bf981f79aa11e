import { DeployError } from '../../../plan/errors.ts';
import type { Task } from '../../../plan/plan.ts';
import type { TaskResult, TaskRun } from '../run-context.ts';
import { runApply } from './apply.ts';
import { runChild } from './child.ts';
import { runDelete } from './delete.ts';
import { runHook } from './hook.ts';
import { runPipe } from './pipe.ts';

export async function runTask(run: TaskRun, task: Task): Promise<TaskResult> {
  switch (task.kind) {
    case 'apply':
      return runApply(run, task);
    case 'delete':
      return runDelete(run, task);
    case 'hook':
      return runHook(run, task);
    case 'pipe':
      return runPipe(run, task);
    case 'child':
      return runChild(run, task);
    case 'fail':
      throw new DeployError(task.message);
    default:
      throw new DeployError(`This version of Verdict cannot run a task of kind ${(task as Task).kind}`);
  }
}

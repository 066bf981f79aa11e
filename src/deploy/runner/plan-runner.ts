/** The one runner: phases, steps and tasks, each step behind its gate. */

import type { ApiObject } from '../../kube/api-object.ts';
import { refKey } from '../../model/ref.ts';
import { DeployError, DeployTimeout } from '../../plan/errors.ts';
import { type Plan, type Step, type Strategy, stepsOf, type Task } from '../../plan/plan.ts';
import { finishedTasks, keyOfManifest, lastTouches, manifestsOf, refOfManifest } from '../../plan/plan-contents.ts';
import type { StepRecord } from '../../releases/record.ts';
import { inspectionsIn, requireAccepted, tryAll } from '../preflight/preflight.ts';
import { allEnded, stoppable } from '../session.ts';
import { awaitHealth } from './await-health.ts';
import type { Run, TaskResult, TaskRun } from './run-context.ts';
import { runApply } from './tasks/apply.ts';
import { runChild } from './tasks/child.ts';
import { runDelete } from './tasks/delete.ts';
import { runHook } from './tasks/hook.ts';
import { runPipe } from './tasks/pipe.ts';

const FINAL_CHECK = 'final check';

export function newStepRecords(plan: Plan): StepRecord[] {
  return plan.phases.flatMap((phase) => phase.steps.map(({ name }) => ({ phase: phase.name, name, state: 'pending' })));
}

export function taskKey(planName: string, step: number, task: number): string {
  return `${planName}/${step}/${task}`;
}

async function runTask(run: TaskRun, task: Task): Promise<TaskResult> {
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

/** The first failure stops the others. */
function inTurn<R extends Run, T>(
  run: R,
  strategy: Strategy,
  items: readonly T[],
  work: (run: R, item: T) => Promise<void>,
): Promise<void> {
  return stoppable(run, async (inner, stop) => {
    if (strategy === 'serial') {
      for (const item of items) await work(inner, item);
      return;
    }
    const errors: unknown[] = [];
    const fail = (error: unknown): void => {
      errors.push(error);
      stop(error);
    };
    await allEnded(items.map((item) => work(inner, item).catch(fail)));
    // On a timeout all fail at once, and the one with verdicts says most.
    if (errors.length > 0) throw errors.find((error) => error instanceof DeployError && error.report) ?? errors[0];
  });
}

/** A step that was done stays so in the record, whatever a repair of it meets. */
async function shown(run: Run, step: StepRecord, work: () => Promise<void>): Promise<void> {
  run.emit({ type: 'step', step, state: 'running' });
  try {
    await work();
  } catch (error) {
    // One that was only cut short by an interrupt or by another step has not failed.
    if (run.signal.aborted && !(run.signal.reason instanceof DeployTimeout)) throw error;
    if (step.state !== 'done') step.state = 'failed';
    run.emit({ type: 'step', step, state: 'failed' });
    throw error;
  }
  step.state = 'done';
  run.emit({ type: 'step', step, state: 'done' });
}

export interface PlanRun {
  /** Keeps its tasks apart from those of the revision's other plans. */
  name: string;
  /** Holds only the hooks of the run's event. */
  plan: Plan;
  steps: StepRecord[];
}

class Runner {
  readonly #given: PlanRun;
  readonly #steps: Step[];
  /** The last task of a finished step to write or delete each object. */
  readonly #lastTouch: ReadonlyMap<string, Task>;
  /** What is to be healthy in the end. */
  readonly #standing = new Map<string, ApiObject>();
  #hasNewKinds = false;

  constructor(given: PlanRun) {
    this.#given = given;
    this.#steps = stepsOf(given.plan);
    this.#lastTouch = lastTouches(finishedTasks(given.plan, given.steps));
  }

  async run(run: Run): Promise<void> {
    const { plan, steps } = this.#given;
    await inTurn(run, plan.strategy, plan.phases, (inPhase, phase) =>
      inTurn(inPhase, phase.strategy, phase.steps, (inStep, step) => this.#runStep(inStep, step)),
    );
    // Earlier gates disregarded what came later, and what passed them may have failed since.
    const standing = [...this.#standing.values()].filter((object) => run.journal.find(refOfManifest(object))?.expected);
    if (steps.length < 2 || standing.length === 0) return;
    const step: StepRecord = { phase: FINAL_CHECK, name: FINAL_CHECK, state: 'running' };
    await shown(run, step, () => awaitHealth(run, step, standing, []));
  }

  async #runStep(run: Run, step: Step): Promise<void> {
    const index = this.#steps.indexOf(step);
    const record = this.#given.steps[index] as StepRecord;
    const isRepair = record.state === 'done';
    await run.confirmLease();
    if (!isRepair) record.state = 'running';
    await run.journal.save();
    await shown(run, record, () => this.#runTasks(run, step, index, isRepair));
    await run.journal.save();
  }

  async #runTasks(run: Run, step: Step, index: number, isRepair: boolean): Promise<void> {
    const record = this.#given.steps[index] as StepRecord;
    if (this.#hasNewKinds) await run.client.discover({ refresh: true, signal: run.signal });
    this.#hasNewKinds = false;
    if (!isRepair) await checkRest(run, step);
    const later = this.#steps.slice(index + 1).flatMap(({ tasks }) => tasks.flatMap(manifestsOf));
    await stoppable(run, async (inner, stop) => {
      const written: ApiObject[] = [];
      const ongoing: (() => Promise<void>)[] = [];
      for (const [taskIndex, task] of step.tasks.entries()) {
        const taskRun: TaskRun = {
          ...inner,
          step: record,
          stepIndex: this.#given.steps === run.journal.record.steps ? index : undefined,
          key: taskKey(this.#given.name, index, taskIndex),
          isRepair,
          isSuperseded: (ref) => this.#lastTouch.get(refKey(ref)) !== task,
          awaitHealth: (objects) => awaitHealth(inner, record, objects, later),
        };
        const result = await runTask(taskRun, task);
        for (const object of result.written ?? []) written.push(object);
        if (result.ongoing) ongoing.push(result.ongoing);
      }
      // The next step must not take a kind for unknown that this one has added.
      if (written.some(({ kind }) => kind === 'CustomResourceDefinition')) this.#hasNewKinds = true;
      for (const object of written) this.#standing.set(keyOfManifest(object), object);
      const waits = [
        (): Promise<void> => run.journal.save(),
        (): Promise<void> => awaitHealth(inner, record, written, later),
        ...ongoing,
      ];
      await inTurn(inner, 'parallel', waits, (_, wait) =>
        wait().catch((error: unknown) => {
          stop(error);
          throw error;
        }),
      );
    });
  }
}

/** Tries what could not be tried before, so that a step is not left half written for a mistake in one object. */
async function checkRest(run: Run, { tasks }: Step): Promise<void> {
  const checked = await tryAll(run, tasks, run.inspections);
  requireAccepted(checked, 'so their step was not started');
  for (const [object, inspection] of inspectionsIn(checked, tasks)) run.inspections.set(object, inspection);
}

export function runPlan(run: Run, given: PlanRun): Promise<void> {
  return new Runner(given).run(run);
}

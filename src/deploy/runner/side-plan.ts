import type { HookEvent, Plan } from '../../plan/plan.ts';
import { cleanUpHooks } from './hook-cleanup.ts';
import { planFor } from './hooks.ts';
import { newStepRecords, runPlan } from './plan-runner.ts';
import type { Run } from './run-context.ts';

/** Runs failure or delete hooks. Their steps are not recorded, but each hook's end is. */
export async function runSidePlan(run: Run, name: string, given: Plan | undefined, event: HookEvent): Promise<void> {
  const plan = given && planFor(given, event);
  if (!plan || plan.phases.length === 0) return;
  const planRun = { name, plan, steps: newStepRecords(plan) };
  run.emit({ type: 'plan', title: `Running the ${name} hooks of release ${run.release.name}`, steps: planRun.steps });
  try {
    await runPlan({ ...run, inspections: new Map() }, planRun);
  } catch (error) {
    await cleanUpHooks(run, planRun, 'failed').catch(() => {});
    throw error;
  }
  await cleanUpHooks(run, planRun, 'succeeded');
}

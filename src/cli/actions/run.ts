import { runNamedPlan } from '../../deploy/run-plan.ts';
import { deploying, releaseNamed } from '../deploying.ts';
import type { DeployFlags } from '../flags/deploy.ts';

export function run(name: string, plan: string, flags: DeployFlags): Promise<number> {
  return deploying(flags, async ({ options, conclude }) => {
    const { record } = await runNamedPlan(releaseNamed(name, flags, options.client), plan, options);
    return conclude(`Plan ${plan} of release ${record.name} has finished, as revision ${record.revision}`);
  });
}

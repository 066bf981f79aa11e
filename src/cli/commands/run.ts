import type { Command } from 'commander';
import { withExamples } from '../flags/common.ts';
import { type DeployFlags, withDeployFlags, withTakeoverFlags } from '../flags/deploy.ts';

export function defineRun(program: Command): void {
  const command = program
    .command('run')
    .description('run a plan of a deployed KUDO package, from its record')
    .argument('<release>', 'NAME or release/NAME')
    .argument('<plan>', 'any plan in operator.yaml but cleanup');
  withExamples(withDeployFlags(withTakeoverFlags(command)), [
    ['run release/mysql-instance backup', 'Run the plan backup'],
  ]).action(async (name: string, plan: string, flags: DeployFlags) => {
    const { run } = await import('../actions/run.ts');
    process.exitCode = await run(name, plan, flags);
  });
}

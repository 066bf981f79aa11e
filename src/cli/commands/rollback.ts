import type { Command } from 'commander';
import { withExamples } from '../flags/common.ts';
import { type DeployFlags, revisionNumber, withDeployFlags, withTakeoverFlags } from '../flags/deploy.ts';

export function defineRollback(program: Command): void {
  const command = program
    .command('rollback')
    .description('deploy an earlier revision again, from its record')
    .argument('<release>', 'NAME or release/NAME')
    .argument('[revision]', 'by default, the previous successful revision', revisionNumber)
    .option('--dry-run', 'check everything on the server, show the plan, and change nothing');
  withExamples(withDeployFlags(withTakeoverFlags(command)), [
    ['rollback shop', 'Undo the last deploy'],
    ['rollback shop 3', 'Go back to revision 3'],
  ]).action(async (name: string, revision: number | undefined, flags: DeployFlags) => {
    const { rollback } = await import('../actions/rollback.ts');
    process.exitCode = await rollback(name, revision, flags);
  });
}

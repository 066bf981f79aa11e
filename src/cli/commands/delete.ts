import type { Command } from 'commander';
import type { DeleteFlags } from '../actions/delete.ts';
import { withExamples } from '../flags/common.ts';
import { withDeployFlags } from '../flags/deploy.ts';

export function defineDelete(program: Command): void {
  const command = program
    .command('delete')
    .description('delete a release, but not its Namespaces, CRDs, bound PVCs or kept objects')
    .argument('<release>', 'NAME or release/NAME')
    .option('--dry-run', 'show what would be deleted and kept, and change nothing')
    .option('--orphan', 'delete only the record, and leave everything running')
    .option('--no-hooks', 'run no delete hooks')
    .option('--ignore-not-found', 'succeed if there is no such release');
  withExamples(withDeployFlags(command), [
    ['delete shop', 'Delete a release, and keep its data'],
    ['delete shop --dry-run', 'See first what would be deleted'],
    ['delete shop --orphan', 'Keep its objects running, for another tool to manage'],
  ]).action(async (name: string, flags: DeleteFlags) => {
    const { deleteCommand } = await import('../actions/delete.ts');
    process.exitCode = await deleteCommand(name, flags);
  });
}

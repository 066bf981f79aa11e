import { type Command, Option } from 'commander';
import type { HistoryFlags } from '../actions/history.ts';
import { withClusterFlags, withExamples } from '../flags/common.ts';

export function defineHistory(program: Command): void {
  const command = program
    .command('history')
    .description("list a release's revisions")
    .argument('<release>', 'NAME or release/NAME')
    .addOption(
      new Option('-o, --output <format>', 'the format of the list').choices(['table', 'json']).default('table'),
    );
  withExamples(withClusterFlags(command), [['history shop -n shop', 'What was deployed, and what failed']]).action(
    async (name: string, flags: HistoryFlags) => {
      const { history } = await import('../actions/history.ts');
      process.exitCode = await history(name, flags);
    },
  );
}

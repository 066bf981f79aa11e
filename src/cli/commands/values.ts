import { type Command, Option } from 'commander';
import type { ValuesFlags } from '../actions/values.ts';
import { withClusterFlags, withExamples } from '../flags/common.ts';
import { revisionNumber } from '../flags/deploy.ts';

export function defineValues(program: Command): void {
  const command = program
    .command('values')
    .description("print the chart values or KUDO parameters that a release's revision was given")
    .argument('<release>', 'NAME or release/NAME')
    .argument('[revision]', 'by default, the last one that was deployed', revisionNumber)
    .option('--show-secrets', 'do not hide passwords and keys')
    .addOption(new Option('-o, --output <format>', 'the format').choices(['yaml', 'json']).default('yaml'));
  withExamples(withClusterFlags(command), [
    ['values shop -n shop', 'What the release runs with'],
    ['values shop 3 --show-secrets > values.yaml', 'Save the values of revision 3, for --values or for Helm'],
  ]).action(async (name: string, revision: number | undefined, flags: ValuesFlags) => {
    const { values } = await import('../actions/values.ts');
    process.exitCode = await values(name, revision, flags);
  });
}

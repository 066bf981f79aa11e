import { type Command, Option } from 'commander';
import type { DiffFlags } from '../actions/diff.ts';
import { withClusterFlags, withExamples } from '../flags/common.ts';
import { withUpgradeFlags } from '../flags/deploy.ts';
import { withSource } from '../flags/source.ts';

export function defineDiff(program: Command): void {
  const command = program.command('diff').description('show what an apply would change; exits 1 if anything would');
  withSource(command)
    .option('--prune', 'show what a prune would delete')
    .option('--adopt', 'show what an adoption from Helm, Argo CD or kubectl would change')
    .option('--upgrade-crds', "show the CRDs in a chart's crds/ folder as updated")
    .option('--new-revision', 'render again, even if the source is unchanged')
    .addOption(
      new Option('-o, --output <format>', 'the format of the result').choices(['text', 'json', 'yaml']).default('text'),
    )
    .option('--exit-zero', 'exit 0 even if something differs');
  withExamples(withClusterFlags(withUpgradeFlags(command)), [
    ['diff ./manifests -n shop', 'What has changed, in the source or in the cluster'],
    ['diff ./chart --name shop -p image.tag=1.4', 'What an upgrade would change'],
  ]).action(async (source: string, flags: DiffFlags) => {
    const { diff } = await import('../actions/diff.ts');
    process.exitCode = await diff(source, flags);
  });
}

import type { Command } from 'commander';
import type { ApplyFlags } from '../actions/apply.ts';
import { withExamples } from '../flags/common.ts';
import { withDeployFlags, withTakeoverFlags, withUpgradeFlags } from '../flags/deploy.ts';
import { withSource } from '../flags/source.ts';

export function defineApply(program: Command): void {
  const command = program.command('apply').description('deploy in order, and wait for each step to be healthy');
  withSource(command)
    .option('--dry-run', 'check everything on the server, show the plan, and change nothing')
    .option('--prune', 'once the new version is healthy, delete objects that are no longer in the source')
    .option('--rollback-on-failure', 'if the deploy fails, go back to the last revision that was deployed')
    .option('--create-namespace', "create the release's namespace if neither the cluster nor the source has it")
    .option('--upgrade-crds', "also update the CRDs in a chart's crds/ folder, which Helm never does")
    .option('--new-revision', 'render again and run the hooks, even if the source is unchanged');
  withExamples(withDeployFlags(withTakeoverFlags(withUpgradeFlags(command))), [
    ['apply ./manifests -n shop', 'Deploy a folder, and wait until it works'],
    ['apply ./chart --name shop -p image.tag=1.4 --prune', 'Upgrade a chart, and delete what it no longer has'],
    ['apply overlays/prod --dry-run', 'Check a kustomization on the server, and show the plan'],
    ['apply ./chart --name shop --adopt --reuse-values', 'Take a release over from Helm'],
  ]).action(async (source: string, flags: ApplyFlags) => {
    const { apply } = await import('../actions/apply.ts');
    process.exitCode = await apply(source, flags);
  });
}

import type { Command } from 'commander';
import type { PreflightFlags } from '../actions/preflight.ts';
import { duration, repeatable, withClusterFlags, withExamples, withOutputFlags } from '../flags/common.ts';
import { withSource } from '../flags/source.ts';

export function definePreflight(program: Command): void {
  const command = program
    .command('preflight')
    .description('check whether a source would work on this cluster; exits 1 if it cannot, and writes nothing');
  withSource(command)
    .option('-k, --kustomize', 'as for kubectl; a kustomization is also found without it')
    .option('-f, --filename', 'as for kubectl; manifests are also read without it')
    .option('--ignore <match>', 'leave out the problems of KIND/NAME, or of reason=CODE; repeatable', repeatable)
    .option('--config <file>', 'the config file; by default .verdict.yaml, if there is one')
    .option('--timeout <duration>', 'how long the checks may take; by default 2m', duration);
  withExamples(withClusterFlags(withOutputFlags(command)), [
    ['helm template shop ./chart -n shop | verdict preflight - -n shop', 'Check a chart before helm upgrade'],
    ['preflight -k overlays/prod', 'Check a kustomization before kubectl apply'],
    ['preflight ./manifests --ignore reason=SecretMissing', 'A later step of the pipeline makes the Secrets'],
  ]).action(async (source: string, flags: PreflightFlags) => {
    const { preflight } = await import('../actions/preflight.ts');
    process.exitCode = await preflight(source, flags);
  });
}

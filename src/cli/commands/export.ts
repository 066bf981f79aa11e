import { type Command, Option } from 'commander';
import type { ExportFlags } from '../actions/export.ts';
import { durationOrNone, withExamples } from '../flags/common.ts';

function classList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...(text === 'none' ? [] : text.split(',').map((name) => name.trim()))];
}

export function defineExport(program: Command): void {
  const parent = program.command('export').description("print Verdict's checks for another tool");
  const command = withExamples(parent, [['export argocd', 'Health checks for Argo CD']])
    .command('argocd')
    .description("print health checks that fix Argo CD's own, as a patch for argocd-cm or as Helm values")
    .argument('[kind...]', 'pod, pvc, service, ingress, prometheus or kiali; by default all')
    .addOption(new Option('-o, --output <format>', 'what to print').choices(['patch', 'helm']).default('patch'))
    .option('--deadline <duration>', 'how long slow things may take, or none; by default 10m', durationOrNone)
    .option(
      '--first-consumer-classes <names>',
      'every StorageClass that binds on first use, joined by commas, or none',
      classList,
    );
  withExamples(command, [
    ['export argocd > health.yaml', 'Then: kubectl -n argocd patch configmap argocd-cm --patch-file health.yaml'],
    ['export argocd pod ingress -o helm', "Two of the checks, as values for Argo CD's Helm chart"],
  ]).action(async (kinds: string[], flags: ExportFlags) => {
    const { exportArgocd } = await import('../actions/export.ts');
    await exportArgocd(kinds, flags);
  });
}

import type { Command } from 'commander';
import type { CheckFlags } from '../actions/check.ts';
import {
  withArgoCdFlag,
  withClusterFlags,
  withExamples,
  withJudgingFlags,
  withOutputFlags,
  withSavedFlags,
  withTargets,
} from '../flags/common.ts';

export function defineCheck(program: Command): void {
  const command = program.command('check').description('say whether things work, and if not, why not');
  for (const add of [withTargets, withSavedFlags, withOutputFlags]) add(command);
  command
    .option('--exit-zero', 'exit 0 whatever the verdict')
    .option('--probe', 'probe ports, certificates, webhooks, APIServices and CRDs')
    .option('--no-logs', 'quote no container logs');
  for (const add of [withJudgingFlags, withClusterFlags, withArgoCdFlag]) add(command);
  withExamples(command, [
    ['check', 'Everything in the current namespace'],
    ['check deploy/web -n shop', 'One Deployment, down to the cause'],
    ['check application/shop --argocd', 'Through Argo CD, with no kubeconfig'],
    ['check --from dump.yaml -o json', 'Saved objects, with no cluster'],
    ['check --ignore ingress,reason=NoAddress', 'Accept Ingresses that have no address'],
  ]).action(async (targets: string[], flags: CheckFlags) => {
    const { check } = await import('../actions/check.ts');
    process.exitCode = await check(targets, flags);
  });
}

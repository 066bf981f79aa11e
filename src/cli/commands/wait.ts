import { type Command, Option } from 'commander';
import { MINUTE, SECOND } from '../../model/time.ts';
import { FORMATS } from '../../report/formats.ts';
import type { WaitFlags } from '../actions/wait.ts';
import {
  duration,
  durationOrNone,
  withArgoCdFlag,
  withClusterFlags,
  withExamples,
  withJudgingFlags,
  withOutputFlags,
  withTargets,
} from '../flags/common.ts';

export function defineWait(program: Command): void {
  const command = program.command('wait').description('wait until things really serve, or fail early with the cause');
  withTargets(command)
    .addOption(
      new Option('--timeout <duration>', 'how long to wait at most, or none')
        .argParser(durationOrNone)
        .default(15 * MINUTE, '15m'),
    )
    .addOption(
      new Option('--settle <duration>', 'how long a new container with no probe must stay up')
        .argParser(duration)
        .default(10 * SECOND, '10s'),
    )
    .addOption(new Option('--for <state>', 'what to wait for').choices(['healthy', 'delete']).default('healthy'))
    .option('--revision <sha>', 'the commit or chart version that Argo CD or Flux must have delivered')
    .option('--allow-paused', 'pass a rollout that is paused with its new revision undelivered')
    .option('--no-fail-fast', 'wait out the timeout after a failure')
    .option('--no-probe', 'do not probe ports, certificates, webhooks, APIServices and CRDs')
    .option('--no-logs', 'quote no container logs');
  withOutputFlags(command, [...FORMATS, 'jsonl']);
  for (const add of [withJudgingFlags, withClusterFlags, withArgoCdFlag]) add(command);
  withExamples(command, [
    ['wait -f manifests/', 'After kubectl apply'],
    ['wait helm/shop -n shop', 'After helm upgrade, in place of --wait'],
    ['wait application/shop -n argocd --revision 4f2a9c1', 'Until Argo CD has delivered a commit'],
    ['wait kustomization/apps -n flux-system --revision 4f2a9c1', 'Until Flux has delivered a commit'],
    ['wait namespace/preview --for delete', 'Until it has gone, naming what holds it'],
  ]).action(async (targets: string[], flags: WaitFlags) => {
    const { wait } = await import('../actions/wait.ts');
    process.exitCode = await wait(targets, flags);
  });
}

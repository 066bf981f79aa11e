import { type Command, Option } from 'commander';
import { SECOND } from '../../model/time.ts';
import { duration, withExamples, withJudgingFlags, withOutputFlags } from '../flags/common.ts';
import type { StatusFlags } from '../helm/status.ts';
import type { UpgradeFlags } from '../helm/upgrade.ts';

function defineDeploy(helm: Command, verb: 'upgrade' | 'install'): void {
  const command = helm
    .command(verb)
    .description(`check the chart against the cluster, run helm ${verb}, and wait until the release works`)
    .usage('NAME CHART [Helm flags] [options]')
    .argument('[argument...]', `the arguments and flags of helm ${verb}; its --timeout also limits the wait`)
    .allowUnknownOption()
    .option('--rollback-on-failure', 'if it fails, print the cause and then run helm rollback')
    .option('--no-preflight', 'run Helm without checking first')
    .addOption(
      new Option('--settle <duration>', 'how long a new container with no probe must stay up')
        .argParser(duration)
        .default(10 * SECOND, '10s'),
    )
    .option('--allow-paused', 'pass a rollout that is paused with its new revision undelivered')
    .option('--no-probe', 'do not probe ports, certificates, webhooks, APIServices and CRDs')
    .option('--no-logs', 'quote no container logs');
  withExamples(withJudgingFlags(command), [
    [`helm verdict ${verb} shop ./chart -n shop -f prod.yaml`, `In place of helm ${verb} --wait`],
  ]).action(async (words: string[], flags: UpgradeFlags) => {
    const { upgrade } = await import('../helm/upgrade.ts');
    process.exitCode = await upgrade(verb, words, flags);
  });
}

function defineStatus(helm: Command): void {
  const command = helm
    .command('status')
    .description('say whether a Helm release works, and if not, why not')
    .usage('NAME [Helm flags] [options]')
    .argument('[argument...]', "the release's name, and Helm's flags for the cluster")
    .allowUnknownOption()
    .option('--probe', 'send dry runs to webhooks, APIServices and CRDs')
    .option('--no-logs', 'quote no container logs')
    .option('--exit-zero', 'exit 0 whatever the status');
  withExamples(withJudgingFlags(withOutputFlags(command)), [
    ['helm verdict status shop -n shop', 'The same as verdict check helm/shop'],
  ]).action(async (words: string[], flags: StatusFlags) => {
    const { status } = await import('../helm/status.ts');
    process.exitCode = await status(words, flags);
  });
}

/** The plugin in integrations/helm runs this. */
export function defineHelm(program: Command): void {
  const helm = program.command('helm').description('run Helm and gate the result; the plugin `helm verdict` runs this');
  defineDeploy(helm, 'upgrade');
  defineDeploy(helm, 'install');
  defineStatus(helm);
  withExamples(helm, [['helm verdict upgrade shop ./chart --install --rollback-on-failure', 'Deploy, or go back']]);
}

import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ServeFlags } from '../actions/serve.ts';
import { repeatable, withClusterFlags, withExamples, withJudgingFlags, withSavedFlags } from '../flags/common.ts';

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a number from 0 to 65535.');
  return Number(text);
}

export function defineServe(program: Command): void {
  const command = program
    .command('serve')
    .description('show what is stuck and why, as a live page, an API and metrics')
    .option('-A, --all-namespaces', 'watch the whole cluster')
    .option('--port <number>', 'the port; 0 takes any free one', port, 8080)
    .option('--address <address>', 'the address to listen on; a token is required unless it is loopback', '127.0.0.1')
    .option('--token-file <file>', 'require the token in this file; by default VERDICT_SERVE_TOKEN, if it is set')
    .option('--logs', 'quote the last log lines of failing containers')
    .option('--releases', 'judge Helm and Verdict releases by their records; this reads Secrets')
    .option('--external-url <url>', 'where people reach the page, for links in alerts; its path is served as a prefix')
    .optionsGroup('Alerts:')
    .option('--alertmanager <url>', 'send an alert for each root cause to this Alertmanager; repeatable', repeatable)
    .option('--alert-label <name=value>', 'add a label to every alert; repeatable', repeatable)
    .optionsGroup('Options:');
  for (const add of [withSavedFlags, withJudgingFlags]) add(command);
  withClusterFlags(command, new Option('--context <name>', 'a kubeconfig context; repeatable').argParser(repeatable));
  withExamples(command, [
    ['serve', 'The current namespace, at http://127.0.0.1:8080/'],
    ['serve -A --context staging --context production', 'Two whole clusters on one page'],
    ['serve --from snapshot.yaml', 'Saved objects, with no cluster'],
    ['serve -A --address 0.0.0.0 --token-file token.txt', 'Share the page, protected by a token'],
    ['serve -A --alertmanager http://alertmanager:9093', 'Also send one alert for each root cause'],
  ]).action(async (flags: ServeFlags) => {
    const { serve } = await import('../actions/serve.ts');
    await serve(flags);
  });
}

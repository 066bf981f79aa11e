import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDeadline, parseDuration, timeOf } from '../../model/time.ts';
import { FORMATS, type Format } from '../../report/formats.ts';

// The flags that several commands share. This file loads at every start, so it imports nothing heavy.

export function duration(text: string): number {
  const parsed = parseDuration(text);
  if (parsed === undefined) throw new InvalidArgumentError('Give a duration such as 30s, 5m or 1h30m.');
  return parsed;
}

export function durationOrNone(text: string): number {
  const parsed = parseDeadline(text);
  if (parsed === undefined) throw new InvalidArgumentError('Give a duration such as 30s, 5m or 1h30m, or none.');
  return parsed;
}

function time(text: string): number {
  const parsed = timeOf(text);
  if (parsed === undefined) throw new InvalidArgumentError('Give a time such as 2026-09-15T12:00:00Z.');
  return parsed;
}

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** An example that does not name the program is given `verdict` in front. */
export function withExamples(
  command: Command,
  examples: readonly (readonly [command: string, what: string])[],
): Command {
  const lines = examples.map(([line, what]) => `  # ${what}\n  ${line.includes('verdict ') ? '' : 'verdict '}${line}`);
  return command.addHelpText('after', `\nExamples:\n${lines.join('\n\n')}`);
}

export interface ClusterFlags {
  namespace?: string;
  context?: string;
  kubeconfig?: string;
  as?: string;
  asGroup?: string[];
}

export function withClusterFlags(
  command: Command,
  context = new Option('--context <name>', 'the kubeconfig context'),
): Command {
  return command
    .optionsGroup('Cluster:')
    .option('-n, --namespace <name>', "the namespace; by default the context's")
    .addOption(context)
    .option('--kubeconfig <file>', 'the kubeconfig file')
    .option('--as <user>', 'the user to impersonate')
    .option('--as-group <group>', 'a group to impersonate; repeatable', repeatable)
    .optionsGroup('Options:');
}

export interface ArgoCdFlags {
  argocd?: boolean;
}

export function withArgoCdFlag(command: Command): Command {
  const description =
    "read application/NAME through Argo CD's API, with the argocd command's login; --context is then one of argocd context";
  const conflicts = ['from', 'now', 'kubeconfig', 'as', 'asGroup'];
  return command
    .optionsGroup('Cluster:')
    .addOption(new Option('--argocd', description).conflicts(conflicts))
    .optionsGroup('Options:');
}

export interface TargetFlags {
  filename?: string[];
  selector?: string;
  allNamespaces?: boolean;
}

export function withTargets(command: Command): Command {
  return command
    .argument(
      '[target...]',
      "as for kubectl: deploy/web, StatefulSet/db, pods; or helm/NAME, release/NAME; by default the namespace's top-level objects",
    )
    .optionsGroup('Targets:')
    .option('-f, --filename <path>', 'look up the objects that these manifests name; repeatable', repeatable)
    .option('-l, --selector <labels>', 'only objects with these labels')
    .option('-A, --all-namespaces', 'look in every namespace')
    .optionsGroup('Options:');
}

export interface SavedFlags {
  from?: string[];
  now?: number;
}

export function withSavedFlags(command: Command): Command {
  return command
    .option('--from <path>', 'read saved objects in place of a cluster: a file, a folder or -; repeatable', repeatable)
    .option('--now <time>', "with --from, the time to judge at; by default a snapshot's own, or the present", time);
}

export interface JudgingFlags {
  deadline?: number;
  grace?: number;
  deadlineFor?: string[];
  task?: string[];
  service?: string[];
  ignore?: string[];
  strict?: boolean;
  rules?: string[];
  config?: string;
}

export function withRuleFlags(command: Command): Command {
  return command
    .option('--rules <file>', 'your own rules: an argocd-cm, or Flux healthCheckExprs; repeatable', repeatable)
    .option('--config <file>', 'the config file; by default .verdict.yaml, if there is one');
}

export function withJudgingFlags(command: Command): Command {
  command
    .optionsGroup('Judging (MATCH is KIND, KIND/NAME, reason=CODE, namespace=NAME or LABEL=VALUE, joined by commas):')
    .option(
      '--deadline <duration>',
      "how long slow things may take, or none; by default the object's own, else 10m",
      durationOrNone,
    )
    .option('--grace <duration>', 'how long a missing thing may take to arrive; by default 20s', duration)
    .option('--deadline-for <match:duration>', 'a deadline for the matching objects; repeatable', repeatable)
    .option('--ignore <match>', 'show the matching objects, but do not count them; repeatable', repeatable)
    .option('--task <match>', 'the matching pods are meant to finish; repeatable', repeatable)
    .option('--service <match>', 'the matching pods are meant to keep running; repeatable', repeatable)
    .option('--strict', 'count objects with no status as undecided');
  return withRuleFlags(command).optionsGroup('Options:');
}

export interface OutputFlags<Output extends string = Format> {
  output: Output;
  all?: boolean;
}

export function withOutputFlags(command: Command, formats: readonly string[] = FORMATS): Command {
  return command
    .addOption(new Option('-o, --output <format>', 'the format of the report').choices(formats).default('tree'))
    .option('--all', 'unfold what is healthy');
}

import type { Command } from 'commander';
import { InputError } from '../../model/errors.ts';
import type { SourceOptions } from '../../sources/options.ts';
import { type ClusterFlags, repeatable } from './common.ts';

// What apply, diff and render share. This file loads at every start, so it imports nothing heavy.

export interface SourceFlags {
  name?: string;
  param?: string[];
  values?: string[];
  pipeImage?: string;
  local?: string;
  asObjects?: boolean;
}

export function withSource(command: Command): Command {
  return command
    .argument('<source>', 'manifests (a file, a folder or -), a kustomization, a chart, Applications or a KUDO package')
    .optionsGroup('Source:')
    .option('--name <name>', "the release's name; by default the source's")
    .option('-p, --param <key=value>', "set a chart's value or a KUDO parameter; repeatable", repeatable)
    .option('--values <file>', "a file of a chart's values or of KUDO parameters; repeatable", repeatable)
    .option('--pipe-image <image>', "the image that reads a KUDO pipe task's files; by default busybox:1.37")
    .option('--local <dir>', "use this working tree in place of an Application's repository")
    .option('--as-objects', 'deploy the Application objects themselves, not their sources')
    .optionsGroup('Options:');
}

/** For `openSource` and `resolverFor`. */
export function sourceOptionsOf(
  flags: SourceFlags & ClusterFlags,
  { warn, signal }: Pick<SourceOptions, 'warn' | 'signal'>,
): SourceOptions {
  const { param = [], values, pipeImage, local, asObjects, kubeconfig, context, as, asGroup } = flags;
  return {
    parameters: param.map(keyAndValue),
    valueFiles: values,
    pipeImage: pipeImage || undefined,
    local,
    asObjects,
    cluster: { kubeconfig, context, as, asGroups: asGroup },
    env: process.env,
    signal,
    warn,
  };
}

function keyAndValue(text: string, index: number): [string, string] {
  const equals = text.indexOf('=');
  // The text is not repeated, since it may be a password.
  if (equals < 1) throw new InputError(`-p takes KEY=VALUE, and number ${index + 1} has no ${equals ? '"="' : 'key'}`);
  return [text.slice(0, equals), text.slice(equals + 1)];
}

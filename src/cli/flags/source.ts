import type { Command } from 'commander';
import { InputError } from '../../model/errors.ts';
import type { SourceOptions } from '../../sources/options.ts';
import { type ClusterFlags, repeatable } from './common.ts';

// What apply, diff and render share. This file loads at every start, so it imports nothing heavy.

export interface SourceFlags {
  name?: string;
  param?: string[];
  values?: string[];
  setString?: string[];
  setFile?: string[];
  setJson?: string[];
  version?: string;
  plainHttp?: boolean;
  pipeImage?: string;
  local?: string;
  asObjects?: boolean;
}

export function withSource(command: Command): Command {
  return command
    .argument(
      '<source>',
      'manifests (a file, a folder or -), a kustomization, a chart (a path, repo/chart or oci://), Applications or a KUDO package',
    )
    .optionsGroup('Source:')
    .option('--name <name>', "the release's name; by default the source's")
    .option('-p, --param <key=value>', "set a chart's value or a KUDO parameter; repeatable", repeatable)
    .option('--values <file>', "a file of a chart's values or of KUDO parameters; repeatable", repeatable)
    .option('--set-string <key=value>', "set a chart's value to a string, as Helm does; repeatable", repeatable)
    .option('--set-file <key=path>', "set a chart's value to a file's content, as Helm does; repeatable", repeatable)
    .option('--set-json <key=json>', "set a chart's value to JSON, as Helm does; repeatable", repeatable)
    .option('--version <version>', 'the version or range of a repo/chart or oci:// chart; by default the latest')
    .option('--plain-http', 'fetch an oci:// chart without TLS')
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
  const { setString, setFile, setJson, version, plainHttp } = flags;
  return {
    parameters: param.map(keyAndValue),
    valueFiles: values,
    ...{ setString, setFile, setJson, version, plainHttp },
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

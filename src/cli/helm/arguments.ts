/** Helm's own command line. It is passed on as typed; only what Verdict has to know is read from it. */

import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { fileError } from '../../files/bytes/read-file.ts';
import type { Environment } from '../../kube/config/kubeconfig.ts';

export interface HelmFlag {
  /** The long name, where there is one. */
  name: string;
  value?: string;
}

export interface HelmArguments {
  positionals: string[];
  flags: HelmFlag[];
  /** With the global flags, so that every later Helm command goes to the same cluster. */
  env: Environment;
}

/** Helm gives a plugin these flags as variables: pkg/cmd/load_plugins.go in https://github.com/helm/helm. */
const VARIABLES: Record<string, string> = {
  namespace: 'HELM_NAMESPACE',
  kubeconfig: 'KUBECONFIG',
  'kube-context': 'HELM_KUBECONTEXT',
  'kube-apiserver': 'HELM_KUBEAPISERVER',
  'kube-token': 'HELM_KUBETOKEN',
  'kube-as-user': 'HELM_KUBEASUSER',
  'kube-as-group': 'HELM_KUBEASGROUPS',
  'kube-ca-file': 'HELM_KUBECAFILE',
  'kube-tls-server-name': 'HELM_KUBETLS_SERVER_NAME',
  'kube-insecure-skip-tls-verify': 'HELM_KUBEINSECURE_SKIP_TLS_VERIFY',
  'registry-config': 'HELM_REGISTRY_CONFIG',
  'repository-cache': 'HELM_REPOSITORY_CACHE',
  'repository-config': 'HELM_REPOSITORY_CONFIG',
};

/** The other flags of Helm 3.19 and 4.2 whose value may be the next word. */
const WITH_VALUE =
  `burst-limit ca-file cert-file color colour content-cache description history-max key-file keyring labels
  name-template output password post-renderer post-renderer-args qps repo server-side set set-file set-json set-literal
  set-string timeout username values version`.split(/\s+/);
const SHORT: Record<string, string> = { namespace: 'n', values: 'f', output: 'o', labels: 'l' };

const OPTIONS = Object.fromEntries(
  [...WITH_VALUE, ...Object.keys(VARIABLES)]
    .filter((name) => name !== 'kube-insecure-skip-tls-verify')
    .map((name) => [name, { type: 'string' as const, ...(name in SHORT && { short: SHORT[name] }) }]),
);

export function parseHelmArguments(verb: string, args: string[], given: Environment): HelmArguments {
  const options = verb === 'install' ? { ...OPTIONS, 'server-side': { type: 'boolean' as const } } : OPTIONS;
  const { tokens, positionals } = parseArgs({ args, options, strict: false, tokens: true });
  const all = tokens.flatMap((token): HelmFlag[] => {
    if (token.kind !== 'option') return [];
    const isJoined = token.inlineValue && !token.rawName.startsWith('--');
    return [{ name: token.name, value: isJoined ? token.value?.replace(/^=/, '') : token.value }];
  });
  const env = { ...given };
  for (const [flag, variable] of Object.entries(VARIABLES)) {
    const values = all.filter(({ name }) => name === flag).map(({ value = 'true' }) => value);
    if (values.length > 0) env[variable] = flag === 'kube-as-group' ? values.join() : values.at(-1);
  }
  return { positionals, flags: all.filter(({ name }) => !Object.hasOwn(VARIABLES, name)), env };
}

/** The last value of any of these flags. One that stands alone is `true`. */
export function valueOfFlag(flags: readonly HelmFlag[], ...names: string[]): string | undefined {
  const found = flags.findLast(({ name }) => names.includes(name));
  return found && (found.value ?? 'true');
}

export function isOn(flags: readonly HelmFlag[], name: string): boolean {
  return !['false', 'none', 'hookOnly'].includes(valueOfFlag(flags, name) ?? 'false');
}

export function wordsOf(flags: readonly HelmFlag[]): string[] {
  return flags.map(
    ({ name, value }) => `${name.length > 1 ? '--' : '-'}${name}${value === undefined ? '' : `=${value}`}`,
  );
}

const PIPE = /(?<=^|[,=])(?:-|\/dev\/stdin|\/(?:dev|proc\/self)\/fd\/\d+)(?=,|$)/g;

/** Helm runs more than once, but `-f -` and `-f <(sops -d values.yaml)` can be read only once. */
export async function withPipesSaved(flags: readonly HelmFlag[], folder: string): Promise<HelmFlag[]> {
  const copies = new Map<string, string>();
  const copyOf = (pipe: string): string => {
    const copy = copies.get(pipe) ?? join(folder, `values-${copies.size}`);
    copies.set(pipe, copy);
    return copy;
  };
  const saved = flags.map(({ name, value }) => ({
    name,
    value: name === 'values' || name === 'set-file' ? value?.replace(PIPE, copyOf) : value,
  }));
  for (const [pipe, copy] of copies) {
    const content = pipe === '-' || pipe === '/dev/stdin' ? process.stdin : createReadStream(pipe);
    await writeFile(copy, content).catch((error: unknown) => {
      throw fileError(pipe, error);
    });
  }
  return saved;
}

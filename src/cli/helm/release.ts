/** One Helm release, reached through the Helm that runs the plugin and through a client for the same cluster. */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { onAbort } from '../../async/abort.ts';
import { connect, type KubeClient } from '../../kube/client.ts';
import type { Environment } from '../../kube/config/kubeconfig.ts';
import { InputError } from '../../model/errors.ts';
import type { Ref } from '../../model/ref.ts';
import { numberAt, textAt } from '../../model/untrusted.ts';
import type { Query } from '../../observe/targets.ts';
import { refOfManifest } from '../../plan/plan-contents.ts';
import { parseOutput } from '../../sources/manifest.ts';
import { failedTo, ProgramError, runProgram } from '../../sources/program.ts';
import { parseYaml } from '../../syntax/yaml.ts';

export interface HelmRelease {
  name: string;
  namespace: string;
  client: KubeClient;
  env: Environment;
  signal?: AbortSignal;
}

export interface Revision {
  revision: number;
  status: string;
}

function connectAsHelm(env: Environment): Promise<KubeClient> {
  const { HELM_KUBEAPISERVER: server, HELM_KUBETOKEN: token, HELM_KUBECAFILE: ca } = env;
  const isInsecure = env.HELM_KUBEINSECURE_SKIP_TLS_VERIFY === 'true';
  const trust = {
    'insecure-skip-tls-verify': isInsecure,
    'certificate-authority': ca ? resolve(ca) : undefined,
    'certificate-authority-data': undefined,
  };
  const cluster = {
    ...(server && { server }),
    ...(env.HELM_KUBETLS_SERVER_NAME && { 'tls-server-name': env.HELM_KUBETLS_SERVER_NAME }),
    ...((ca || isInsecure) && trust),
  };
  return connect({
    env,
    context: env.HELM_KUBECONTEXT || undefined,
    as: env.HELM_KUBEASUSER || undefined,
    asGroups: env.HELM_KUBEASGROUPS ? env.HELM_KUBEASGROUPS.split(',') : undefined,
    overrides: { cluster, user: token ? { token, tokenFile: undefined } : {} },
  });
}

export async function withRelease<Result>(
  { name, env, signal }: Pick<HelmRelease, 'name' | 'env' | 'signal'>,
  work: (release: HelmRelease) => Promise<Result>,
): Promise<Result> {
  if (!/^(secrets?|configmaps?)?$/.test(env.HELM_DRIVER ?? ''))
    throw new InputError(
      `HELM_DRIVER is ${env.HELM_DRIVER}, but Verdict reads releases only from Secrets and ConfigMaps`,
    );
  const client = await connectAsHelm(env);
  try {
    await client.discover({ signal });
    const namespace = env.HELM_NAMESPACE || client.namespace;
    return await work({ name, namespace, client, env: { ...env, HELM_NAMESPACE: namespace }, signal });
  } finally {
    client.close();
  }
}

/** Runs a Helm command that changes nothing, and gives its output. */
export function askHelm({ env, signal }: HelmRelease, args: readonly string[]): Promise<string> {
  return runProgram(env.HELM_BIN || 'helm', args, { env, signal });
}

/** Runs Helm on the user's terminal, and gives its exit code. An interruption lets Helm record it and end by itself. */
export async function runHelm({ env, signal }: HelmRelease, args: readonly string[], stdout = 1): Promise<number> {
  signal?.throwIfAborted();
  const child = spawn(env.HELM_BIN || 'helm', args, { env: { ...env }, stdio: [0, stdout, 2] });
  const stopListening = onAbort([signal], () => child.kill('SIGTERM'));
  const [code] = await once(child, 'close').finally(stopListening);
  return typeof code === 'number' ? code : 1;
}

/** Oldest first. Empty if there is no such release. */
export async function readHistory(release: HelmRelease): Promise<Revision[]> {
  const listed = await askHelm(release, ['history', '--output=json', '--', release.name]).catch((error: unknown) =>
    error instanceof ProgramError && error.message.includes('release: not found')
      ? '[]'
      : failedTo(`read the history of ${release.name}`)(error),
  );
  return parseYaml(listed, 'helm history')
    .flat()
    .map((entry) => ({ revision: numberAt(entry, 'revision') ?? 0, status: textAt(entry, 'status') ?? '' }));
}

/** The objects of a revision, by default the latest, without its hooks. */
export async function readObjects(release: HelmRelease, revision?: number): Promise<Ref[]> {
  const flags = revision === undefined ? [] : [`--revision=${revision}`];
  const text = await askHelm(release, ['get', 'manifest', ...flags, '--', release.name]).catch(
    failedTo(`read the objects of ${release.name}`),
  );
  return parseOutput(text, 'helm get manifest').map(refOfManifest);
}

export async function queryForObjects(release: HelmRelease): Promise<Query> {
  const targets = await readObjects(release);
  // No targets would mean the whole namespace.
  return targets.length > 0 ? { targets, namespace: release.namespace } : queryForRelease(release);
}

export function queryForRelease(release: HelmRelease): Query {
  return { targets: [{ spelling: 'helm', name: release.name }], namespace: release.namespace };
}

import { accessSync, constants, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { readTextFile } from '../../files/bytes/read-file.ts';
import { InputError } from '../../model/errors.ts';
import { at, listAt, textAt } from '../../model/untrusted.ts';
import { parseYaml } from '../../syntax/yaml.ts';
import type { Environment } from './kubeconfig.ts';

// A kuberc file can limit the credential plugins that a kubeconfig may run.
// https://github.com/kubernetes/kubectl/blob/dee3483a3/pkg/kuberc/kuberc.go
// https://github.com/kubernetes/client-go/blob/32ce75a7d/plugin/pkg/client/auth/exec/exec.go

async function readPreference(path: string, isRequired: boolean): Promise<unknown> {
  const text = await readTextFile(path, `Cannot read the kuberc file ${path}`).catch((error: Error) => {
    if (isRequired || error.cause !== 'ENOENT') throw error;
    return '';
  });
  // A mistake in a file that holds only kubectl's aliases is no reason to stop.
  if (!text.includes('credentialPlugin')) return undefined;
  // A misspelt kind must not switch the policy off.
  return parseYaml(text, path).find(
    (document) => at(document, 'credentialPluginPolicy') || at(document, 'credentialPluginAllowlist'),
  );
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function locate(command: string, env: Environment): string | undefined {
  const folders = /[\\/]/.test(command) ? ['.'] : (env.PATH ?? env.Path ?? '').split(delimiter).filter(Boolean);
  return folders.flatMap((folder) => [command, `${command}.exe`].map((name) => resolve(folder, name))).find(isProgram);
}

/** The program to start, if the policy allows it. Under an allowlist it is a path, so a kubeconfig's own PATH cannot swap it. */
export async function allowedProgram(program: string, env: Environment): Promise<string> {
  if (env.KUBERC === 'off' || env.KUBECTL_KUBERC === 'false') return program;
  const path = env.KUBERC || join(env.HOME || env.USERPROFILE || homedir(), '.kube', 'kuberc');
  const preference = await readPreference(path, Boolean(env.KUBERC));
  const policy = at(preference, 'credentialPluginPolicy') || 'AllowAll';
  const allowed = listAt(preference, 'credentialPluginAllowlist').flatMap(
    (entry) => textAt(entry, 'command') ?? textAt(entry, 'name') ?? [],
  );
  const refusal = (why: string): Error => new InputError(`The credential plugin ${program} may not run: ${why}`);
  if (policy === 'DenyAll') throw refusal(`${path} sets credentialPluginPolicy to DenyAll`);
  if (policy === 'AllowAll' && allowed.length === 0) return program;
  if (policy !== 'Allowlist')
    throw refusal(`in ${path}, credentialPluginPolicy must be AllowAll, DenyAll, or Allowlist with a list`);
  const found = locate(program, env);
  if (found === undefined) throw refusal('it is not installed, or not on the PATH');
  if (allowed.some((command) => locate(command, env) === found)) return found;
  throw refusal(`add ${found} to credentialPluginAllowlist in ${path}, if you trust it`);
}

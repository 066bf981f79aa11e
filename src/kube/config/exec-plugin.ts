import { spawn } from 'node:child_process';
import { resolve } from 'node:path';
import { isatty } from 'node:tty';
import { fileProblem } from '../../files/bytes/read-file.ts';
import { ClusterError, InputError } from '../../model/errors.ts';
import { at, type Fields, fieldsAt, flagAt, isFields, listAt, textAt } from '../../model/untrusted.ts';
import { parseYaml } from '../../syntax/yaml.ts';
import type { Endpoint } from './endpoint.ts';
import type { Environment, KubeconfigEntry } from './kubeconfig.ts';
import { allowedProgram } from './plugin-policy.ts';

export interface PluginCall {
  user: KubeconfigEntry;
  cluster: KubeconfigEntry;
  endpoint: Endpoint;
  env: Environment;
  /** Ends a plugin that is still running. */
  signal: AbortSignal;
}

export interface PluginAnswer {
  token?: string;
  cert?: string;
  key?: string;
  expires?: number;
}

const API_VERSIONS = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];
const UNATTENDED_TIMEOUT_MS = 120_000;
/** What a plugin in Go writes for a credential that does not expire. */
const GO_ZERO_TIME = '0001-01-01T00:00:00Z';
const OUTPUT_LIMIT = 1 << 20;

/** Runs the user's credential plugin. Its standard error is ours, since that is where it asks people to log in. */
export async function runPlugin(call: PluginCall): Promise<PluginAnswer> {
  const exec = fieldsAt(call.user.fields, 'exec');
  const command = textAt(exec, 'command');
  if (!command) throw new InputError("The kubeconfig's credential plugin has no command");
  const apiVersion = textAt(exec, 'apiVersion') ?? '';
  if (!API_VERSIONS.includes(apiVersion)) {
    throw new InputError(
      `The credential plugin ${command} needs the apiVersion ${API_VERSIONS.join(' or ')}, not "${apiVersion}"; make the kubeconfig anew with a current tool`,
    );
  }
  const program = await allowedProgram(/[\\/]/.test(command) ? resolve(call.user.folder, command) : command, call.env);
  const interactive = isInteractive(exec, command);
  const cluster = flagAt(exec, 'provideClusterInfo') ? clusterInfo(call) : undefined;
  const env: Record<string, string | undefined> = { ...call.env };
  for (const pair of listAt(exec, 'env')) env[textAt(pair, 'name') ?? ''] = String(at(pair, 'value') ?? '');
  env.KUBERNETES_EXEC_INFO = JSON.stringify({ kind: 'ExecCredential', apiVersion, spec: { cluster, interactive } });

  const output = await new Promise<string>((done, failed) => {
    const fail = (problem: string): void => failed(new ClusterError(`The credential plugin ${command} ${problem}`));
    const child = spawn(program, listAt(exec, 'args').map(String), {
      env,
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    });
    const stop = (problem: string): void => {
      fail(problem);
      child.kill('SIGKILL');
      child.stdout.destroy();
    };
    const onAbort = (): void => stop('was stopped');
    const timer = interactive ? undefined : setTimeout(stop, UNATTENDED_TIMEOUT_MS, 'gave no answer in 2 minutes');
    call.signal.addEventListener('abort', onAbort);
    if (call.signal.aborted) onAbort();
    let text = '';
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      text += chunk;
      if (text.length > OUTPUT_LIMIT) stop('printed more than 1 MiB');
    });
    child.on('error', (error) => fail(startProblem(error, exec)));
    child.on('close', (code, signal) => {
      clearTimeout(timer);
      call.signal.removeEventListener('abort', onAbort);
      if (code === 0) done(text);
      else fail(signal ? `was ended by ${signal}` : `failed with exit code ${code}; you may need to log in again`);
    });
  });
  return readAnswer(output, apiVersion, command);
}

function isInteractive(exec: Fields, command: string): boolean {
  const mode = textAt(exec, 'interactiveMode');
  if (mode === 'Always' && !isatty(0)) {
    throw new ClusterError(`The credential plugin ${command} needs a terminal (interactiveMode: Always)`);
  }
  return mode !== 'Never' && isatty(0);
}

function clusterInfo({ cluster: { fields }, endpoint }: PluginCall): Fields {
  const extension = listAt(fields, 'extensions').find(
    (item) => textAt(item, 'name') === 'client.authentication.k8s.io/exec',
  );
  return {
    server: textAt(fields, 'server'),
    'tls-server-name': endpoint.serverName,
    'insecure-skip-tls-verify': endpoint.insecure || undefined,
    'certificate-authority-data': endpoint.ca && Buffer.from(endpoint.ca).toString('base64'),
    'proxy-url': textAt(fields, 'proxy-url'),
    'disable-compression': !endpoint.compress || undefined,
    config: at(extension, 'extension') ?? null,
  };
}

function startProblem(error: Error, exec: Fields): string {
  if (textAt(error, 'code') !== 'ENOENT') return `could not be started: ${fileProblem(error)}`;
  const hint = textAt(exec, 'installHint')?.trim();
  return `is not installed, or not on the PATH${hint ? `. ${hint}` : ''}`;
}

/** kubectl takes YAML too. */
function parsed(output: string): unknown {
  try {
    return /^\s*\{/.test(output) ? JSON.parse(output.trim()) : parseYaml(output, 'plugin')[0];
  } catch {
    return undefined;
  }
}

/** What the plugin printed is a credential, so no message quotes it. */
function readAnswer(output: string, apiVersion: string, command: string): PluginAnswer {
  const wrong = (problem: string): Error => new ClusterError(`The credential plugin ${command} ${problem}`);
  const answer = parsed(output);
  if (!isFields(answer)) throw wrong('did not print an ExecCredential in JSON');
  if (textAt(answer, 'apiVersion') !== apiVersion) {
    throw wrong(`did not answer in ${apiVersion}, the apiVersion that the kubeconfig gives it`);
  }
  const [token, cert, key, expiry] = ['token', 'clientCertificateData', 'clientKeyData', 'expirationTimestamp'].map(
    (field) => textAt(answer, 'status', field),
  );
  if (!cert !== !key) throw wrong('gave a certificate or a key, but not both');
  if (!token && !cert) throw wrong('gave neither a token nor a certificate');
  const expires = expiry === undefined || expiry === GO_ZERO_TIME ? undefined : Date.parse(expiry);
  if (Number.isNaN(expires)) throw wrong('gave an expirationTimestamp that is not a time');
  return { token, cert, key, expires };
}

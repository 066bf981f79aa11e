// Finds the login of the `argocd` command, in the places and in the order that it does.
// https://github.com/argoproj/argo-cd/blob/37ee0097cf/pkg/apiclient/apiclient.go
// https://github.com/argoproj/argo-cd/blob/37ee0097cf/util/localconfig/localconfig.go
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { readTextFile } from '../files/bytes/read-file.ts';
import { type Environment, nameAt } from '../kube/config/kubeconfig.ts';
import { InputError } from '../model/errors.ts';
import { flagAt, isFields, listAt, textAt } from '../model/untrusted.ts';
import { didYouMean } from '../model/wording.ts';
import { parseYaml } from '../syntax/yaml.ts';

export interface Login {
  /** With the root path. */
  url: URL;
  token: string | undefined;
  /** Where the token came from, for messages. */
  tokenSource: 'ARGOCD_AUTH_TOKEN' | 'ARGOCD_OPTS' | 'config';
  /** The `argocd` command can renew the token without a new login. */
  isRenewable: boolean;
  insecure: boolean;
  ca: string | undefined;
  cert: string | undefined;
  key: string | undefined;
  headers: Record<string, string>;
}

const USE_KUBECONFIG = 'Leave out --argocd to use the kubeconfig, or log in to the server with argocd login';

/** ARGOCD_OPTS holds long flags, quoted as in a shell. It may hold a token, so no message quotes it. */
function parseOptions(text: string): Map<string, string> {
  const pieces = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|(\s+)|([^'"\\\s]+)|./gs;
  const words = [''];
  for (const [, single, double, escaped, space, plain] of text.trim().matchAll(pieces)) {
    const piece = single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped ?? plain;
    if (space === undefined && piece === undefined) throw new InputError('ARGOCD_OPTS has a quote that is not closed');
    words.push(space === undefined ? `${words.pop()}${piece}` : '');
  }
  const options = new Map<string, string>();
  let open: string | undefined;
  for (const word of text.trim() === '' ? [] : words) {
    const [, flag = open, value] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [word, undefined, word];
    if (flag === undefined) throw new InputError('ARGOCD_OPTS must hold only long flags, such as --insecure');
    options.set(flag, value ?? 'true');
    open = value === undefined ? flag : undefined;
  }
  return options;
}

function defaultConfigPath(env: Environment): string {
  if (env.ARGOCD_CONFIG_DIR) return join(env.ARGOCD_CONFIG_DIR, 'config');
  const home = env.HOME || env.USERPROFILE || homedir();
  if (existsSync(join(home, '.argocd'))) return join(home, '.argocd', 'config');
  return join(env.XDG_CONFIG_HOME || join(home, '.config'), 'argocd', 'config');
}

async function readConfig(path: string): Promise<unknown> {
  const text = await readTextFile(path, `Cannot read Argo CD's config file ${path}`).catch((error: Error) =>
    error.cause === 'ENOENT' ? '' : Promise.reject(error),
  );
  const config = parseYaml(text, path)[0] ?? {};
  if (!isFields(config)) throw new InputError(`${path} is not a config file of the argocd command`);
  return config;
}

const withoutScheme = (address: string | undefined): string | undefined =>
  address?.replace(/^https?:\/\//i, '').replace(/(:443)?\/?$/, '');

/** A saved token goes only to the server that it was saved for. */
function chooseContext(config: unknown, path: string, wanted?: string, address?: string): unknown {
  const contexts = listAt(config, 'contexts');
  const name = wanted ?? nameAt(config, 'current-context');
  const named = contexts.find((context) => nameAt(context, 'name') === name);
  if (!named && name !== undefined && (wanted !== undefined || address === undefined)) {
    const names = contexts.flatMap((context) => nameAt(context, 'name') ?? []);
    throw new InputError(`${path} has no Argo CD context "${name}"${didYouMean(name, names)}`);
  }
  if (address === undefined) return named;
  return [named, ...contexts].find((context) => withoutScheme(textAt(context, 'server')) === withoutScheme(address));
}

function urlOf(address: string, isPlainText: boolean, rootPath = ''): URL {
  const full = address.includes('://') ? address : `${isPlainText ? 'http' : 'https'}://${address}`;
  const url = /^https?:/i.test(full) && URL.canParse(full) ? new URL(full) : undefined;
  if (!url || url.username || url.search)
    throw new InputError("Argo CD's server must be an address such as argocd.example.com or localhost:8080");
  url.pathname = (rootPath || url.pathname).split('/').filter(Boolean).join('/');
  return url;
}

/** From the file that a flag of ARGOCD_OPTS names, or else from the config file. */
async function readPem(
  flag: string,
  path: string | undefined,
  inline: string | undefined,
): Promise<string | undefined> {
  if (path === undefined && inline === undefined) return undefined;
  const pem =
    path === undefined
      ? Buffer.from(inline ?? '', 'base64').toString()
      : await readTextFile(path, `Cannot read the file of --${flag} in ARGOCD_OPTS`);
  if (pem.includes('-----BEGIN ')) return pem;
  const source = path === undefined ? "A certificate or key in Argo CD's config file" : `The file of --${flag}`;
  throw new InputError(`${source} is not PEM`);
}

function headersOf(list: string | undefined): Record<string, string> {
  const pairs = (list?.split(',') ?? []).map((header) => {
    const [, name, value = ''] = /^ *([\w-]+):([ -~]*)$/.exec(header) ?? [];
    if (!name) throw new InputError('--header in ARGOCD_OPTS must be NAME: VALUE, or several joined by commas');
    return [name.toLowerCase(), value.trim()];
  });
  return Object.fromEntries(pairs);
}

function tokenOf(given: Record<Login['tokenSource'], string | undefined>): Pick<Login, 'token' | 'tokenSource'> {
  const sources = ['ARGOCD_OPTS', 'ARGOCD_AUTH_TOKEN', 'config'] as const;
  const tokenSource = sources.find((source) => given[source]?.trim()) ?? 'config';
  const token = given[tokenSource]?.trim() || undefined;
  if (token && /[^!-~]/.test(token))
    throw new InputError("Argo CD's token holds a space, a line break or a character that is not ASCII");
  return { token, tokenSource };
}

/** `contextName` is one of `argocd context`. It wins over ARGOCD_SERVER, and brings its own token. */
export async function readLogin(env: Environment, contextName?: string): Promise<Login> {
  const options = parseOptions(env.ARGOCD_OPTS ?? '');
  const isOn = (flag: string): boolean => options.get(flag) === 'true';
  const path = options.get('config') ?? defaultConfigPath(env);
  const config = await readConfig(path);
  const usesEnvironment = contextName === undefined;
  const given = usesEnvironment ? options.get('server') || env.ARGOCD_SERVER?.trim() || undefined : undefined;
  const context = chooseContext(config, path, contextName, given);
  const address = given ?? textAt(context, 'server');
  const server = listAt(config, 'servers').find((one) => textAt(one, 'server') === textAt(context, 'server'));
  const user = listAt(config, 'users').find((one) => nameAt(one, 'name') === nameAt(context, 'user'));

  if (isOn('core') || flagAt(server, 'core'))
    throw new InputError(`The argocd command is in core mode, which has no API. ${USE_KUBECONFIG}`);
  if (isOn('port-forward') || options.has('port-forward-namespace'))
    throw new InputError(`--port-forward in ARGOCD_OPTS is not supported. ${USE_KUBECONFIG}`);
  if (address === undefined)
    throw new InputError(
      `Found no Argo CD login in ${path}. Run argocd login, or set ARGOCD_SERVER and ARGOCD_AUTH_TOKEN`,
    );

  const [ca, cert, key] = await Promise.all([
    readPem('server-crt', options.get('server-crt'), textAt(server, 'certificate-authority-data')),
    readPem('client-crt', options.get('client-crt'), textAt(server, 'client-certificate-data')),
    readPem('client-crt-key', options.get('client-crt-key'), textAt(server, 'client-certificate-key-data')),
  ]);
  if (!cert !== !key) throw new InputError("Argo CD's client certificate and its key must be given together");
  const rootPath = options.get('grpc-web-root-path') ?? textAt(server, 'grpc-web-root-path');
  return {
    url: urlOf(address, isOn('plaintext') || flagAt(server, 'plain-text') === true, rootPath),
    ...tokenOf({
      ARGOCD_OPTS: usesEnvironment ? options.get('auth-token') : undefined,
      ARGOCD_AUTH_TOKEN: usesEnvironment ? env.ARGOCD_AUTH_TOKEN : undefined,
      config: textAt(user, 'auth-token'),
    }),
    isRenewable: textAt(user, 'refresh-token') !== undefined,
    insecure: isOn('insecure') || flagAt(server, 'insecure') === true,
    ca,
    cert,
    key,
    headers: headersOf(options.get('header')),
  };
}

import { setMaxListeners } from 'node:events';
import { rootCertificates } from 'node:tls';
import type { Credential, Credentials } from '../kube/config/credentials.ts';
import type { Endpoint } from '../kube/config/endpoint.ts';
import type { Environment } from '../kube/config/kubeconfig.ts';
import { proxyFor } from '../kube/config/proxy.ts';
import { ApiError } from '../kube/errors.ts';
import { agentFor } from '../kube/http/agent.ts';
import { readText } from '../kube/http/body.ts';
import { DEFAULT_TIMING } from '../kube/http/timing.ts';
import { Transport } from '../kube/http/transport.ts';
import { formatTime, SECOND } from '../model/time.ts';
import { numberAt } from '../model/untrusted.ts';
import { shellWord } from '../model/wording.ts';
import { type ArgoConnection, ArgoRefusal, type ArgoRequest, parsed } from './api.ts';
import { type Login, readLogin } from './login.ts';

export interface OpenConnection extends ArgoConnection {
  /** Ends every request. */
  close(): void;
}

function endpointOf({ url, ca, insecure }: Login, env: Environment): Endpoint {
  return {
    url,
    server: url.origin + url.pathname.replace(/\/$/, ''),
    // The argocd command adds its authority to the usual ones.
    ca: ca && [ca, ...rootCertificates].join('\n'),
    insecure,
    serverName: undefined,
    proxy: proxyFor(url, undefined, env),
    compress: true,
    peer: {
      name: 'Argo CD',
      nameAdvice: 'use the name that is in it',
      trustAdvice: 'set ARGOCD_OPTS="--server-crt FILE"',
    },
  };
}

function adviceFor({ url, token, tokenSource, isRenewable }: Login, now: number): string {
  const logIn = `argocd login ${shellWord(url.host)}`;
  if (token === undefined) return `Found no token for it: run ${logIn}, or set ARGOCD_AUTH_TOKEN`;
  const claims = parsed(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  const expiry = (numberAt(claims, 'exp') ?? Infinity) * SECOND;
  const problem = expiry > 0 && expiry <= now ? `expired at ${formatTime(expiry)}` : 'is wrong or was revoked';
  if (tokenSource !== 'config') return `The token in ${tokenSource} ${problem}: set a new one`;
  return `The saved token ${problem}: run ${isRenewable ? 'argocd account get-user-info to renew it, or ' : ''}argocd relogin`;
}

/** Reads the login of the `argocd` command. Nothing is sent before the first request. */
export async function connectToArgoCd(env: Environment, context?: string): Promise<OpenConnection> {
  let login = await readLogin(env, context);
  const credentialOf = ({ token, cert, key }: Login): Credential => ({
    authorization: token && `Bearer ${token}`,
    cert,
    key,
  });
  let credential = credentialOf(login);
  const credentials: Credentials = {
    current: async () => credential,
    // During a long wait, the argocd command may have saved a new token.
    async renew(rejected: Credential): Promise<boolean> {
      const saved = await readLogin(env, context).catch(() => login);
      if (saved.url.href === login.url.href && saved.token !== login.token)
        [login, credential] = [saved, credentialOf(saved)];
      return credential !== rejected;
    },
  };

  const closing = new AbortController();
  const closed = closing.signal;
  setMaxListeners(0, closed);
  const endpoint = endpointOf(login, env);
  const timing = DEFAULT_TIMING;
  const agent = await agentFor(endpoint, timing.connect, closed);
  const headers = { 'user-agent': `kube-verdict/${PACKAGE_VERSION}`, ...login.headers };
  const transport = new Transport({ endpoint, credentials, agent, headers, timing, closed, onWarning: undefined });

  async function get({ isStream, ...request }: ArgoRequest): Promise<unknown> {
    try {
      if (isStream) return await readText(await transport.stream({ ...request, retry: false }, timing.readStall));
      return (await transport.request(request)).body;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      // A proxy's error page may repeat the request's headers.
      const secrets = [login.token, ...Object.values(login.headers)].filter((secret) => (secret?.length ?? 0) > 7);
      const message = secrets.reduce((text: string, secret = '') => text.replaceAll(secret, '***'), error.said);
      throw new ArgoRefusal(error.code, message);
    }
  }

  return {
    server: endpoint.server,
    loginAdvice: () => adviceFor(login, transport.clock.now()),
    now: () => transport.clock.now(),
    get,
    close(): void {
      closing.abort();
      agent.destroy();
    },
  };
}

import http from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { type ConnectionOptions, checkServerIdentity, createSecureContext, type SecureContextOptions } from 'node:tls';
import { InputError } from '../../model/errors.ts';
import type { Credential } from '../config/credentials.ts';
import type { Endpoint } from '../config/endpoint.ts';
import { hostOf } from '../config/proxy.ts';

/** Load balancers drop idle connections without a word, commonly after a minute. */
const IDLE_SOCKET_MS = 30_000;

const serverNameOf = ({ serverName, url }: Endpoint): string => serverName ?? hostOf(url);

export async function agentFor(endpoint: Endpoint, connectMs: number, closed: AbortSignal): Promise<http.Agent> {
  const agent: http.Agent & { options?: ConnectionOptions } = await poolFor(endpoint, connectMs, closed);
  // Newer Nodes reuse no connection whose request brought this check. In a constructor, it would meet the proxy too.
  agent.options = {
    ...agent.options,
    checkServerIdentity: (_host, certificate): Error | undefined =>
      checkServerIdentity(serverNameOf(endpoint), certificate),
  };
  return agent;
}

/** A pool without a limit: each watch holds a socket, and must not keep a request waiting. */
async function poolFor({ url, proxy }: Endpoint, connectMs: number, closed: AbortSignal): Promise<http.Agent> {
  const pool = { keepAlive: true, timeout: IDLE_SOCKET_MS };
  if (!proxy) return url.protocol === 'https:' ? new https.Agent(pool) : new http.Agent(pool);
  if (proxy.protocol.startsWith('socks')) {
    const { SocksProxyAgent } = await import('socks-proxy-agent');
    // As in Go, the proxy resolves the name: a private cluster's often resolves nowhere else.
    return new SocksProxyAgent(proxy.href.replace(/^socks5:/, 'socks5h:'), { keepAlive: true, timeout: connectMs });
  }
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  return new HttpsProxyAgent(proxy, { ...pool, signal: closed });
}

/** Given with each request, so that the pool keeps the connections of an old and a new certificate apart. */
export function tlsOptions(endpoint: Endpoint, { cert, key }: Credential): ConnectionOptions {
  if (endpoint.url.protocol !== 'https:') return {};
  const name = serverNameOf(endpoint);
  // Go trusts any certificate that it is given as an authority, root or not.
  const material: SecureContextOptions = { ca: endpoint.ca, cert, key, allowPartialTrustChain: true };
  try {
    return {
      cert,
      secureContext: createSecureContext(material),
      rejectUnauthorized: !endpoint.insecure,
      servername: isIP(name) ? '' : name,
    };
  } catch {
    throw new InputError('The client certificate and key are damaged, encrypted, or do not belong together');
  }
}

import { BlockList, isIP } from 'node:net';
import { InputError } from '../../model/errors.ts';
import type { Environment } from './kubeconfig.ts';

/** The proxy for a server: the kubeconfig's, else the environment's by the rules of Go's net/http. */
export function proxyFor(server: URL, configured: string | undefined, env: Environment): URL | undefined {
  if (configured) return parseProxy(configured, "The kubeconfig's proxy-url");
  const variable = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const address = env[variable] || env[variable.toLowerCase()];
  if (!address || isExempt(server, env.NO_PROXY || env.no_proxy || '')) return undefined;
  return parseProxy(address.includes('://') ? address : `http://${address}`, variable);
}

function parseProxy(address: string, source: string): URL {
  if (/^(https?|socks5h?):\/\//i.test(address) && URL.canParse(address)) return new URL(address);
  throw new InputError(`${source} must be an http://, https:// or socks5:// address`);
}

/** An IPv6 address loses its brackets. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

function isExempt(server: URL, noProxy: string): boolean {
  const host = hostOf(server);
  if (host === 'localhost' || inRange(host, '127.0.0.0/8') || host === '::1') return true;
  const port = server.port || (server.protocol === 'https:' ? '443' : '80');
  return noProxy.split(',').some((entry) => exempts(entry.trim().toLowerCase(), host, port));
}

function exempts(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  if (entry.includes('/')) return inRange(host, entry);
  const withPort = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(entry);
  if (withPort && withPort[3] !== port) return false;
  const name = withPort?.[1] ?? withPort?.[2] ?? entry;
  if (isIP(name)) return inRange(host, `${name}/${isIP(name) === 4 ? 32 : 128}`);
  if (name === '' || isIP(host)) return false;
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inRange(host: string, cidr: string): boolean {
  const [network = '', bits = ''] = cidr.split('/');
  const version = isIP(network);
  if (version === 0 || version !== isIP(host)) return false;
  if (!/^\d+$/.test(bits) || Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const range = new BlockList();
  range.addSubnet(network, Number(bits), family);
  return range.check(host, family);
}

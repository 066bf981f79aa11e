import { createHash, timingSafeEqual } from 'node:crypto';
import { BlockList, isIP } from 'node:net';
import { InputError } from '../model/errors.ts';

const SHORTEST_TOKEN = 16;

/** The page's one inline script is allowed by its hash. */
export function securityHeaders(html: string): Record<string, string> {
  const [, script = ''] = /<script>([^<]*)<\/script>/.exec(html) ?? [];
  const hash = createHash('sha256').update(script).digest('base64');
  return {
    'content-security-policy': [
      "default-src 'none'",
      "script-src 'self'",
      `script-src-elem 'self' 'sha256-${hash}'`,
      "style-src 'self'",
      "img-src 'self'",
      "connect-src 'self'",
      "base-uri 'none'",
      "form-action 'none'",
      "frame-ancestors 'none'",
      "require-trusted-types-for 'script'",
    ].join('; '),
    'x-content-type-options': 'nosniff',
    'cross-origin-resource-policy': 'same-origin',
    'referrer-policy': 'no-referrer',
    'cache-control': 'no-store',
  };
}

export function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  const family = isIP(host);
  return family === 0 ? host.toLowerCase() === 'localhost' : loopback.check(host, family === 6 ? 'ipv6' : 'ipv4');
}

/** Any site can point a name of its own at loopback, and have a browser read from there. Its Host gives it away. */
export function namesLoopback(hostHeader: string | undefined): boolean {
  const [, bracketed, plain] = /^(?:\[([^\]]+)\]|([^:]+))(?::\d+)?$/.exec(hostHeader ?? '') ?? [];
  return isLoopback(bracketed ?? plain ?? '');
}

export function requireSafe(address: string, token: string | undefined): void {
  if (token === undefined && !isLoopback(address)) {
    throw new InputError(
      `Listening on ${address} would show the cluster to others, so it needs a token: give --token-file or set VERDICT_SERVE_TOKEN`,
    );
  }
  if (token !== undefined && (token.length < SHORTEST_TOKEN || !/^[!-~]+$/.test(token))) {
    throw new InputError(
      `The token must be one word of at least ${SHORTEST_TOKEN} ASCII characters; "openssl rand -hex 24" makes one`,
    );
  }
}

export function bears(authorization: string | undefined, token: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(/^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1] ?? ''), digest(token));
}

import { InputError } from '../../model/errors.ts';
import { flagAt, textAt } from '../../model/untrusted.ts';
import type { Environment, KubeconfigEntry } from './kubeconfig.ts';
import { readPem } from './pem.ts';
import { proxyFor } from './proxy.ts';

/** Where the API server is, and how to know it. */
export interface Endpoint {
  url: URL;
  /** The address with its path prefix, and without a trailing slash or a password. */
  server: string;
  ca: string | undefined;
  insecure: boolean;
  serverName: string | undefined;
  proxy: URL | undefined;
  compress: boolean;
  /** For messages about a server that no kubeconfig names. */
  peer?: { name: string; nameAdvice: string; trustAdvice: string };
}

export async function readEndpoint(cluster: KubeconfigEntry, env: Environment): Promise<Endpoint> {
  const address = textAt(cluster.fields, 'server')?.trim();
  if (!address) throw new InputError("The kubeconfig's cluster has no server address");
  const full = address.includes('://') ? address : `http://${address}`;
  if (!/^https?:/i.test(full) || !URL.canParse(full)) {
    throw new InputError("The kubeconfig's server must be an address such as https://host:6443");
  }
  const url = new URL(full);
  const ca = await readPem(cluster, 'certificate-authority');
  const insecure = flagAt(cluster.fields, 'insecure-skip-tls-verify') ?? false;
  if (ca && insecure) {
    throw new InputError('The kubeconfig sets both a certificate-authority and insecure-skip-tls-verify; keep one');
  }
  return {
    url,
    server: url.origin + url.pathname.replace(/\/+$/, ''),
    ca,
    insecure,
    serverName: textAt(cluster.fields, 'tls-server-name'),
    proxy: proxyFor(url, textAt(cluster.fields, 'proxy-url'), env),
    compress: !flagAt(cluster.fields, 'disable-compression'),
  };
}

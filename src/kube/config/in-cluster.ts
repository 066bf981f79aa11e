import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment, KubeconfigEntry } from './kubeconfig.ts';

export const SERVICE_ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';

export interface PodIdentity {
  cluster: KubeconfigEntry;
  user: KubeconfigEntry;
  namespace: string | undefined;
}

/** The pod's own cluster and service account, when this process runs in a pod that has one. */
export function podIdentity(env: Environment, folder: string): PodIdentity | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  if (!host || !port || !existsSync(join(folder, 'token'))) return undefined;
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  const authority = existsSync(join(folder, 'ca.crt')) ? 'ca.crt' : undefined;
  const namespaceFile = join(folder, 'namespace');
  const mounted = existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : '';
  return {
    cluster: { fields: { server, 'certificate-authority': authority }, folder },
    user: { fields: { tokenFile: 'token' }, folder },
    namespace: env.POD_NAMESPACE || mounted || undefined,
  };
}

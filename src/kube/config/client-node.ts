import { at, type Fields, textAt } from '../../model/untrusted.ts';
import type { Kubeconfig, KubeconfigEntry } from './kubeconfig.ts';

/** The part of a `KubeConfig` of @kubernetes/client-node that is read. */
export interface ClientNodeKubeConfig {
  readonly clusters: readonly { readonly name: string; readonly server: string }[];
  readonly users: readonly { readonly name: string }[];
  readonly contexts: readonly { readonly name: string; readonly cluster: string }[];
  readonly currentContext?: string;
}

const CLUSTER_FIELDS = {
  server: 'server',
  caData: 'certificate-authority-data',
  caFile: 'certificate-authority',
  skipTLSVerify: 'insecure-skip-tls-verify',
  tlsServerName: 'tls-server-name',
  proxyUrl: 'proxy-url',
};

const USER_FIELDS = {
  certData: 'client-certificate-data',
  certFile: 'client-certificate',
  keyData: 'client-key-data',
  keyFile: 'client-key',
  token: 'token',
  username: 'username',
  password: 'password',
  impersonateUser: 'as',
  exec: 'exec',
  authProvider: 'auth-provider',
};

const CONTEXT_FIELDS = { cluster: 'cluster', user: 'user', namespace: 'namespace' };

/** Reads the object's own fields, because what its `exportConfig` writes leaves some out. */
export function fromClientNode(config: ClientNodeKubeConfig): Kubeconfig {
  const users = entriesOf(config.users, USER_FIELDS);
  for (const { fields } of users.values()) unwrapProvider(fields);
  return {
    origin: 'the KubeConfig object',
    currentContext: config.currentContext || undefined,
    clusters: entriesOf(config.clusters, CLUSTER_FIELDS),
    users,
    contexts: entriesOf(config.contexts, CONTEXT_FIELDS),
  };
}

function entriesOf(
  items: readonly { name: string }[] | undefined,
  names: Record<string, string>,
): Map<string, KubeconfigEntry> {
  const entryOf = (item: object): KubeconfigEntry => ({
    fields: Object.fromEntries(Object.entries(names).map(([theirs, ours]) => [ours, at(item, theirs)])),
    folder: process.cwd(),
  });
  return new Map((items ?? []).map((item) => [item.name, entryOf(item)]));
}

/** That library spells a token file (as `loadFromCluster` makes), and sometimes a plugin, as an auth provider. */
function unwrapProvider(user: Fields): void {
  const tokenFile = textAt(user, 'auth-provider', 'config', 'tokenFile');
  const exec = at(user, 'auth-provider', 'config', 'exec');
  if (tokenFile || exec) Object.assign(user, { tokenFile, exec: user.exec ?? exec, 'auth-provider': undefined });
}

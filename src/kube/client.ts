import { setMaxListeners } from 'node:events';
import type { Fields } from '../model/untrusted.ts';
import { type ClientNodeKubeConfig, fromClientNode } from './config/client-node.ts';
import { credentialsFor } from './config/credentials.ts';
import { readEndpoint } from './config/endpoint.ts';
import { impersonationHeaders } from './config/impersonation.ts';
import { podIdentity, SERVICE_ACCOUNT_FOLDER } from './config/in-cluster.ts';
import { type Environment, loadKubeconfig } from './config/kubeconfig.ts';
import { selectContext } from './config/select.ts';
import { agentFor } from './http/agent.ts';
import { DEFAULT_TIMING, type RequestTiming } from './http/timing.ts';
import { type ApiRequest, type ApiResponse, Transport } from './http/transport.ts';
import { cachedDiscovery, type Discover } from './trusted-discovery.ts';

export interface ConnectOptions {
  /** A file's path, or a `KubeConfig` of @kubernetes/client-node. By default, what kubectl would read. */
  kubeconfig?: string | ClientNodeKubeConfig;
  context?: string;
  as?: string;
  asGroups?: readonly string[];
  /** Kubeconfig fields that win over the context's, as the flags `--server` and `--token` do for kubectl. */
  overrides?: { cluster: Fields; user: Fields };
  env?: Environment;
  /** Gets each of the server's warnings, such as a deprecation, once. */
  onWarning?: (warning: string) => void;
  timing?: Partial<RequestTiming>;
  serviceAccountFolder?: string;
}

export interface KubeClient {
  /** Undefined when a pod's service account is used. */
  readonly context: string | undefined;
  /** The context's namespace, or `default`. */
  readonly namespace: string;
  readonly server: string;
  readonly transport: Transport;
  /** The API server's time in milliseconds. Until its first answer, and while the two agree, it is the local time. */
  now(): number;
  /** Fails with an ApiError when the server says no, and a ConnectionError when it says nothing. */
  request(request: ApiRequest): Promise<ApiResponse>;
  discover: Discover;
  /** Ends every request and watch. */
  close(): void;
}

const NO_ENTRY = { fields: {}, folder: '.' };

/** Reads the configuration. Nothing is sent, and no credential plugin runs, before the first request. */
export async function connect(options: ConnectOptions = {}): Promise<KubeClient> {
  const { kubeconfig, env = process.env, onWarning } = options;
  const given = typeof kubeconfig === 'object';
  const config = given ? fromClientNode(kubeconfig) : await loadKubeconfig(kubeconfig, env);
  const pod = given ? undefined : podIdentity(env, options.serviceAccountFolder ?? SERVICE_ACCOUNT_FOLDER);
  const { overrides } = options;
  // With a server given, no kubeconfig is needed.
  const bare = overrides?.cluster.server ? { cluster: NO_ENTRY, user: NO_ENTRY, namespace: undefined } : undefined;
  const { context, namespace, ...chosen } = selectContext(config, options.context, pod ?? bare);
  const cluster = { ...chosen.cluster, fields: { ...chosen.cluster.fields, ...overrides?.cluster } };
  const user = { ...chosen.user, fields: { ...chosen.user.fields, ...overrides?.user } };

  const closing = new AbortController();
  const closed = closing.signal;
  setMaxListeners(0, closed);
  const timing = { ...DEFAULT_TIMING, ...options.timing };
  const endpoint = await readEndpoint(cluster, env);
  const credentials = await credentialsFor({ user, cluster, endpoint, env, signal: closed });
  const headers = { 'user-agent': `kube-verdict/${PACKAGE_VERSION}`, ...impersonationHeaders(user.fields, options) };
  const agent = await agentFor(endpoint, timing.connect, closed);
  const transport = new Transport({ endpoint, credentials, agent, headers, timing, closed, onWarning });
  return {
    context,
    namespace,
    server: endpoint.server,
    transport,
    now: () => transport.clock.now(),
    request: (request) => transport.request(request),
    discover: cachedDiscovery(transport),
    close(): void {
      closing.abort();
      agent.destroy();
    },
  };
}

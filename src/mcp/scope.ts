/** What the tools may reach. An agent chooses their arguments, so the limits are enforced on every request. */

import { type ConnectOptions, connect, type KubeClient } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import type { ApiRequest } from '../kube/http/transport.ts';
import { InputError } from '../model/errors.ts';
import type { ResourceType } from '../model/resource-type.ts';

/** One context, or the saved files. */
export interface Scope {
  /** Undefined for files, and for a pod's service account. */
  context?: string;
  /** Undefined for all of them. */
  namespaces?: readonly string[];
}

const RESOURCE_PATH = /^\/(?:api|apis\/(?<group>[^/]+))\/[^/]+\/(?:namespaces\/(?<namespace>[^/]+)\/)?(?<plural>[^/]+)/;
/** These are posted, but only ask what the user may do. */
const REVIEWS = /^(authorization|authentication)\.k8s\.io$/;

export function isInScope(
  { method = 'GET', path, query }: ApiRequest,
  { namespaces }: Scope,
  types: readonly ResourceType[],
): boolean {
  const { group = '', namespace, plural } = RESOURCE_PATH.exec(path)?.groups ?? {};
  if (method !== 'GET' && query?.dryRun !== 'All' && !REVIEWS.test(group)) return false;
  if (namespaces === undefined || plural === undefined) return true;
  if (namespace !== undefined) return namespaces.includes(namespace);
  return types.some((type) => type.group === group && type.plural === plural && !type.namespaced);
}

/** The first context is the default. */
export function chooseScope(scopes: readonly Scope[], context: string | undefined): Scope {
  const scope = scopes.find((each) => context === undefined || each.context === context);
  if (scope) return scope;
  const given = scopes.flatMap((each) => each.context ?? []).join(', ') || 'none';
  throw new InputError(`This server was not given the context ${context}. Its contexts: ${given}`);
}

/** The namespaces that a call is about. `[undefined]` is all of them. */
export function chooseNamespaces({ namespaces }: Scope, wanted: string | undefined): readonly (string | undefined)[] {
  if (wanted === undefined) return namespaces ?? [undefined];
  if (namespaces === undefined || namespaces.includes(wanted)) return [wanted];
  throw new InputError(`This server was not given the namespace ${wanted}. Its namespaces: ${namespaces.join(', ')}`);
}

export function chooseNamespace(scope: Scope, wanted: string | undefined): string | undefined {
  const chosen = chooseNamespaces(scope, wanted);
  if (chosen.length > 1) throw new InputError(`Give a namespace: one of ${chosen.join(', ')}`);
  return chosen[0];
}

/** Runs `work` with a client that refuses whatever is out of scope as RBAC would, so that nothing is claimed about it. */
export async function withScopedClient<Result>(
  login: ConnectOptions,
  scope: Scope,
  signal: AbortSignal,
  work: (client: KubeClient) => Promise<Result>,
): Promise<Result> {
  const client = await connect({ ...login, context: scope.context });
  try {
    const { all } = await client.discover({ signal });
    client.transport.guard = (request): void => {
      if (isInScope(request, scope, all)) return;
      const message = 'verdict mcp changes nothing, and reads only the namespaces that it was given';
      throw new ApiError(403, { message, details: { kind: 'requests' } });
    };
    return await work(client);
  } finally {
    client.close();
  }
}

// Apart from `ClusterOptions`, because the client's types need those of Node, which a user of the library may not have.

import type { KubeClient } from '../kube/client.ts';
import type { ClusterOptions } from './cluster-options.ts';

/** The API client is loaded on first use, as `assess` needs none. */
export async function openClient({ kubeconfig, context, as, asGroups }: ClusterOptions): Promise<KubeClient> {
  const { connect } = await import('../kube/client.ts');
  return connect({ kubeconfig, context, as, asGroups });
}

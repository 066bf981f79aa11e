import { connect, type KubeClient } from '../kube/client.ts';
import type { ClusterFlags } from './flags/common.ts';

/** Runs `work` with a client for the cluster that the flags name, and closes it afterwards. */
export async function withCluster<Result>(
  { kubeconfig, context, as, asGroup }: ClusterFlags,
  work: (client: KubeClient) => Promise<Result>,
): Promise<Result> {
  const client = await connect({ kubeconfig, context, as, asGroups: asGroup });
  try {
    return await work(client);
  } finally {
    client.close();
  }
}

import type { ArgoConnection } from '../argocd/api.ts';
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

/** The same for Argo CD's API, with the login of the `argocd` command. */
export async function withArgoCd<Result>(
  { context }: ClusterFlags,
  work: (connection: ArgoConnection) => Promise<Result>,
): Promise<Result> {
  const { connectToArgoCd } = await import('../argocd/connect.ts');
  const connection = await connectToArgoCd(process.env, context);
  try {
    return await work(connection);
  } finally {
    connection.close();
  }
}

import type { Graph } from '../graph/graph.ts';
import { HELM_RELEASE, RELEASE, RELEASE_STEP } from '../graph/record-kinds.ts';
import type { KubeClient } from '../kube/client.ts';
import { getObject } from '../kube/objects.ts';
import { listAt, textAt } from '../model/untrusted.ts';
import { SECRETS } from '../objects/core-types.ts';

const MOST_SECRETS = 50;

/**
 * Teaches the graph's mask the Secrets of the releases in a namespace, as their pods may log them. Whoever judges a
 * release reads its records, which hold the same values. No other Secret is read, and one that is refused is skipped.
 */
export async function maskReleaseSecrets(
  client: KubeClient,
  graph: Graph,
  namespace: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const names = [HELM_RELEASE, RELEASE, RELEASE_STEP]
    .flatMap((kind) => graph.inScope({ ...kind, namespace }))
    .flatMap(({ body }) => [...listAt(body, 'spec', 'members'), ...listAt(body, 'spec', 'hooks')])
    .filter((member) => textAt(member, 'kind') === SECRETS.kind && textAt(member, 'namespace') === namespace)
    .flatMap((member) => textAt(member, 'name') ?? []);
  const read = async (name: string): Promise<void> => {
    const secret = await getObject(client, SECRETS, { namespace, name }, { signal });
    if (secret) graph.mask.learnCredentials(secret);
  };
  await Promise.allSettled([...new Set(names)].slice(0, MOST_SECRETS).map(read));
  // A log must not be quoted when the Secrets were still on their way.
  signal.throwIfAborted();
}

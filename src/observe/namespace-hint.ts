import { NAMESPACE } from '../graph/kinds/cluster.ts';
import type { Judgement } from '../judge/judgement.ts';
import type { KubeClient } from '../kube/client.ts';
import { listAll } from '../kube/list.ts';
import { SECOND } from '../model/time.ts';
import { didYouMean } from '../model/wording.ts';

export function foundNothing(judgements: readonly Judgement[]): boolean {
  return judgements.every(({ status, ref }) => status === 'Missing' && ref.namespace !== undefined);
}

/** Says so if a namespace does not exist. It is only a hint, so a refusal or a slow answer gives none. */
export async function namespaceHint(client: KubeClient, namespace: string | undefined): Promise<string[]> {
  if (namespace === undefined) return [];
  const options = { metadataOnly: true, retry: false, signal: AbortSignal.timeout(2 * SECOND) };
  const type = { ...NAMESPACE, plural: 'namespaces' };
  const names = (await listAll(client, type, options).catch(() => undefined))?.map(({ metadata }) => metadata.name);
  if (!names || names.includes(namespace)) return [];
  return [`There is no namespace ${namespace}${didYouMean(namespace, names)}`];
}

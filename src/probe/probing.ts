import type { ProbeFact } from '../graph/facts.ts';
import type { ApiObject } from '../kube/api-object.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { listAll } from '../kube/list.ts';
import { getObject } from '../kube/objects.ts';
import type { ServedTypes } from '../kube/served-types.ts';
import type { GroupKind } from '../model/ref.ts';

/** What every probe works with. */
export interface Probing {
  client: KubeClient;
  served: ServedTypes;
  /** Where the user is most likely allowed to write, best first. */
  namespaces: readonly string[];
  signal: AbortSignal;
}

export type Proof = Pick<ProbeFact, 'outcome' | 'message'>;

/** The whole of a cluster-scoped object, of which the graph holds only a part. Undefined if it is absent or out of sight. */
export async function wholeObject(
  { client, served, signal }: Probing,
  kind: GroupKind,
  name: string,
): Promise<ApiObject | undefined> {
  const type = served.byKind(kind);
  if (!type) return undefined;
  const unlessForbidden = (error: unknown): undefined => {
    if (!hasCode(error, 403)) throw error;
    return undefined;
  };
  const listed = await listAll(client, type, { fieldSelector: `metadata.name=${name}`, signal }).catch(unlessForbidden);
  return listed ? listed[0] : getObject(client, type, { name }, { signal }).catch(unlessForbidden);
}

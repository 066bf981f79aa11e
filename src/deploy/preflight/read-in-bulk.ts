import { type ApiObject, asObject, refOfObject } from '../../kube/api-object.ts';
import { pathOf } from '../../kube/paths.ts';
import { ClusterError } from '../../model/errors.ts';
import { refKey } from '../../model/ref.ts';
import { listAt } from '../../model/untrusted.ts';
import type { Manifest } from '../../plan/plan.ts';
import type { Session } from '../session.ts';

/** With fewer objects of a kind than this, asking for each is no slower than a list. */
const WORTH_A_LIST = 20;

/**
 * Some of the live objects, by key, for far fewer requests. Each list is one page, as the namespace may hold much that
 * is not ours, so an object that is not here may still exist.
 */
export async function readInBulk({ client }: Session, manifests: readonly Manifest[]): Promise<Map<string, ApiObject>> {
  const groups = new Map<string, { first: Manifest; size: number }>();
  for (const manifest of manifests) {
    const key = `${manifest.apiVersion}/${manifest.kind}/${manifest.metadata.namespace}`;
    groups.set(key, { first: manifest, size: (groups.get(key)?.size ?? 0) + 1 });
  }
  const pages = [...groups.values()].map(async ({ first, size }): Promise<ApiObject[]> => {
    const type = size < WORTH_A_LIST ? undefined : (await client.discover()).byApiVersion(first);
    if (!type) return [];
    try {
      const path = pathOf(type, { namespace: first.metadata.namespace });
      const { body } = await client.request({ path, query: { limit: 2 * size }, retry: false });
      return listAt(body, 'items').map((item) => asObject(item, type));
    } catch (error) {
      if (error instanceof ClusterError) return [];
      throw error;
    }
  });
  return new Map((await Promise.all(pages)).flat().map((object) => [refKey(refOfObject(object)), object]));
}

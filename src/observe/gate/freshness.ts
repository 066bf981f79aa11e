import type { Graph } from '../../graph/graph.ts';
import { type Ref, refKey } from '../../model/ref.ts';
import { SECOND } from '../../model/time.ts';
import type { Observer } from '../observer.ts';

/** A watch that has spoken this lately is alive. */
const LATELY = SECOND / 2;

/** Whether the graph holds that version of the object or a later one, or like the server holds none. */
export function hasReached(graph: Graph, key: string, version: string | undefined): boolean {
  const held = graph.resource(key);
  if (!held || version === undefined) return !held && version === undefined;
  // An API whose versions are not numbers gives no order, so nothing shows that the graph is behind.
  return !(Number(held.metadata.resourceVersion) < Number(version));
}

/**
 * A connection that has fallen silent looks like a cluster in which nothing happens. So before a wait ends, the
 * objects that it rests on are compared with fresh lists, except where a watch has just spoken and is not `doubted`.
 */
export async function isCurrent(
  observer: Observer,
  refs: readonly Ref[],
  { doubted, signal }: { doubted: boolean; signal: AbortSignal },
): Promise<boolean> {
  const feeds = new Set(refs.flatMap((ref) => observer.feedOf(ref) ?? []));
  const quiet = [...feeds].filter(({ heardAt }) => doubted || performance.now() - heardAt > LATELY);
  const listed = new Map(await Promise.all(quiet.map(async (feed) => [feed, await feed.versions(signal)] as const)));
  return refs.every((ref) => {
    const feed = observer.feedOf(ref);
    const versions = feed && listed.get(feed);
    return !versions || hasReached(observer.graph, refKey(ref), versions.get(refKey(ref)));
  });
}

import { type Ref, refKey } from '../../model/ref.ts';
import { SECOND } from '../../model/time.ts';
import type { Feed } from '../feed.ts';
import type { Observer } from '../observer.ts';

/** A watch that has spoken this lately is alive. */
const LATELY = SECOND / 2;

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
  const keysOf = (feed: Feed): string[] => refs.filter((ref) => observer.feedOf(ref) === feed).map(refKey);
  const answers = await Promise.all(quiet.map((feed) => feed.isCurrent(keysOf(feed), signal)));
  return !answers.includes(false);
}

/** The ways from Ingresses and Services to one cause. Each object has one next hop, so they form a tree. */

import { type Ref, refKey } from '../model/ref.ts';
import type { TracedCause } from '../wire/served.ts';
import type { Trouble } from './arrange.ts';
import { isRelease } from './releases.ts';

const MOST_WAYS = 5;

export interface Hop {
  ref: Ref;
  /** What leads to it. */
  sources: Hop[];
}

export interface OutageTree {
  cause: Hop;
  /** The keys of all that it shows. */
  keys: Set<string>;
}

const isEntrance = ({ kind }: Ref): boolean => /^(Ingress|HTTPProxy|VirtualService)$|Route(TCP|UDP)?$/.test(kind);
const carriesTraffic = (ref: Ref): boolean => isEntrance(ref) || ref.kind === 'Service';

/** Nothing for a cause that no traffic leads to. */
export function buildOutageTree({ cause, blocked }: Trouble<TracedCause>): OutageTree | undefined {
  const ways = [...blocked]
    .filter(([summary]) => !isRelease(summary))
    .map(([summary, own]): Ref[] => [summary, ...own.via].filter((ref) => refKey(ref) !== refKey(own)))
    .filter((way) => way.length > 0 && (way.some(carriesTraffic) || carriesTraffic(cause)))
    .sort((one, other) => Number(other.some(isEntrance)) - Number(one.some(isEntrance)) || other.length - one.length);
  if (ways.length === 0) return undefined;
  const root: Hop = { ref: cause, sources: [] };
  const hops = new Map([[refKey(cause), root]]);
  let drawn = 0;
  for (const way of ways) {
    const joinsAt = way.findIndex((ref) => hops.has(refKey(ref)));
    if (joinsAt === 0 || drawn === MOST_WAYS) continue;
    drawn += 1;
    const joint = way[joinsAt];
    let next = (joint && hops.get(refKey(joint))) ?? root;
    for (const ref of way.slice(0, joint ? joinsAt : undefined).reverse()) {
      const hop: Hop = { ref, sources: [] };
      next.sources.push(hop);
      hops.set(refKey(ref), hop);
      next = hop;
    }
  }
  return { cause: root, keys: new Set(hops.keys()) };
}

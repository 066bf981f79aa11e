import type { Graph } from '../graph/graph.ts';
import type { Judgement } from '../judge/judgement.ts';
import { labelOf } from '../model/ref.ts';
import { resolveResourceArg } from '../model/resource-type.ts';
import { isHealthyOrSuspended } from '../model/status.ts';
import { formatTime } from '../model/time.ts';
import { brief } from '../model/wording.ts';
import type { Detail, Moment, ShownEvent } from '../wire/served.ts';
import type { StoredVerdict } from './entry.ts';
import type { VerdictStore } from './verdict-store.ts';

const MOST_EVENTS = 20;

export function eventsUnder(graph: Graph, top: Judgement): ShownEvent[] {
  const reached = new Set([top]);
  for (const { children } of reached) {
    for (const { judgement } of children) if (!isHealthyOrSuspended(judgement.status)) reached.add(judgement);
  }
  return [...reached]
    .flatMap(({ key }) => graph.resource(key) ?? [])
    .flatMap((resource) => graph.eventsAbout(resource).reverse())
    .sort((one, other) => (other.last ?? 0) - (one.last ?? 0))
    .slice(0, MOST_EVENTS)
    .map(({ about, isWarning, reason, message, count, last }) => ({
      about: labelOf(about),
      isWarning,
      reason,
      message: brief(graph.mask.text(message)),
      count,
      last: last === undefined ? undefined : formatTime(last),
    }));
}

/** The newest moment is read as the present, so it must not be a stale Healthy. */
function timelineOf(store: VerdictStore, { judgement, timeline }: StoredVerdict): Moment[] {
  const since = store.staleSince(judgement);
  if (since === undefined) return timeline;
  const message = 'Disconnected from the cluster';
  return [{ at: formatTime(since), status: 'Unknown', reason: 'Stale', message }, ...timeline];
}

export interface Named {
  /** As kubectl spells it. */
  kind: string;
  namespace: string | undefined;
  name: string;
}

/** Any object that the store's graph holds, top-level or not. */
export function buildDetail(store: VerdictStore, { kind, namespace, name }: Named): Detail | undefined {
  const { view, source } = store;
  if (!view) return undefined;
  const [resource] = resolveResourceArg(kind, view.types).flatMap(
    (type) => view.graph.find(type, namespace ?? source.namespace, name) ?? [],
  );
  if (!resource) return undefined;
  const entry = store.entry(resource.key);
  const judgement = entry?.judgement ?? view.judge.of(resource);
  return {
    now: formatTime(store.now()),
    verdict: store.verdictOf(judgement),
    events: eventsUnder(view.graph, judgement),
    timeline: entry ? timelineOf(store, entry) : [],
  };
}

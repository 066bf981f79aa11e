import type { Graph } from '../graph/graph.ts';
import type { Judgement } from '../judge/judgement.ts';
import { toCause } from '../judge/root-cause.ts';
import type { Verdict } from '../model/report.ts';
import { formatTime } from '../model/time.ts';
import type { Moment, Release, Summary } from '../wire/served.ts';
import { MOST_CAUSES, traceCauses } from './trace-causes.ts';

const MOST_MOMENTS = 20;

/** A top-level object as the server holds it. */
export interface StoredVerdict {
  judgement: Judgement;
  statusSince: number;
  summary: Summary;
  /** Newest first. */
  timeline: Moment[];
}

export const idOf = (context: string, key: string): string => (context === '' ? key : `${context}/${key}`);

export interface Sighting {
  context: string;
  graph: Graph;
  judgement: Judgement;
  release: Release | undefined;
  now: number;
}

/** An object that is seen for the first time is dated by its own evidence, so that a restart does not make it new. */
export function entryAfter(
  before: StoredVerdict | undefined,
  { context, graph, judgement, release, now }: Sighting,
): StoredVerdict {
  const { ref, key, status, reason, message, since = now, deadline } = judgement;
  const at = before ? now : Math.min(since, now);
  const statusSince = before?.judgement.status === status ? before.statusSince : at;
  const isNews = before?.judgement.status !== status || before.judgement.reason !== reason;
  const earlier = before?.timeline ?? [];
  return {
    judgement,
    statusSince,
    timeline: isNews ? [{ at: formatTime(at), status, reason, message }, ...earlier].slice(0, MOST_MOMENTS) : earlier,
    summary: {
      id: idOf(context, key),
      context,
      ...ref,
      status,
      reason,
      message,
      statusSince: formatTime(statusSince),
      deadline:
        status === 'Progressing' && deadline !== undefined && deadline < Infinity ? formatTime(deadline) : undefined,
      waitsFor: status === 'Progressing' ? judgement.root?.message : undefined,
      ignored: judgement.ignored || undefined,
      release,
      causes: traceCauses(graph, judgement, now),
      suspect: status === 'Progressing' && judgement.root ? toCause(judgement.root) : undefined,
      advisories: judgement.advisories?.slice(0, MOST_CAUSES).map(toCause),
    },
  };
}

type Doubt = Pick<Verdict, 'status' | 'reason' | 'message'> & { statusSince: string; lastKnown: Verdict['status'] };

/** What replaces a verdict that rests on stale data. */
export function doubtOf({ status, message }: Judgement, staleSince: number): Doubt {
  return {
    status: 'Unknown',
    reason: 'Stale',
    message: `Disconnected from the cluster; last seen ${status}: ${message}`,
    statusSince: formatTime(staleSince),
    lastKnown: status,
  };
}

import { buildVerdict } from '../judge/build-report.ts';
import type { Judgement } from '../judge/judgement.ts';
import type { Cause, Verdict } from '../model/report.ts';
import { groupByCause } from '../model/root-causes.ts';
import { isFailure } from '../model/status.ts';
import { formatTime } from '../model/time.ts';
import type { Moment, Release, Summary } from '../wire/served.ts';

const MOST_MOMENTS = 20;
const MOST_CAUSES = 3;

/** A top-level object as the server holds it. */
export interface StoredVerdict {
  judgement: Judgement;
  statusSince: number;
  summary: Summary;
  /** Newest first. */
  timeline: Moment[];
}

export const idOf = (context: string, key: string): string => (context === '' ? key : `${context}/${key}`);

function findCauses(judgement: Judgement, now: number): Cause[] | undefined {
  if (!isFailure(judgement.status)) return undefined;
  const groups = groupByCause({ resources: [buildVerdict(judgement)], now: formatTime(now) });
  const failures = groups.filter(({ severity }) => severity === 'failure');
  return failures.length > 0 ? failures.slice(0, MOST_CAUSES).map(({ cause }) => cause) : undefined;
}

export interface Sighting {
  context: string;
  judgement: Judgement;
  release: Release | undefined;
  now: number;
}

/** An object that is seen for the first time is dated by its own evidence, so that a restart does not make it new. */
export function entryAfter(
  before: StoredVerdict | undefined,
  { context, judgement, release, now }: Sighting,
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
      causes: findCauses(judgement, now),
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

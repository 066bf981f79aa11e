import { compareText } from '../model/order.ts';
import { refKey } from '../model/ref.ts';
import type { Cause, Status } from '../model/report.ts';
import { similarityKey } from '../model/root-causes.ts';
import { severityOf } from '../model/status.ts';
import type { Summary } from '../wire/served.ts';

/** Stale objects keep their order, and what is ignored comes after all else that is unhealthy. */
const rankOf = ({ status, lastKnown, ignored }: Summary): number => (ignored ? 0.5 : severityOf(lastKnown ?? status));

export function worstFirst(summaries: Summary[]): Summary[] {
  return summaries.toSorted((one, other) => rankOf(other) - rankOf(one) || compareText(one.id, other.id));
}

export function tally(summaries: readonly Summary[]): Map<Status, number> {
  const counts = new Map<Status, number>();
  for (const { status, ignored } of summaries) if (!ignored) counts.set(status, (counts.get(status) ?? 0) + 1);
  return counts;
}

export interface Trouble<Kind extends Cause = Cause> {
  key: string;
  /** The first of the alike causes, which stands for them all. */
  cause: Kind;
  /** Each object with the cause as it has it. */
  blocked: Map<Summary, Kind>;
  /** False where the alike causes each need a fix of their own. */
  sharesFix: boolean;
}

/** Each cause once. As in a report, a node leads, then what is confirmed, then what blocks the most. */
export function byCause<Kind extends Cause>(
  summaries: readonly Summary[],
  causesOf: (summary: Summary) => Kind[] | undefined,
): Trouble<Kind>[] {
  const troubles = new Map<string, Trouble<Kind>>();
  for (const summary of summaries) {
    for (const cause of summary.ignored ? [] : (causesOf(summary) ?? [])) {
      const key = `${summary.context}/${similarityKey(cause)}`;
      const trouble = troubles.get(key) ?? { key, cause, blocked: new Map(), sharesFix: true };
      troubles.set(key, trouble);
      trouble.blocked.set(summary, cause);
      trouble.sharesFix &&= isSameOwner(trouble.cause, cause) || trouble.cause.fix === cause.fix;
    }
  }
  const weightOf = ({ cause }: Trouble): number => (cause.kind === 'Node' ? 2 : Number(cause.confirmed === true));
  return [...troubles.values()].sort(
    (one, other) => weightOf(other) - weightOf(one) || other.blocked.size - one.blocked.size,
  );
}

const isSameOwner = (one: Cause, other: Cause): boolean =>
  refKey(one.workload ?? one) === refKey(other.workload ?? other);

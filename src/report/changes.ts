import { refKey } from '../model/ref.ts';
import type { RankedCause, Report, Verdict } from '../model/report.ts';

/** An object's new verdict, without its children. */
export interface Change extends Omit<Verdict, 'children'> {
  time: string;
  /** Whether it is one of the report's `resources`, and not beneath one. */
  isTarget: boolean;
}

/** Gives, for each report in turn, what differs from those before it. A child that is Healthy from the start is no news. */
export function changeTracker(): (report: Report) => Change[] {
  const known = new Map<string, string>();
  return ({ resources, now }) => {
    const changes: Change[] = [];
    const targets = new Set(resources.map(refKey));
    const visited = new Set<string>();
    const visit = ({ children, ...verdict }: Verdict): void => {
      const key = refKey(verdict);
      for (const child of children) if (!child.ignored) visit(child);
      if (visited.has(key)) return;
      visited.add(key);
      const state = JSON.stringify([verdict.status, verdict.reason, verdict.message]);
      const isNews = known.has(key) ? known.get(key) !== state : targets.has(key) || verdict.status !== 'Healthy';
      known.set(key, state);
      if (isNews) changes.push({ time: now, isTarget: targets.has(key), ...verdict });
    };
    resources.forEach(visit);
    return changes;
  };
}

/** Gives, for each report in turn, the causes that say something new. New pods and counts are no news. */
export function causeTracker(): (report: Report) => RankedCause[] {
  const known = new Set<string>();
  return ({ causes }) =>
    causes.filter((cause) => {
      const key = JSON.stringify([
        refKey(cause.workload ?? cause),
        cause.diagnosis ?? cause.steps[0]?.text,
        cause.confirmed,
        cause.change?.revision,
        cause.severity === 'advisory' && cause.message,
      ]);
      return !known.has(key) && known.add(key);
    });
}

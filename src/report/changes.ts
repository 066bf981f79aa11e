import { refKey } from '../model/ref.ts';
import type { Report, Verdict } from '../model/report.ts';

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

import { compareText } from '../model/order.ts';
import type { Cause, Status } from '../model/report.ts';
import { similarityKey } from '../model/root-causes.ts';
import { severityOf } from '../model/status.ts';
import type { Release, ReleasePlan, Summary } from '../wire/served.ts';
import type { UrlState } from './url-state.ts';

export function releaseId(context: string, { tool, namespace = '', name }: Release): string {
  return [tool, namespace, name, context].join('/');
}

function searchedText({ kind, name, namespace, reason, message, waitsFor, release, causes = [] }: Summary): string {
  const blamed = causes.map((cause) => `${cause.kind}/${cause.name} ${cause.reason} ${cause.message}`);
  return `${kind}/${name} ${namespace ?? ''} ${reason} ${message} ${waitsFor ?? ''} ${release?.name ?? ''} ${blamed.join(' ')}`.toLowerCase();
}

/** By every filter but the status, as the counts of the statuses are taken from the result. */
export function inScope(summaries: Summary[], { q = '', namespace, kind, context, release }: UrlState): Summary[] {
  const words = q.toLowerCase().match(/\S+/g) ?? [];
  return summaries.filter((summary) => {
    if ((namespace && summary.namespace !== namespace) || (kind && summary.kind !== kind)) return false;
    if (context && summary.context !== context) return false;
    if (release && (!summary.release || releaseId(summary.context, summary.release) !== release)) return false;
    const text = words.length > 0 ? searchedText(summary) : '';
    return words.every((word) => text.includes(word));
  });
}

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

export interface Trouble {
  key: string;
  /** The first of the alike causes, which stands for them all. */
  cause: Cause;
  blocked: [Summary, ...Summary[]];
  /** False where the alike causes each need a fix of their own. */
  sharesFix: boolean;
}

/** Each root cause once, the one that blocks the most first. */
export function byCause(summaries: readonly Summary[]): Trouble[] {
  const troubles = new Map<string, Trouble>();
  for (const summary of summaries) {
    for (const cause of summary.ignored ? [] : (summary.causes ?? [])) {
      const key = `${summary.context}/${similarityKey(cause)}`;
      const trouble = troubles.get(key);
      if (trouble) {
        trouble.blocked.push(summary);
        trouble.sharesFix &&= trouble.cause.fix === cause.fix;
      } else troubles.set(key, { key, cause, blocked: [summary], sharesFix: true });
    }
  }
  return [...troubles.values()].sort((one, other) => other.blocked.length - one.blocked.length);
}

export interface ReleaseGroup {
  id: string;
  context: string;
  release: Release;
  members: Summary[];
  plan?: ReleasePlan;
}

/** In the order of their first members. With `unfiltered`, a plan that has written nothing yet is there too. */
export function byRelease(
  summaries: readonly Summary[],
  plans: Iterable<ReleasePlan>,
  unfiltered: boolean,
): ReleaseGroup[] {
  const groups = new Map<string, ReleaseGroup>();
  const groupFor = (context: string, release: Release): ReleaseGroup => {
    const id = releaseId(context, release);
    const group = groups.get(id) ?? { id, context, release, members: [] };
    groups.set(id, group);
    return group;
  };
  for (const summary of summaries)
    if (summary.release) groupFor(summary.context, summary.release).members.push(summary);
  for (const plan of plans) {
    const release: Release = { tool: 'verdict', namespace: plan.namespace, name: plan.name };
    if (unfiltered || groups.has(releaseId(plan.context, release))) groupFor(plan.context, release).plan = plan;
  }
  const isUnfinished = ({ plan }: ReleaseGroup): number => Number(plan !== undefined && plan.status !== 'deployed');
  return [...groups.values()].sort((one, other) => isUnfinished(other) - isUnfinished(one));
}

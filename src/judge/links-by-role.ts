import { maxBy } from '../model/order.ts';
import type { Patience } from '../model/report.ts';
import { isFailure, isHealthyOrSuspended, severityOf } from '../model/status.ts';
import type { LinkRole } from '../rules/finding.ts';
import type { Child, Judgement } from './judgement.ts';

export interface Linked {
  judgement: Judgement;
  role: LinkRole;
}

/** The linked objects, sorted by the say that they have. */
export interface LinksByRole {
  children: Child[];
  /** Their failure and their delay are the parent's. */
  needed: Judgement[];
  /** Only their failure is. */
  watched: Judgement[];
  explaining: Judgement[];
  /** Something needed, or all that explains the parent's wait, is unwell, but the user waived it. */
  hasWaivedNeed: boolean;
}

const PATIENCE_ORDER: readonly (Patience | undefined)[] = ['slow', 'struggling', 'blocked'];

export function strongestPatience(patiences: readonly (Patience | undefined)[]): Patience {
  return maxBy(patiences, (patience) => PATIENCE_ORDER.indexOf(patience)) ?? 'slow';
}

/** The one to blame: the worst, then one that cannot recover or has the strongest evidence against it. */
export function mostToBlame(judgements: readonly Judgement[]): Judgement | undefined {
  return maxBy(
    judgements,
    ({ status, isFinal, patience }) => severityOf(status) * 10 + (isFinal ? 5 : PATIENCE_ORDER.indexOf(patience)),
  );
}

/** Waived objects have no say, and neither has one with no status: it is evidence of nothing. */
function mayCount({ ignored, reason, status }: Judgement): boolean {
  return !ignored && !(reason === 'NoStatus' && status === 'Unknown');
}

/** What could not be seen is worth showing only as a member, and what is absent only where it matters. */
function isWorthShowing({ judgement: { reason, rule }, role }: Linked): boolean {
  return rule !== 'presence' || role === 'member' || (reason === 'NotFound' && role !== 'shows');
}

const NO_LINKS: LinksByRole = { children: [], needed: [], watched: [], explaining: [], hasWaivedNeed: false };

export function groupLinksByRole(allLinks: readonly Linked[], isUnwell: boolean): LinksByRole {
  if (allLinks.length === 0) return NO_LINKS;
  const links = allLinks.filter(isWorthShowing);
  const inRole = (...roles: LinkRole[]): Judgement[] =>
    links.filter(({ role }) => roles.includes(role)).map(({ judgement }) => judgement);
  const alternatives = inRole('one-of');
  const best = maxBy(alternatives, ({ status, ignored }) =>
    ignored && !isHealthyOrSuspended(status) ? -10 : -severityOf(status),
  );
  const wanted = [...inRole('needs', 'member'), ...(best ? [best] : [])];
  const needed = wanted.filter(mayCount);
  const watched = inRole('watches').filter((judgement) => mayCount(judgement) && isFailure(judgement.status));
  const explaining = isUnwell ? inRole('explains').filter(mayCount) : [];
  const counted = new Set([
    ...needed,
    ...watched,
    ...explaining,
    ...(best && !isHealthyOrSuspended(best.status) ? alternatives : []),
  ]);
  const shown = new Set(links.map(({ judgement }) => judgement));
  return {
    children: [...shown].map((judgement) => ({ judgement, counts: counted.has(judgement) })),
    needed,
    watched,
    explaining,
    hasWaivedNeed: [
      ...wanted,
      ...(explaining.every(({ status }) => isHealthyOrSuspended(status)) ? inRole('explains') : []),
    ].some(({ ignored, status }) => ignored && !isHealthyOrSuspended(status)),
  };
}

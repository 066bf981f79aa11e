import { maxBy } from '../model/order.ts';
import type { Patience } from '../model/report.ts';
import { isFailure, isHealthyOrSuspended, severityOf, worstOf } from '../model/status.ts';
import type { LinkRole } from '../rules/finding.ts';
import type { Child, Judgement } from './judgement.ts';

export interface Linked {
  judgement: Judgement;
  role: LinkRole;
}

/** An object's links, grouped by how they affect its status. */
export interface LinksByRole {
  children: Child[];
  /** Their failure and their delay are the parent's. */
  needed: Judgement[];
  /** Only their failure is. */
  watched: Judgement[];
  explaining: Judgement[];
  /** Something needed, or all that explains the parent's wait, is unhealthy, but the user ignored it. */
  hasIgnoredNeed: boolean;
}

const PATIENCE_ORDER: readonly (Patience | undefined)[] = ['slow', 'struggling', 'blocked'];

export function strongestPatience(patiences: readonly (Patience | undefined)[]): Patience {
  return maxBy(patiences, (patience) => PATIENCE_ORDER.indexOf(patience)) ?? 'slow';
}

/** The one to blame: the worst, then one that cannot recover, then the one with the strongest evidence against it. */
export function mostToBlame(judgements: readonly Judgement[]): Judgement | undefined {
  const worst = worstOf(judgements.map(({ status }) => status));
  const candidates = judgements.filter(({ status }) => status === worst);
  const final = candidates.find(({ isFinal }) => isFinal);
  return final ?? maxBy(candidates, ({ patience }) => PATIENCE_ORDER.indexOf(patience));
}

/** Ignored objects do not count, and neither does one with no status: it is evidence of nothing. */
function mayCount({ ignored, reason, status }: Judgement): boolean {
  return !ignored && !(reason === 'NoStatus' && status === 'Unknown');
}

/** What could not be seen is worth showing only as a member, and what is absent only where it matters. */
function isWorthShowing({ judgement: { absence }, role }: Linked): boolean {
  return !absence || role === 'member' || (absence === 'proven' && role !== 'shows');
}

const isIgnoredFault = ({ ignored, status }: Judgement): boolean => ignored === true && !isHealthyOrSuspended(status);

const NO_LINKS: LinksByRole = { children: [], needed: [], watched: [], explaining: [], hasIgnoredNeed: false };

export function groupLinksByRole(allLinks: readonly Linked[], isUnhealthy: boolean): LinksByRole {
  if (allLinks.length === 0) return NO_LINKS;
  const links = allLinks.filter(isWorthShowing);
  const inRole = (...roles: LinkRole[]): Judgement[] =>
    links.filter(({ role }) => roles.includes(role)).map(({ judgement }) => judgement);
  const alternatives = inRole('one-of');
  const best = maxBy(alternatives, (one) => (isIgnoredFault(one) ? -10 : -severityOf(one.status)));
  const wanted = [...inRole('needs', 'member'), ...(best ? [best] : [])];
  const needed = wanted.filter(mayCount);
  const watched = inRole('watches').filter((judgement) => mayCount(judgement) && isFailure(judgement.status));
  const explaining = isUnhealthy ? inRole('explains').filter(mayCount) : [];
  const counted = new Set([
    ...needed,
    ...watched,
    ...explaining,
    ...(best && !isHealthyOrSuspended(best.status) ? alternatives : []),
  ]);
  const isUnexplained = explaining.every(({ status }) => isHealthyOrSuspended(status));
  const shown = new Set(links.map(({ judgement }) => judgement));
  return {
    children: [...shown].map((judgement) => ({ judgement, counts: counted.has(judgement) })),
    needed,
    watched,
    explaining,
    hasIgnoredNeed: wanted.some(isIgnoredFault) || (isUnexplained && inRole('explains').some(isIgnoredFault)),
  };
}

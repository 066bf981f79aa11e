import type { Cause } from '../model/report.ts';
import type { Summary } from '../wire/served.ts';
import { releaseId } from './releases.ts';
import type { UrlState } from './url-state.ts';

const wordsOf = ({ kind, name, reason, diagnosis = '', message }: Cause): string =>
  `${kind}/${name} ${reason} ${diagnosis} ${message}`;

function searchedText(summary: Summary): string {
  const { kind, name, namespace, status, lastKnown, reason, message, release, causes, suspect, advisories } = summary;
  const explanations = [causes, suspect, advisories].flat().map((cause) => cause && wordsOf(cause));
  const own = [`${kind}/${name}`, namespace, status, lastKnown, reason, message, release?.name];
  return [...own, ...explanations, advisories && 'advisory advisories'].join(' ').toLowerCase();
}

/** By every filter but the status, as the counts of the statuses are taken from the result. */
export function inScope(summaries: Summary[], { q = '', namespace, kind, context, release }: UrlState): Summary[] {
  const words = q.toLowerCase().match(/\S+/g) ?? [];
  return summaries.filter((summary) => {
    if (namespace && summary.namespace !== namespace) return false;
    if (kind && summary.kind.toLowerCase() !== kind.toLowerCase()) return false;
    if (context && summary.context !== context) return false;
    if (release && (!summary.release || releaseId(summary.context, summary.release) !== release)) return false;
    const text = words.length > 0 ? searchedText(summary) : '';
    return words.every((word) => text.includes(word));
  });
}

/** In lower case. As in the API, commas separate them. */
export const chosenStatuses = ({ status = '' }: UrlState): string[] => status.toLowerCase().match(/[^\s,]+/g) ?? [];

/** An outage turns everything Unknown, and must not empty the list that someone is watching. */
export function withChosenStatus(summaries: Summary[], urlState: UrlState): Summary[] {
  const chosen = chosenStatuses(urlState);
  if (chosen.length === 0) return summaries;
  return summaries.filter(({ status, lastKnown = status }) =>
    [status, lastKnown].some((word) => chosen.includes(word.toLowerCase())),
  );
}

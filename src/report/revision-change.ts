import type { Cause, RevisionChange } from '../model/report.ts';
import { formatDuration, timeOf } from '../model/time.ts';
import { listing } from '../model/wording.ts';

const MOST_LINES = 8;
/** The summary names this many fields. */
const NAMED_IN_FULL = 3;

type Field = RevisionChange['fields'][number];

export const withoutTemplate = (path: string): string => path.replace(/spec\.template\.(?:spec\.)?/, '');

/** `env MODE`, `image`, `resources.limits.memory`. */
function shortName({ path }: Field): string {
  const variable = /\.env\[([^\]]{1,253})\]/.exec(path)?.[1];
  return variable === undefined ? withoutTemplate(path).replace(/containers\[[^\]]{1,253}\]\./, '') : `env ${variable}`;
}

function fieldLine({ path, from, to }: Field): string {
  if (from === undefined && to === undefined) return withoutTemplate(path);
  return `${withoutTemplate(path)}: ${from ?? '(not set)'} → ${to ?? '(not set)'}`;
}

/** `Revision 2 (by alice, 1m ago) changed env MODE; revision 1 still serves`, and a line for each field where that says more. */
export function changedLines({ change }: Cause, now: string): string[] {
  if (!change) return [];
  const { revision, previous, by, previousServes, fields } = change;
  const age = (timeOf(now) ?? NaN) - (timeOf(change.at) ?? NaN);
  const origin = [by && `by ${by}`, Number.isNaN(age) ? '' : `${formatDuration(age)} ago`].filter(Boolean).join(', ');
  const what = listing([...new Set(fields.map(shortName))]);
  const before = `revision ${previous} ${previousServes ? 'still serves' : 'no longer serves'}`;
  const lines = fields.slice(0, MOST_LINES).map(fieldLine);
  const saysMore =
    fields.length > NAMED_IN_FULL ||
    fields.some(({ path, from, to }) => (from ?? to) !== undefined || path.includes(' '));
  return [
    `Revision ${revision}${origin ? ` (${origin})` : ''} changed ${what}; ${before}`,
    ...(saysMore ? lines : []),
    ...(fields.length > MOST_LINES ? [`and ${fields.length - MOST_LINES} more, which -o json lists`] : []),
  ];
}

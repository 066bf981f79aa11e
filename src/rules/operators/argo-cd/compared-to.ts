import { compareText } from '../../../model/order.ts';
import type { Resource } from '../../../model/resource.ts';
import { at, isFields, listAt, textAt } from '../../../model/untrusted.ts';

/**
 * A value in the form that Argo CD's status would give it: keys in order, and no null or empty field.
 * In Helm values, `false` and `""` are settings, and stay.
 */
function normalized(value: unknown, isValues = false): unknown {
  if (Array.isArray(value))
    return value.length > 0 || isValues ? value.map((item) => normalized(item, isValues)) : null;
  if (!isFields(value)) return isValues || value ? value : null;
  const entries = Object.entries(value)
    .map(([key, field]) => [key, normalized(field, isValues || key === 'valuesObject')] as const)
    .filter(([, field]) => field !== null && field !== undefined)
    .sort(([a], [b]) => compareText(a, b));
  return entries.length > 0 ? entries : null;
}

function sourcesIn(holder: unknown): unknown {
  const several = listAt(holder, 'sources');
  return normalized(several.length > 0 ? several : at(holder, 'source'));
}

/** Older versions add the server to a destination that has only a name. */
function hasMoved(wanted: unknown, compared: unknown): boolean {
  if (normalized(compared) === null) return false;
  const cluster = textAt(wanted, 'name') === undefined ? 'server' : 'name';
  return [cluster, 'namespace'].some((key) => textAt(wanted, key) !== textAt(compared, key));
}

/** An Application has no observed generation, but its status repeats the source and destination that it is about. */
export function isAheadOfStatus({ body }: Resource): boolean {
  const compared = at(body, 'status', 'sync', 'comparedTo');
  if (hasMoved(at(body, 'spec', 'destination'), at(compared, 'destination'))) return true;
  const wanted = sourcesIn(body.spec);
  const seen = sourcesIn(compared);
  return wanted !== null && seen !== null && JSON.stringify(wanted) !== JSON.stringify(seen);
}

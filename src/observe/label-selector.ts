import { InputError } from '../model/errors.ts';
import type { LabelRequirement, LabelSelector } from '../model/selector.ts';

const KEY = '([\\w./-]+)';
const PRESENCE = new RegExp(`^(!?)\\s*${KEY}$`);
const COMPARISON = new RegExp(`^${KEY}\\s*(==?|!=)\\s*([\\w.-]*)$`);
const MEMBERSHIP = new RegExp(`^${KEY}\\s+(in|notin)\\s*\\(([\\w.,\\s-]*)\\)$`);

function parseRequirement(term: string): LabelRequirement | undefined {
  const presence = PRESENCE.exec(term);
  if (presence) return { key: presence[2], operator: presence[1] ? 'DoesNotExist' : 'Exists' };
  const [, key, operator, values] = COMPARISON.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  if (values === undefined) return undefined;
  const isNegated = operator === '!=' || operator === 'notin';
  return { key, operator: isNegated ? 'NotIn' : 'In', values: values.split(',').map((value) => value.trim()) };
}

/** Reads the value of kubectl's `-l`. */
export function parseLabelSelector(text: string): LabelSelector {
  const terms = text.trim() === '' ? [] : text.split(/,(?![^()]*\))/);
  const matchExpressions = terms.map((term) => {
    const requirement = parseRequirement(term.trim());
    if (!requirement)
      throw new InputError(`"${term}" is not a label selector such as app=web, tier!=db or env in (a,b)`);
    return requirement;
  });
  return { matchExpressions };
}

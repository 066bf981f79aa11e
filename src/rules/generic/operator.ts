import type { GroupKind } from '../../model/ref.ts';
import type { Rule } from '../rule.ts';
import type { OperatorEntry } from './conventions.ts';
import { readCustom } from './general.ts';

function typeOf(pattern: string): GroupKind {
  const dot = pattern.indexOf('.');
  return { kind: pattern.slice(0, dot), group: pattern.slice(dot + 1) };
}

/** The rules for one operator of the catalogue: one for each entry, all under the operator's name. */
export function operator(name: string, entries: readonly OperatorEntry[]): Rule[] {
  return entries.map(({ kinds, produces, budget, ...differences }) => {
    const conventions = { reports: true, ...differences };
    return {
      name,
      kinds: kinds.map(typeOf),
      read: (resource, context) => readCustom(resource, context, conventions),
      produces,
      budget,
    };
  });
}

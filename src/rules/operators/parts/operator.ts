import type { GroupKind } from '../../../model/ref.ts';
import type { KindConventions } from '../../generic/conventions.ts';
import { readCustom } from '../../generic/general.ts';
import type { Rule } from '../../rule.ts';

/** One entry of the catalogue: some kinds, and where they differ from the general rule. */
export interface OperatorEntry extends KindConventions, Pick<Rule, 'produces' | 'budget' | 'keeps'> {
  /** Each as `Kind.group`. The kind may be `*`, and the group may start with `*.`. */
  kinds: readonly string[];
}

const KIND = /^(\*|[A-Z]\w*)\.((?:\*\.)?[a-z0-9-]+\.[a-z0-9.-]+)$/;
/** Prometheus writes the status `Degraded`, so any capitalised word is allowed. */
const CONDITION_KEY = /^(\*|[^=\s*]+(=[A-Z][a-z]+(\/[^=\s*]+)?)?)$/;

/** The rules for one operator of the catalogue: one for each entry, all under the operator's name. */
export function operator(name: string, entries: readonly OperatorEntry[]): Rule[] {
  const parseKind = (pattern: string): GroupKind => {
    const [, kind, group] = KIND.exec(pattern) ?? [];
    if (!kind || !group) throw new Error(`Operator ${name}: write the kind "${pattern}" as Kind.group`);
    return { kind, group };
  };
  return entries.map(({ kinds, produces, budget, keeps, ...differences }) => {
    const badKey = Object.keys(differences.conditions ?? {}).find((key) => !CONDITION_KEY.test(key));
    if (badKey !== undefined)
      throw new Error(`Operator ${name}: write the condition "${badKey}" as Type, Type=True or Type=False/Reason`);
    const conventions = { reports: true, ...differences };
    return {
      name,
      kinds: kinds.map(parseKind),
      read: (resource, context) => readCustom(resource, context, conventions),
      produces,
      budget,
      keeps,
    };
  });
}

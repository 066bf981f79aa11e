import { builtInKind, isPlainGroup } from '../graph/built-in-kinds.ts';
import { KindMap } from '../graph/kind-map.ts';
import { maxBy } from '../model/order.ts';
import { type GroupKind, kindKey } from '../model/ref.ts';
import { BUILT_IN_RULES } from './built-in/index.ts';
import { plainRule } from './built-in/plain.ts';
import { generalRule } from './generic/general.ts';
import { CATALOGUE } from './operators/index.ts';
import type { Rule, UserRules } from './rule.ts';

/** How closely a rule's pattern fits a kind: 0 for not at all. */
function fitOf(pattern: GroupKind, { group, kind }: GroupKind): number {
  if (pattern.kind !== kind && pattern.kind !== '*') return 0;
  const kindFit = pattern.kind === kind ? 2 : 0;
  if (pattern.group === group) return kindFit + 2;
  return pattern.group.startsWith('*.') && group.endsWith(pattern.group.slice(1)) ? kindFit + 1 : 0;
}

const KEPT_ANNOTATIONS = new Set([...BUILT_IN_RULES, ...CATALOGUE].flatMap(({ keeps }) => keeps?.annotations ?? []));

/** Chooses the rule for each kind: the user's, then ours for that kind, then the generic rule. */
export class RuleBook {
  readonly #ours: readonly Rule[];
  readonly #user: UserRules | undefined;
  readonly #chosen = new KindMap<{ rule: Rule; isUsers: boolean }>();

  constructor({ user, catalogue = true }: { user?: UserRules; catalogue?: boolean } = {}) {
    this.#ours = catalogue ? [...BUILT_IN_RULES, ...CATALOGUE] : BUILT_IN_RULES;
    this.#user = user;
  }

  ruleFor(type: GroupKind): Rule {
    return this.#choose(type).rule;
  }

  userRules(): UserRules['listed'] {
    return this.#user?.listed ?? [];
  }

  hasUserRule(type: GroupKind): boolean {
    return this.#user !== undefined && this.#choose(type).isUsers;
  }

  readsAnnotation(key: string): boolean {
    return KEPT_ANNOTATIONS.has(key);
  }

  producersOf(type: GroupKind): Rule[] {
    return this.#ours.filter(({ produces }) => produces && kindKey(produces.kind) === kindKey(type));
  }

  #choose(type: GroupKind): { rule: Rule; isUsers: boolean } {
    let choice = this.#chosen.get(type);
    if (!choice) {
      const ours = this.#ourRuleFor(type);
      const users = this.#user?.ruleFor(type, ours);
      choice = { rule: users ?? ours, isUsers: users !== undefined };
      this.#chosen.set(type, choice);
    }
    return choice;
  }

  #ourRuleFor(type: GroupKind): Rule {
    const bestFit = ({ kinds }: Rule): number => Math.max(0, ...kinds.map((pattern) => fitOf(pattern, type)));
    const best = maxBy(this.#ours, bestFit);
    if (best && bestFit(best) > 0) return best;
    return builtInKind(type) || isPlainGroup(type) ? plainRule : generalRule;
  }
}

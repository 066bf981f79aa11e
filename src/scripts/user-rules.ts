import { maxBy } from '../model/order.ts';
import type { GroupKind } from '../model/ref.ts';
import type { Rule, UserRules } from '../rules/rule.ts';
import { isGlob, matchesGlob } from '../syntax/glob.ts';
import type { Check } from './check.ts';
import { CORE_KINDS, type Definition } from './definition.ts';
import { scriptRule } from './script-rule.ts';
import { rationed } from './time-limits.ts';

function covers(pattern: string, { group, kind }: GroupKind): boolean {
  if (pattern === CORE_KINDS) return group === '';
  return matchesGlob(pattern, group === '' ? kind : `${group}/${kind}`);
}

function kindIn(pattern: string): GroupKind {
  const slash = pattern.lastIndexOf('/');
  return {
    group: slash < 0 ? (pattern.startsWith('*') ? '*' : '') : pattern.slice(0, slash),
    kind: pattern.slice(slash + 1),
  };
}

/** An exact kind comes first, then the glob that spells out the most. */
function precisionOf(pattern: string): number {
  return isGlob(pattern) ? pattern.replace(/\*|\{.*?\}|\[.*?\]/g, '').length : Number.MAX_SAFE_INTEGER;
}

/** Each engine is loaded only if a definition needs it. */
async function checksOf(definitions: readonly Definition[]): Promise<(Definition & { check: Check })[]> {
  const lua = definitions.some(({ language }) => language === 'lua')
    ? await (await import('./lua/engine.ts')).startLua()
    : undefined;
  const cel = definitions.some(({ language }) => language === 'cel')
    ? (await import('./cel/engine.ts')).startCel()
    : undefined;
  return definitions.flatMap((definition) => {
    const check = definition.language === 'lua' ? lua?.(definition) : cel?.(definition);
    return check ? { ...definition, check } : [];
  });
}

/** Of two definitions that fit a kind equally well, the later one wins. */
export async function userRulesOf(definitions: readonly Definition[]): Promise<UserRules> {
  const scripts = (await checksOf(definitions))
    .map(({ name, pattern, check }) => ({ name, pattern, check: rationed(check) }))
    .reverse();
  return {
    listed: [...new Map(definitions.map(({ name, pattern }) => [pattern, { name, kind: kindIn(pattern) }])).values()],
    ruleFor(type: GroupKind, ours: Rule): Rule | undefined {
      const fitting = scripts.filter(({ pattern }) => covers(pattern, type));
      const script = maxBy(fitting, ({ pattern }) => precisionOf(pattern));
      return script && scriptRule(script, ours);
    },
  };
}

import { InputError } from '../model/errors.ts';
import type { UserRules as Rules } from '../rules/rule.ts';

const RULES: unique symbol = Symbol('rules');

/** What `loadRules` gives, to be passed on as the `rules` option. It can be used any number of times. */
export interface UserRules {
  readonly [RULES]: unknown;
}

export function sealRules(rules: Rules): UserRules {
  return { [RULES]: rules };
}

export function unsealRules(sealed: UserRules): Rules {
  if (sealed[RULES] === undefined) throw new InputError('rules must be the result of await loadRules(…)');
  return sealed[RULES] as Rules;
}

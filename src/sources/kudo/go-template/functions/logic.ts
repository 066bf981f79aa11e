import { fault } from '../fault.ts';
import { bounded, Dict, deepEqual, isTrue, List, typeOf, type Value } from '../value.ts';
import { type Functions, fixed, variadic } from './signature.ts';

function kindOf(value: Value): string {
  if (value === null) return 'invalid';
  if (value instanceof List) return 'slice';
  return value instanceof Dict ? 'map' : typeOf(value);
}

const typeIs = fixed(['string', 'any'], (type, value) => type === typeOf(value));

export const LOGIC: Functions = {
  default: variadic(['any'], 'any', (fallback, [given = null]) => (isTrue(given) ? given : fallback)),
  empty: fixed(['any'], (value) => !isTrue(value)),
  coalesce: variadic([], 'any', (values) => values.find(isTrue) ?? null),
  ternary: fixed(['any', 'any', 'bool'], (yes, no, condition) => (condition ? yes : no)),
  // The message may be built from secrets. The error quotes the template's own words instead.
  fail: fixed(['string'], () => fault('the template refuses these values')),
  typeOf: fixed(['any'], typeOf),
  typeIs,
  typeIsLike: typeIs,
  kindOf: fixed(['any'], kindOf),
  kindIs: fixed(['string', 'any'], (kind, value) => kind === kindOf(value)),
  deepEqual: fixed(['any', 'any'], (a, b) => deepEqual(bounded(a), b)),
};

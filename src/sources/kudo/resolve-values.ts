import { InputError } from '../../model/errors.ts';
import { count, listing } from '../../model/wording.ts';
import { checkedValue, type Parameter, type Values } from './parameters.ts';
import type { State } from './state.ts';

export type Resolved = Pick<State, 'values' | 'set' | 'immutable'>;

/** Each parameter takes what is given, else what the release was given before, else its default. */
export function resolveValues(parameters: readonly Parameter[], given: Values, before: Resolved | undefined): Resolved {
  const all = parameters.map((parameter) => ({ ...parameter, ...resolveValue(parameter, given, before) }));
  const namesOf = (some: readonly Parameter[]): string[] => some.map(({ name }) => name);
  const lacking = namesOf(all.filter((one) => one.required && one.default === undefined && one.value === ''));
  if (lacking.length > 0) {
    throw new InputError(`no value for ${count(lacking.length, 'required parameter')}: ${listing(lacking, 20)}`);
  }
  return {
    values: Object.fromEntries(all.map(({ name, value }) => [name, value])),
    set: namesOf(all.filter(({ isSet }) => isSet)),
    immutable: namesOf(all.filter(({ immutable }) => immutable)),
  };
}

/** What an apply that did not succeed had set. It may have reached the cluster, so the next apply must not undo it. */
export function valuesSetBy(attempt: Resolved | undefined, before: Resolved | undefined): Values {
  const isNew = ([name, value]: [string, string]): boolean =>
    attempt?.set.includes(name) === true && !(before?.set.includes(name) && before.values[name] === value);
  return Object.fromEntries(Object.entries(attempt?.values ?? {}).filter(isNew));
}

function resolveValue(parameter: Parameter, given: Values, before?: Resolved): { value: string; isSet: boolean } {
  const { name, immutable } = parameter;
  const now = Object.hasOwn(given, name) ? given[name] : undefined;
  const old = before?.values[name];
  const isPinned = immutable && before?.immutable.includes(name) === true;
  if (immutable && before !== undefined && !isPinned && now === undefined) {
    throw new InputError(`parameter ${name} is now immutable, so set its final value: -p ${name}=VALUE`);
  }
  if (isPinned && old !== undefined && (now === undefined || now === old)) return { value: old, isSet: true };
  const chosen = now ?? (before?.set.includes(name) ? old : undefined);
  const value = checkedValue(parameter, chosen ?? parameter.default ?? '');
  if (isPinned && value !== old) {
    throw new InputError(`parameter ${name} is immutable: it keeps the value that it was installed with`);
  }
  return { value, isSet: chosen !== undefined || immutable };
}

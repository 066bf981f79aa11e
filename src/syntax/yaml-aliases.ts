import { InputError } from '../model/errors.ts';
import { MAX_ALIASED_CHARACTERS, MAX_ALIASED_VALUES, MAX_DEPTH, TOO_DEEP } from './limits.ts';

/** What aliases may still add. The documents of one file share it, or many small bombs would make a large one. */
export interface AliasAllowance {
  values: number;
  characters: number;
}

export function aliasAllowance(): AliasAllowance {
  return { values: MAX_ALIASED_VALUES, characters: MAX_ALIASED_CHARACTERS };
}

/** A copy in which no two places share an object, so that editing one never edits another. Refuses bombs and cycles. */
export function expandAliases(
  documents: unknown[],
  textLength: number,
  place: string,
  left: AliasAllowance,
): unknown[] {
  left.values += textLength;
  left.characters += textLength;
  const ancestors = new Set<object>();

  function copy(value: unknown): unknown {
    left.values -= 1;
    if (typeof value === 'string') left.characters -= value.length;
    if (left.values < 0 || left.characters < 0) {
      const limit = `${MAX_ALIASED_VALUES} values or ${MAX_ALIASED_CHARACTERS / 2 ** 20} MiB of text`;
      throw new InputError(`${place}: YAML aliases expand to more than ${limit}`);
    }
    if (typeof value !== 'object' || value === null) return value;
    if (ancestors.has(value)) throw new InputError(`${place}: a YAML alias refers to a value that contains it`);
    if (ancestors.size >= MAX_DEPTH) throw new InputError(`${place}: ${TOO_DEEP}`);
    ancestors.add(value);
    const result = Array.isArray(value)
      ? value.map(copy)
      : Object.fromEntries(Object.entries(value).map(([key, field]) => [copy(key), copy(field)]));
    ancestors.delete(value);
    return result;
  }

  return documents.map(copy);
}

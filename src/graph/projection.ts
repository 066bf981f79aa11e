import { type Fields, isFields } from '../model/untrusted.ts';

/**
 * Names the fields of an API type that are worth keeping. `scalar` is an IntOrString, `map` holds strings, and `keys`
 * keeps a map's keys but not its values.
 */
export type Projection<T> = [T] extends [string]
  ? 'text'
  : [T] extends [number]
    ? 'number'
    : [T] extends [boolean]
      ? 'flag'
      : [T] extends [string | number]
        ? 'scalar'
        : T extends (infer Item)[]
          ? readonly [Projection<Item>]
          : string extends keyof T
            ? 'map' | 'keys'
            : { readonly [Key in keyof T]?: Projection<NonNullable<T[Key]>> };

/** What is left of an object after it was cut to a shape. Any field may be absent. */
export type Projected<S> = S extends 'text' | 'scalar'
  ? string
  : S extends 'number'
    ? number
    : S extends 'flag'
      ? boolean
      : S extends 'map' | 'keys'
        ? Record<string, string>
        : S extends readonly [infer Item]
          ? Projected<Item>[]
          : { -readonly [Key in keyof S]?: Projected<S[Key]> };

/** Receives the path of the first value that had the wrong type. */
export interface Fault {
  path?: string[];
}

type Projector = (value: unknown, fault: Fault) => unknown;

function wrongType(fault: Fault): undefined {
  fault.path ??= [];
  return undefined;
}

function cutText(value: unknown, fault: Fault): string | undefined {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return String(value);
  // An unquoted `status: True` in YAML.
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return value instanceof Date && value.getTime() >= 0 ? value.toISOString() : wrongType(fault);
}

function cutNumber(value: unknown, fault: Fault): number | undefined {
  const number = typeof value === 'string' && /^-?\d+$/.test(value) ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : wrongType(fault);
}

function cutMap(value: unknown, fault: Fault): Fields | undefined {
  if (!isFields(value)) return wrongType(fault);
  if (Object.values(value).every((item) => typeof item === 'string')) return value;
  const scalars = Object.entries(value).filter(([, item]) => ['string', 'number', 'boolean'].includes(typeof item));
  return Object.fromEntries(scalars.map(([key, item]) => [key, String(item)]));
}

const LEAVES: Record<string, Projector> = {
  text: cutText,
  scalar: cutText,
  number: cutNumber,
  flag: (value, fault) => (typeof value === 'boolean' ? value : wrongType(fault)),
  map: cutMap,
  keys: (value, fault) =>
    isFields(value) ? Object.fromEntries(Object.keys(value).map((key) => [key, ''])) : wrongType(fault),
};

function listCutter(cutItem: Projector): Projector {
  return (value, fault) => {
    if (!Array.isArray(value)) return wrongType(fault);
    const items = value.map((item: unknown) => cutItem(item, fault));
    return items.includes(undefined) ? items.filter((item) => item !== undefined) : items;
  };
}

function fieldsCutter(shape: object): Projector {
  const fields = Object.entries(shape).map(([key, inner]) => ({ key, cut: compile(inner) }));
  return (value, fault) => {
    if (!isFields(value)) return wrongType(fault);
    const kept: Fields = {};
    for (const { key, cut } of fields) {
      const field = value[key];
      if (field === undefined || field === null) continue;
      const wasSound = fault.path === undefined;
      const result = cut(field, fault);
      if (result !== undefined) kept[key] = result;
      if (wasSound) fault.path?.unshift(key);
    }
    return kept;
  };
}

function compile(shape: unknown): Projector {
  if (typeof shape === 'string') return LEAVES[shape] ?? cutText;
  return Array.isArray(shape) ? listCutter(compile(shape[0])) : fieldsCutter(shape as object);
}

/** Makes a function that copies the shape's fields out of untrusted data and drops values of the wrong type. */
export function projectorFor<S extends object>(shape: S): (value: Fields, fault: Fault) => Projected<S> {
  return fieldsCutter(shape) as (value: Fields, fault: Fault) => Projected<S>;
}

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
            ? 'map' | 'keys' | Readonly<Record<string, 'text'>>
            : { readonly [Key in keyof T]?: Projection<NonNullable<T[Key]>> };

/** What is left of an object after its projection. Any field may be absent. */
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

function projectText(value: unknown, fault: Fault): string | undefined {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return String(value);
  // An unquoted `status: True` in YAML.
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return value instanceof Date && value.getTime() >= 0 ? value.toISOString() : wrongType(fault);
}

function projectNumber(value: unknown, fault: Fault): number | undefined {
  const number = typeof value === 'string' && /^-?\d+$/.test(value) ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : wrongType(fault);
}

function projectMap(value: unknown, fault: Fault): Fields | undefined {
  if (!isFields(value)) return wrongType(fault);
  if (Object.values(value).every((item) => typeof item === 'string')) return value;
  const scalars = Object.entries(value).filter(([, item]) => ['string', 'number', 'boolean'].includes(typeof item));
  return Object.fromEntries(scalars.map(([key, item]) => [key, String(item)]));
}

const LEAVES: Record<string, Projector> = {
  text: projectText,
  scalar: projectText,
  number: projectNumber,
  flag: (value, fault) => (typeof value === 'boolean' ? value : wrongType(fault)),
  map: projectMap,
  keys: (value, fault) =>
    isFields(value) ? Object.fromEntries(Object.keys(value).map((key) => [key, ''])) : wrongType(fault),
};

function listProjector(projectItem: Projector): Projector {
  return (value, fault) => {
    if (!Array.isArray(value)) return wrongType(fault);
    const items = value.map((item: unknown) => projectItem(item, fault));
    return items.includes(undefined) ? items.filter((item) => item !== undefined) : items;
  };
}

function fieldsProjector(projection: object): Projector {
  const fields = Object.entries(projection).map(([key, inner]) => ({ key, project: compile(inner) }));
  return (value, fault) => {
    if (!isFields(value)) return wrongType(fault);
    const kept: Fields = {};
    for (const { key, project } of fields) {
      const field = value[key];
      if (field === undefined || field === null) continue;
      const wasSound = fault.path === undefined;
      const result = project(field, fault);
      if (result !== undefined) kept[key] = result;
      if (wasSound) fault.path?.unshift(key);
    }
    return kept;
  };
}

function compile(projection: unknown): Projector {
  if (typeof projection === 'string') return LEAVES[projection] ?? projectText;
  return Array.isArray(projection) ? listProjector(compile(projection[0])) : fieldsProjector(projection as object);
}

/** Makes a function that copies the projection's fields out of untrusted data and drops values of the wrong type. */
export function projectorFor<S extends object>(projection: S): (value: Fields, fault: Fault) => Projected<S> {
  return fieldsProjector(projection) as (value: Fields, fault: Fault) => Projected<S>;
}

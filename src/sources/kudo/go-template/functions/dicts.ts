import { show } from '../format/printf.ts';
import { bounded, Dict, isTrue, List, type Value } from '../value.ts';
import { type Functions, fixed, type TemplateFunction, variadic } from './signature.ts';

function dict(values: Value[]): Dict {
  const made = new Dict();
  for (let index = 0; index < values.length; index += 2) {
    made.entries.set(show(values[index] ?? null), index + 1 < values.length ? (values[index + 1] ?? null) : '');
  }
  return made;
}

function mergeInto(target: Dict, source: Dict, overwrites: boolean): Dict {
  for (const [key, value] of source.sorted()) {
    const current = target.entries.get(key) ?? null;
    if (current instanceof Dict && value instanceof Dict && isTrue(mergeInto(current, value, overwrites))) continue;
    if (overwrites || (value !== null && !isTrue(current))) target.entries.set(key, value);
  }
  return target;
}

const merging = (overwrites: boolean): TemplateFunction =>
  variadic(['map'], 'map', (target, sources) =>
    sources.reduce((merged, source) => mergeInto(merged, bounded(source), overwrites), target),
  );

function copy(value: Value): Value {
  if (value instanceof List) return new List(value.isNil ? null : value.items.map(copy), value.itemType);
  if (!(value instanceof Dict)) return value;
  return new Dict(
    value.sorted().map(([key, item]) => [key, copy(item)]),
    value.itemType,
  );
}

function pluck(key: string, maps: Dict[]): List {
  return new List(maps.filter(({ entries }) => entries.has(key)).map(({ entries }) => entries.get(key) ?? null));
}

export const DICTS: Functions = {
  dict: variadic([], 'any', dict),
  set: fixed(['map', 'string', 'any'], (map, key, value) => {
    map.entries.set(key, value);
    return map;
  }),
  unset: fixed(['map', 'string'], (map, key) => {
    map.entries.delete(key);
    return map;
  }),
  hasKey: fixed(['map', 'string'], ({ entries }, key) => entries.has(key)),
  pluck: variadic(['string'], 'map', pluck),
  // Go's order is random here, so sorted order is one of its answers.
  keys: variadic(
    [],
    'map',
    (maps) =>
      new List(
        maps.flatMap(({ entries }) => [...entries.keys()].sort()),
        'string',
      ),
  ),
  values: fixed(['map'], (map) => new List(map.sorted().map(([, value]) => value))),
  pick: variadic(
    ['map'],
    'string',
    ({ entries }, keys) => new Dict([...entries].filter(([key]) => keys.includes(key))),
  ),
  omit: variadic(
    ['map'],
    'string',
    ({ entries }, keys) => new Dict([...entries].filter(([key]) => !keys.includes(key))),
  ),
  merge: merging(false),
  mergeOverwrite: merging(true),
  deepCopy: fixed(['any'], (value) => copy(bounded(value))),
};

import { fault } from '../fault.ts';
import { checkItemCount } from '../limits.ts';
import { bounded, deepEqual, isTrue, List, typeOf, type Value } from '../value.ts';
import { toInteger } from './numbers.ts';
import { type Functions, fixed, variadic } from './signature.ts';

const holds = (items: Value[], wanted: Value): boolean => items.some((item) => deepEqual(item, wanted));

function has(wanted: Value, list: Value): boolean {
  if (list instanceof List) return holds(list.items, bounded(wanted));
  return list === null ? false : fault(`argument 2 of has must be list, not ${typeOf(list)}`);
}

function uniq(list: List): List {
  const kept: Value[] = [];
  for (const item of bounded(list).items) if (!holds(kept, item)) kept.push(item);
  return new List(kept);
}

function slice({ items, itemType }: List, bounds: Value[]): Value {
  if (items.length === 0) return null;
  const [start = 0, end = items.length] = bounds.map((bound) => Number(toInteger(bound)));
  if (start < 0 || start > end || end > items.length) fault('the position is out of range');
  return new List(items.slice(start, end), itemType);
}

function concat(lists: List[]): List {
  checkItemCount(lists.reduce((sum, { items }) => sum + items.length, 0));
  const joined = lists.flatMap(({ items }) => items);
  return new List(joined.length > 0 ? joined : null);
}

const list = variadic([], 'any', (items) => new List(items));
const append = fixed(['list', 'any'], ({ items }, item) => new List([...items, item]));

export const LISTS: Functions = {
  list,
  tuple: list,
  append,
  push: append,
  prepend: fixed(['list', 'any'], ({ items }, item) => new List([item, ...items])),
  first: fixed(['list'], ({ items }) => items[0] ?? null),
  last: fixed(['list'], ({ items }) => items.at(-1) ?? null),
  rest: fixed(['list'], ({ items }) => new List(items.length > 0 ? items.slice(1) : null)),
  initial: fixed(['list'], ({ items }) => new List(items.length > 0 ? items.slice(0, -1) : null)),
  reverse: fixed(['list'], ({ items }) => new List(items.toReversed())),
  compact: fixed(['list'], ({ items }) => new List(items.filter(isTrue))),
  uniq: fixed(['list'], uniq),
  without: variadic(
    ['list'],
    'any',
    (from, omitted) => new List(bounded(from).items.filter((item) => !holds(omitted, item))),
  ),
  has: fixed(['any', 'any'], has),
  slice: variadic(['list'], 'any', slice),
  concat: variadic([], 'list', concat),
};

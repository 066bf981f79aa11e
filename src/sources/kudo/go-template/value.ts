import { isFields } from '../../../model/untrusted.ts';
import { type Bytes, encode } from './bytes.ts';
import { fault } from './fault.ts';
import { checkTextLength, LIMITS } from './limits.ts';

/** A Go value. A `number` is a float64, and `null` is nil. */
export type Value = null | boolean | number | Bytes | Int | List | Dict;

export class Int {
  readonly value: bigint;
  readonly type: 'int' | 'int64' | 'uint8';

  constructor(value: bigint | number, type: Int['type'] = 'int') {
    this.value = BigInt.asIntN(64, BigInt(value));
    this.type = type;
  }
}

export class List {
  readonly items: Value[];
  readonly itemType: 'interface {}' | 'string' | 'int';
  /** A nil slice is empty, but its JSON is `null`. */
  readonly isNil: boolean;

  constructor(items: Value[] | null, itemType: List['itemType'] = 'interface {}') {
    this.items = items ?? [];
    this.itemType = itemType;
    this.isNil = items === null;
  }
}

export class Dict {
  readonly entries: Map<Bytes, Value>;
  readonly itemType: 'interface {}' | 'string';

  constructor(entries: Iterable<readonly [Bytes, Value]> = [], itemType: Dict['itemType'] = 'interface {}') {
    this.entries = new Map(entries);
    this.itemType = itemType;
  }

  sorted(): [Bytes, Value][] {
    return [...this.entries].sort(([a], [b]) => (a < b ? -1 : 1));
  }
}

export const fitsInt64 = (value: bigint): boolean => BigInt.asIntN(64, value) === value;

export function typeOf(value: Value): string {
  if (value === null) return '<nil>';
  if (value instanceof Int) return value.type;
  if (value instanceof List) return `[]${value.itemType}`;
  if (value instanceof Dict) return `map[string]${value.itemType}`;
  if (typeof value === 'number') return 'float64';
  return typeof value === 'boolean' ? 'bool' : 'string';
}

export function lengthOf(value: Value): number | undefined {
  if (typeof value === 'string') return value.length;
  if (value instanceof List) return value.items.length;
  return value instanceof Dict ? value.entries.size : undefined;
}

export function isTrue(value: Value): boolean {
  if (value instanceof Int) return value.value !== 0n;
  if (typeof value === 'number') return value !== 0;
  return value !== null && value !== false && lengthOf(value) !== 0;
}

/** Refuses a value that holds itself, or that shares its parts so often that walking it would not end. */
export function bounded<Checked extends Value>(value: Checked): Checked {
  let bytes = 0;
  const visit = (part: Value, depth: number): void => {
    if (depth > LIMITS.valueDepth) fault(`the value holds itself, or is nested more than ${LIMITS.valueDepth} deep`);
    bytes += 8 + 2 * depth + (typeof part === 'string' ? part.length : 0);
    if (depth > 0) checkTextLength(bytes);
    if (part instanceof List) for (const item of part.items) visit(item, depth + 1);
    if (!(part instanceof Dict)) return;
    for (const [key, item] of part.entries) {
      bytes += key.length;
      visit(item, depth + 1);
    }
  };
  visit(value, 0);
  return value;
}

/** Go's `reflect.DeepEqual`, for bounded values. */
export function deepEqual(a: Value, b: Value): boolean {
  if (typeof a !== 'object' || typeof b !== 'object') return a === b;
  if (typeOf(a) !== typeOf(b) || lengthOf(a) !== lengthOf(b)) return false;
  if (a instanceof Int && b instanceof Int) return a.value === b.value;
  if (a instanceof List && b instanceof List) {
    return a.isNil === b.isNil && a.items.every((item, index) => deepEqual(item, b.items[index] ?? null));
  }
  if (a instanceof Dict && b instanceof Dict) {
    return [...a.entries].every(([key, item]) => b.entries.has(key) && deepEqual(item, b.entries.get(key) ?? null));
  }
  return a === b;
}

/** A copy of plain data, typed as Go types JSON. A `bigint` becomes an int. */
export function fromData(data: unknown, depth = 0): Value {
  if (depth > LIMITS.valueDepth) fault(`the data holds itself, or is nested more than ${LIMITS.valueDepth} deep`);
  if (data === null || data === undefined) return null;
  if (typeof data === 'boolean' || typeof data === 'number') return data;
  if (typeof data === 'string') return encode(data);
  if (typeof data === 'bigint') return fitsInt64(data) ? new Int(data) : fault('an integer in the data is too large');
  if (Array.isArray(data)) return new List(data.map((item) => fromData(item, depth + 1)));
  if (!isFields(data) || Object.prototype.toString.call(data) !== '[object Object]') {
    return fault('the data holds something other than maps, lists, strings, numbers and booleans');
  }
  const present = Object.entries(data).filter(([, item]) => item !== undefined);
  return new Dict(present.map(([key, item]) => [encode(key), fromData(item, depth + 1)]));
}

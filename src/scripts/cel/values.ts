import { Optional } from '@marcbachmann/cel-js';
import { formatTime } from '../../model/time.ts';
import { MEMORY_LIMIT } from '../check.ts';

const BYTES_PER_ITEM = 32;

/** Counts the bytes that one run has made. */
export class Meter {
  used = 0;

  get isExceeded(): boolean {
    return this.used > MEMORY_LIMIT;
  }

  charge(bytes: number): void {
    this.used += bytes;
    if (this.isExceeded) throw new RangeError('out of memory');
  }

  /** A text is charged for what splitting it would take, as that is one step that cannot be cut short. */
  chargeFor<Value>(value: Value): Value {
    if (typeof value === 'string' || value instanceof Uint8Array) this.charge(value.length * 8);
    else if (value instanceof Map) this.charge(value.size * BYTES_PER_ITEM);
    else if (Array.isArray(value)) this.charge((value.length + 1) * BYTES_PER_ITEM);
    else if (typeof value === 'object' && value !== null) this.charge(Object.keys(value).length * BYTES_PER_ITEM);
    return value;
  }
}

/** Parsed JSON or YAML as CEL sees it: a whole number is an int. A Map keeps a key such as `constructor` harmless. */
export function celValueOf(value: unknown): unknown {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value !== 'object' || value === null) return value ?? null;
  if (value instanceof Date) return formatTime(value.getTime());
  if (Array.isArray(value)) return value.map(celValueOf);
  const map = new Map<string, unknown>();
  for (const [key, item] of Object.entries(value)) if (item !== undefined) map.set(key, celValueOf(item));
  return map;
}

/** The library makes plain objects of map literals. */
export function asMap(value: unknown): Map<unknown, unknown> | undefined {
  if (value instanceof Map) return value;
  const isLiteral = typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
  return isLiteral ? new Map(Object.entries(value)) : undefined;
}

function numberOf(value: unknown): number | bigint | undefined {
  const isUnsigned = typeof value === 'object' && typeof value?.valueOf === 'function' && !(value instanceof Date);
  const plain = isUnsigned ? value.valueOf() : value;
  return typeof plain === 'bigint' || typeof value === 'number' ? (plain as number | bigint) : undefined;
}

const isSequence = (value: unknown): value is ArrayLike<unknown> => Array.isArray(value) || value instanceof Uint8Array;

/** Equality as in cel-go: across numeric types, through optionals, and false for other mixed types. */
export function isEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  const [x, y] = [numberOf(a), numberOf(b)];
  if (x !== undefined && y !== undefined) return x <= y && x >= y;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  if (a instanceof Optional && b instanceof Optional) return isEqual(a.orValue(undefined), b.orValue(undefined));
  if (isSequence(a) && isSequence(b)) {
    return a.length === b.length && Array.from(a).every((item, index) => isEqual(item, b[index]));
  }
  const [left, right] = [asMap(a), asMap(b)];
  if (!left || !right) return !left && !right && a.constructor === b.constructor && a.valueOf() === b.valueOf();
  return left.size === right.size && [...left].every(([key, item]) => isEqual(item, right.get(key)));
}

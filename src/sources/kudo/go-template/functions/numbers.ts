import { floatLiteral } from '../constants.ts';
import { fault } from '../fault.ts';
import { show } from '../format/printf.ts';
import { checkItemCount } from '../limits.ts';
import { fitsInt64, Int, List, type Value } from '../value.ts';
import { type Functions, fixed, type TemplateFunction, variadic } from './signature.ts';

const parseDecimal = (text: string): bigint | undefined => (/^[-+]?\d+$/.test(text) ? BigInt(text) : undefined);
const int64 = (value: bigint): Int => new Int(value, 'int64');

/** Sprig 2 reads base 10 only, and takes whatever it cannot read as 0. */
export function toInteger(value: Value): bigint {
  if (value instanceof Int) return value.value;
  if (typeof value === 'number') {
    // Go leaves the result to the processor.
    if (!(Math.abs(value) < 2 ** 63)) fault('the number does not fit an integer');
    return BigInt(Math.trunc(value));
  }
  if (typeof value !== 'string') return value === true ? 1n : 0n;
  const parsed = parseDecimal(value) ?? 0n;
  return fitsInt64(parsed) ? parsed : 0n;
}

function toFloat(value: Value): number {
  if (typeof value === 'number') return value;
  if (typeof value !== 'string') return Number(toInteger(value));
  if (/^nan$/i.test(value)) return Number.NaN;
  if (/^[-+]?inf(?:inity)?$/i.test(value)) return value.startsWith('-') ? -Infinity : Infinity;
  if (/^[-+]?0x[\da-f_.]+p[-+]?\d+$/i.test(value)) fault('hexadecimal floats are not supported');
  return floatLiteral(value) ?? 0;
}

/** `strconv.Atoi` gives the nearest int to one that is too large. */
function atoi(text: string): Int {
  const parsed = parseDecimal(text) ?? 0n;
  if (fitsInt64(parsed)) return new Int(parsed);
  return new Int(parsed < 0n ? -(2n ** 63n) : 2n ** 63n - 1n);
}

function fromOctal(value: Value): Int {
  const [, sign, digits = '0'] = /^([-+]?)([0-7]+)$/.exec(show(value)) ?? [];
  const parsed = BigInt(`0o${digits}`) * (sign === '-' ? -1n : 1n);
  return int64(fitsInt64(parsed) ? parsed : 0n);
}

function round(value: Value, places: number, [threshold = 0.5]: number[]): number {
  const scale = Number(`1e${places}`);
  const scaled = scale * toFloat(value);
  return (scaled % 1 >= threshold ? Math.ceil(scaled) : Math.floor(scaled)) / scale;
}

function sequence(start: number, stop: number, step: number): List {
  const length = step === 0 ? 0 : Math.max(0, Math.ceil((stop - start) / step));
  checkItemCount(length);
  return new List(
    Array.from({ length }, (_, index) => new Int(start + index * step)),
    'int',
  );
}

type Operation = (a: bigint, b: bigint) => bigint;

const binary = (operate: Operation): TemplateFunction =>
  fixed(['any', 'any'], (a, b) => int64(operate(toInteger(a), toInteger(b))));
const folding = (operate: Operation): TemplateFunction =>
  variadic(['any'], 'any', (first, rest) => int64(rest.map(toInteger).reduce(operate, toInteger(first))));
const divisor = (value: bigint): bigint => (value === 0n ? fault('division by zero') : value);
const max = folding((best, next) => (next - best > 0n ? next : best));

export const NUMBERS: Functions = {
  int: fixed(['any'], (value) => new Int(toInteger(value))),
  int64: fixed(['any'], (value) => int64(toInteger(value))),
  float64: fixed(['any'], toFloat),
  atoi: fixed(['string'], atoi),
  toDecimal: fixed(['any'], fromOctal),
  add: variadic([], 'any', (values) => int64(values.map(toInteger).reduce((a, b) => a + b, 0n))),
  add1: fixed(['any'], (value) => int64(toInteger(value) + 1n)),
  sub: binary((a, b) => a - b),
  mul: folding((a, b) => BigInt.asIntN(64, a * b)),
  div: binary((a, b) => a / divisor(b)),
  mod: binary((a, b) => a % divisor(b)),
  max,
  biggest: max,
  min: folding((best, next) => (next - best < 0n ? next : best)),
  floor: fixed(['any'], (value) => Math.floor(toFloat(value))),
  ceil: fixed(['any'], (value) => Math.ceil(toFloat(value))),
  round: variadic(['any', 'int'], 'float64', round),
  until: fixed(['int'], (stop) => sequence(0, stop, stop < 0 ? -1 : 1)),
  untilStep: fixed(['int', 'int', 'int'], sequence),
};

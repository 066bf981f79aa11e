import type { Bytes } from '../bytes.ts';
import { fault } from '../fault.ts';
import { checkTextLength } from '../limits.ts';
import { bounded, Dict, Int, List, typeOf, type Value } from '../value.ts';
import { type Directive, formatScalar } from './verbs.ts';

const DIRECTIVE = /%([-+# 0]*)(\*|\d+)?(?:\.(\*|\d*))?(?:\[(\d+)\])?(.?)/gs;
const VERBS = /^[vTtbcdoqxXeEfFgGs]$/;
const WIDEST = 1_000_000;

/** Like `map` and `join`, but stops as soon as the text is too long. */
export function joinMapped<Item>(
  items: readonly Item[],
  separator: Bytes,
  textOf: (item: Item, index: number) => Bytes,
): Bytes {
  let text = '';
  for (const [index, item] of items.entries()) {
    text += (index > 0 ? separator : '') + textOf(item, index);
    checkTextLength(text.length);
  }
  return text;
}

function formatValue(value: Value, directive: Directive): Bytes {
  const part = (item: Value): Bytes => (item === null ? '<nil>' : formatValue(item, directive));
  if (value instanceof List) return `[${joinMapped(value.items, ' ', part)}]`;
  if (value instanceof Dict)
    return `map[${joinMapped(value.sorted(), ' ', ([key, item]) => `${part(key)}:${part(item)}`)}]`;
  return formatScalar(value, directive);
}

/** Go's `%v`. */
export function show(value: Value): Bytes {
  return typeof value === 'string' ? value : formatValue(bounded(value), { verb: 'v', flags: '' });
}

/** Go's `fmt.Sprint`: a space goes between two values if neither is a string. */
export function sprint(values: Value[]): Bytes {
  return joinMapped(values, '', (value, index) => {
    const isSpaced = index > 0 && typeof value !== 'string' && typeof values[index - 1] !== 'string';
    return (isSpaced ? ' ' : '') + show(value);
  });
}

function amountOf(written: string | undefined, take: () => Value): number | undefined {
  if (written === undefined) return undefined;
  const given = written === '*' ? take() : new Int(Math.min(Number(written), WIDEST + 1));
  if (!(given instanceof Int)) return fault(`* in a format needs an integer, not ${typeOf(given)}`);
  const amount = Number(given.value);
  return Math.abs(amount) <= WIDEST ? amount : fault(`a width or precision is above ${WIDEST}`);
}

export function sprintf(format: Bytes, values: Value[]): Bytes {
  let next = 0;
  let isReordered = false;
  let length = 0;
  const take = (): Value => {
    const value = values[next++];
    return value === undefined ? fault('the format needs an argument that is not there') : value;
  };
  const fill = (whole: string, flags: string, ...parts: (string | undefined)[]): Bytes => {
    if (whole === '%%') return '%';
    const [writtenWidth, writtenPrecision, index, verb = ''] = parts;
    if (!VERBS.test(verb)) fault('the format has an unsupported verb');
    if (verb === 'v' && flags.includes('#')) fault('%#v is not supported');
    const width = amountOf(writtenWidth, take) ?? 0;
    const precision = amountOf(writtenPrecision, take);
    if (precision !== undefined && precision < 0) fault('a precision is negative');
    if (index !== undefined) [next, isReordered] = [Number(index) - 1, true];
    const directive = { verb, flags: width < 0 ? `${flags}-` : flags, width: Math.abs(width), precision };
    const text = formatArgument(take(), directive);
    length += text.length;
    checkTextLength(length);
    return text;
  };
  const text = format.replace(DIRECTIVE, fill);
  if (!isReordered && next < values.length) fault('there are more arguments than the format has verbs');
  return text;
}

function formatArgument(value: Value, directive: Directive): Bytes {
  if (directive.verb !== 'T') return formatValue(bounded(value), directive);
  return value === null
    ? formatScalar(null, { ...directive, verb: 'v' })
    : formatScalar(typeOf(value), { ...directive, verb: 's' });
}

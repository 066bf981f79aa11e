import { type Bytes, decode, encode, runesOf } from '../bytes.ts';
import { fault } from '../fault.ts';
import { joinMapped, show } from '../format/printf.ts';
import { quote } from '../format/quote.ts';
import { checkItemCount, checkTextLength, LIMITS } from '../limits.ts';
import { Dict, List, type Value } from '../value.ts';
import { type Functions, fixed, type TemplateFunction, variadic } from './signature.ts';

const WHITE_SPACE = encode(
  '\t\n\v\f\r \u0085\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000',
);

function trim(characters: Bytes, text: Bytes): Bytes {
  const cut = [...new Set(runesOf(characters))];
  let start = 0;
  let end = text.length;
  const leading = (): number => cut.find((rune) => text.startsWith(rune, start))?.length ?? 0;
  const trailing = (): number => cut.find((rune) => text.endsWith(rune, end))?.length ?? 0;
  while (leading() > 0) start += leading();
  while (end > start && trailing() > 0) end -= trailing();
  return text.slice(start, end);
}

/** Go maps one character to one character, so `ß` stays as it is. */
function upper(character: string): string {
  const mapped = character.toUpperCase();
  return [...mapped].length === 1 ? mapped : character;
}

const lower = (character: string): string => [...character.toLowerCase()][0] ?? character;

const mapping = (pattern: RegExp, change: (character: string) => string): TemplateFunction =>
  fixed(['string'], (text) => encode(decode(text).replace(pattern, change)));

function repeat(times: number, text: Bytes): Bytes {
  if (times < 0) fault('the count is negative');
  checkTextLength(times * text.length);
  return text.repeat(times);
}

function replace(old: Bytes, replacement: Bytes, text: Bytes): Bytes {
  const parts = old === '' ? ['', ...runesOf(text), ''] : text.split(old);
  checkTextLength(text.length + (parts.length - 1) * (replacement.length - old.length));
  return parts.join(replacement);
}

function indent(spaces: number, text: Bytes): Bytes {
  const margin = repeat(spaces, ' ');
  return margin + replace('\n', `\n${margin}`, text);
}

function cut(text: Bytes, start: number, end: number): Bytes {
  return start <= end && end <= text.length ? text.slice(start, end) : fault('the position is out of range');
}

function substring(start: number, end: number, text: Bytes): Bytes {
  if (start < 0) return cut(text, 0, end);
  return cut(text, start, end < 0 ? text.length : Math.min(end, text.length));
}

function split(separator: Bytes, text: Bytes, most = -1): Bytes[] {
  if (most === 0) return [];
  const parts = separator === '' ? runesOf(text) : text.split(separator, LIMITS.items + 1);
  checkItemCount(parts.length);
  return most < 0 || parts.length <= most
    ? parts
    : [...parts.slice(0, most - 1), parts.slice(most - 1).join(separator)];
}

const numbered = (parts: Bytes[]): Dict =>
  new Dict(
    parts.map((part, index) => [`_${index}`, part]),
    'string',
  );
const present = (values: Value[]): Value[] => values.filter((value) => value !== null);
const spaced = (textOf: (value: Value) => Bytes): TemplateFunction =>
  variadic([], 'any', (values) => joinMapped(present(values), ' ', textOf));

function toStrings(value: Value): List {
  if (value instanceof List && value.itemType === 'string') return value;
  let length = 0;
  const texts = present(value instanceof List ? value.items : [value]).map((item) => {
    const text = show(item);
    length += text.length;
    checkTextLength(length);
    return text;
  });
  return new List(texts, 'string');
}

/** As in Sprig, a list of strings is sorted in place. */
function sortAlpha(value: Value): List {
  const strings = toStrings(value instanceof List ? value : show(value));
  strings.items.sort();
  return strings;
}

export const STRINGS: Functions = {
  trim: fixed(['string'], (text) => trim(WHITE_SPACE, text)),
  trimAll: fixed(['string', 'string'], trim),
  trimall: fixed(['string', 'string'], trim),
  trimPrefix: fixed(['string', 'string'], (start, text) => (text.startsWith(start) ? text.slice(start.length) : text)),
  trimSuffix: fixed(['string', 'string'], (end, text) =>
    text.endsWith(end) ? text.slice(0, text.length - end.length) : text,
  ),
  upper: mapping(/\p{Changes_When_Uppercased}/gu, upper),
  lower: mapping(/\p{Changes_When_Lowercased}/gu, lower),
  title: mapping(/(?<=^|[^\w\u0080-\u{10ffff}]|\p{White_Space})\p{Changes_When_Titlecased}/gu, upper),
  untitle: mapping(/(?<=^|\p{White_Space})\p{Changes_When_Lowercased}/gu, lower),
  nospace: mapping(/\p{White_Space}/gu, () => ''),
  repeat: fixed(['int', 'string'], repeat),
  substr: fixed(['int', 'int', 'string'], substring),
  trunc: fixed(['int', 'string'], (length, text) => cut(text, 0, Math.min(length, text.length))),
  abbrev: fixed(['int', 'string'], (width, text) =>
    width < 4 || text.length <= width ? text : `${text.slice(0, width - 3)}...`,
  ),
  contains: fixed(['string', 'string'], (part, text) => text.includes(part)),
  hasPrefix: fixed(['string', 'string'], (start, text) => text.startsWith(start)),
  hasSuffix: fixed(['string', 'string'], (end, text) => text.endsWith(end)),
  quote: spaced((value) => quote(show(value))),
  squote: spaced((value) => `'${show(value)}'`),
  cat: spaced(show),
  indent: fixed(['int', 'string'], indent),
  nindent: fixed(['int', 'string'], (spaces, text) => `\n${indent(spaces, text)}`),
  replace: fixed(['string', 'string', 'string'], replace),
  plural: fixed(['string', 'string', 'int'], (one, many, amount) => (amount === 1 ? one : many)),
  toString: fixed(['any'], show),
  toStrings: fixed(['any'], toStrings),
  split: fixed(['string', 'string'], (separator, text) => numbered(split(separator, text))),
  splitn: fixed(['string', 'int', 'string'], (separator, most, text) => numbered(split(separator, text, most))),
  splitList: fixed(['string', 'string'], (separator, text) => new List(split(separator, text), 'string')),
  join: fixed(['string', 'any'], (separator, value) => joinMapped(toStrings(value).items, separator, show)),
  sortAlpha: fixed(['any'], sortAlpha),
};

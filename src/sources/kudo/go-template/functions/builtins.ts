import { type Bytes, codeOf, decode, encode, hex } from '../bytes.ts';
import { fault } from '../fault.ts';
import { joinMapped, show, sprint, sprintf } from '../format/printf.ts';
import { isPrintable } from '../format/quote.ts';
import { Dict, Int, isTrue, List, lengthOf, typeOf, type Value } from '../value.ts';
import { type Functions, fixed, type TemplateFunction, variadic } from './signature.ts';

type Scalar = null | boolean | number | bigint | Bytes;

function comparable(a: Value, b: Value): [Scalar, Scalar] {
  if (a instanceof Int && b instanceof Int) return [a.value, b.value];
  if (a === null && b === null) return [a, b];
  if (typeof a !== 'object' && typeof b !== 'object' && typeof a === typeof b) return [a, b];
  return fault(`cannot compare ${typeOf(a)} with ${typeOf(b)}`);
}

function equal(a: Value, b: Value): boolean {
  const [left, right] = comparable(a, b);
  return left === right;
}

function less(a: Value, b: Value): boolean {
  const [left, right] = comparable(a, b);
  if (left === null || right === null || typeof left === 'boolean') return fault(`${typeOf(a)} has no order`);
  return left < right;
}

function index(owner: Value, key: Value): Value {
  if (owner instanceof Dict) {
    if (typeof key !== 'string') return fault(`a map's key must be a string, not ${typeOf(key)}`);
    return owner.entries.get(key) ?? (owner.itemType === 'string' ? '' : null);
  }
  if (typeof owner !== 'string' && !(owner instanceof List)) return fault(`cannot index ${typeOf(owner)}`);
  if (!(key instanceof Int)) return fault(`an index must be an integer, not ${typeOf(key)}`);
  const item = (owner instanceof List ? owner.items : owner)[Number(key.value)];
  if (item === undefined) return fault('the index is out of range');
  return owner instanceof List ? item : new Int(owner.charCodeAt(Number(key.value)), 'uint8');
}

function escaper(escapeText: (text: Bytes) => Bytes): TemplateFunction {
  return variadic([], 'any', (values) => escapeText(sprint(values.map((value) => value ?? '<no value>'))));
}

const HTML: Record<string, Bytes> = {
  '"': '&#34;',
  "'": '&#39;',
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '\0': encode('\ufffd'),
};

function escapeForScript(character: string): string {
  if ('\\\'"'.includes(character)) return `\\${character}`;
  return character > '\x7f' && isPrintable(character) ? character : `\\u${hex(codeOf(character), 4).toUpperCase()}`;
}

const escapeForQuery = (byte: Bytes): string => (byte === ' ' ? '+' : `%${hex(codeOf(byte), 2).toUpperCase()}`);

export const BUILTINS: Functions = {
  and: variadic(['any'], 'any', (first, rest) => rest.reduce((so, next) => (isTrue(so) ? next : so), first)),
  or: variadic(['any'], 'any', (first, rest) => rest.reduce((so, next) => (isTrue(so) ? so : next), first)),
  not: fixed(['any'], (value) => !isTrue(value)),
  eq: variadic(['any', 'any'], 'any', (a, b, rest) => [b, ...rest].some((other) => equal(a, other))),
  ne: fixed(['any', 'any'], (a, b) => !equal(a, b)),
  lt: fixed(['any', 'any'], less),
  le: fixed(['any', 'any'], (a, b) => less(a, b) || equal(a, b)),
  gt: fixed(['any', 'any'], (a, b) => !less(a, b) && !equal(a, b)),
  ge: fixed(['any', 'any'], (a, b) => !less(a, b)),
  len: fixed(['any'], (value) => new Int(lengthOf(value) ?? fault(`${typeOf(value)} has no length`))),
  index: variadic(['any'], 'any', (owner, keys) => keys.reduce(index, owner ?? fault('cannot index <nil>'))),
  print: variadic([], 'any', sprint),
  println: variadic([], 'any', (values) => `${joinMapped(values, ' ', show)}\n`),
  printf: variadic(['string'], 'any', sprintf),
  html: escaper((text) => text.replace(/["'&<>\0]/g, (character) => HTML[character] ?? character)),
  js: escaper((text) => encode(decode(text).replace(/[\\'"<>&=]|[^ -\x7f]/gu, escapeForScript))),
  urlquery: escaper((text) => text.replace(/[^\w.~-]/g, escapeForQuery)),
};

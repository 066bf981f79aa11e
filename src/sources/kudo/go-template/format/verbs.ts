import { type Bytes, bufferOf, encode, isAscii, isRune, runesOf } from '../bytes.ts';
import { fault } from '../fault.ts';
import { Int, typeOf } from '../value.ts';
import { floatDigits, isNegative } from './float.ts';
import { quote } from './quote.ts';

/** One `%` directive of a format. */
export interface Directive {
  verb: string;
  flags: string;
  width?: number;
  precision?: number;
}

const BASES: Record<string, number> = { v: 10, d: 10, b: 2, o: 8, x: 16, X: 16 };
const PREFIXES: Record<string, string> = { b: '0b', o: '0', x: '0x', X: '0X' };

const padsWithZeros = ({ flags }: Directive): boolean => flags.includes('0') && !flags.includes('-');

function pad(text: Bytes, directive: Directive, fill = padsWithZeros(directive) ? '0' : ' '): Bytes {
  if (!directive.width) return text;
  const length = isAscii(text) ? text.length : runesOf(text).length;
  const padding = fill.repeat(Math.max(0, directive.width - length));
  return directive.flags.includes('-') ? text + padding : padding + text;
}

function signOf(negative: boolean, { verb, flags }: Directive): string {
  if (negative) return '-';
  if (flags.includes('+') && verb !== 'v') return '+';
  return flags.includes(' ') ? ' ' : '';
}

function refuseFlags(unsupported: string, { verb, flags }: Directive, type: string): void {
  const flag = [...unsupported].find((candidate) => flags.includes(candidate));
  if (flag !== undefined) fault(`the flag "${flag}" is not supported with %${verb} of ${type}`);
}

function formatCharacter(value: bigint, directive: Directive): Bytes {
  refuseFlags('+#', directive, 'an integer');
  if (!isRune(Number(value))) fault(`%${directive.verb} needs the code of a character`);
  const character = encode(String.fromCodePoint(Number(value)));
  return pad(directive.verb === 'q' ? quote(character, "'") : character, directive);
}

function formatInteger(value: bigint, directive: Directive): Bytes | undefined {
  const { verb, flags, width = 0, precision } = directive;
  if (verb === 'c' || verb === 'q') return formatCharacter(value, directive);
  if (BASES[verb] === undefined) return undefined;
  if (precision === 0 && value === 0n) return pad('', directive, ' ');
  const sign = signOf(value < 0n, directive);
  const least = precision ?? (padsWithZeros(directive) ? width - sign.length : 0);
  const digits = (value < 0n ? -value : value).toString(BASES[verb]).padStart(least, '0');
  const hasPrefix = flags.includes('#') && !(verb === 'o' && digits.startsWith('0'));
  const prefix = hasPrefix ? (PREFIXES[verb] ?? '') : '';
  return pad(sign + prefix + (verb === 'X' ? digits.toUpperCase() : digits), directive, ' ');
}

function formatFloat(value: number, directive: Directive): Bytes | undefined {
  const { verb, width = 0, precision } = directive;
  if (!'veEfFgG'.includes(verb)) return undefined;
  refuseFlags('#', directive, 'float64');
  const sign = signOf(isNegative(value), directive);
  if (Number.isNaN(value)) return pad(`${sign}NaN`, directive, ' ');
  if (!Number.isFinite(value)) return pad(`${sign || '+'}Inf`, directive, ' ');
  const lower = floatDigits(value, verb === 'v' ? 'g' : verb.toLowerCase(), precision);
  const digits = 'EG'.includes(verb) ? lower.toUpperCase() : lower;
  return pad(sign + (padsWithZeros(directive) ? digits.padStart(width - sign.length, '0') : digits), directive);
}

function formatString(value: Bytes, directive: Directive): Bytes | undefined {
  const { verb, precision } = directive;
  if (verb === 'x' || verb === 'X') {
    refuseFlags('# ', directive, 'string');
    const digits = bufferOf(value.slice(0, precision)).toString('hex');
    return pad(verb === 'X' ? digits.toUpperCase() : digits, directive);
  }
  if (!'vsq'.includes(verb)) return undefined;
  if (verb === 'q') refuseFlags('+#', directive, 'string');
  const text = precision === undefined ? value : runesOf(value).slice(0, precision).join('');
  return pad(verb === 'q' ? quote(text) : text, directive);
}

/** Where Go would write a complaint such as `%!d(string=3)` into the text, this fails. */
export function formatScalar(value: null | boolean | number | Bytes | Int, directive: Directive): Bytes {
  const { verb } = directive;
  let text: Bytes | undefined;
  if (value instanceof Int) text = formatInteger(value.value, directive);
  else if (typeof value === 'number') text = formatFloat(value, directive);
  else if (typeof value === 'string') text = formatString(value, directive);
  else if (verb === 'v' || (verb === 't' && value !== null)) text = pad(String(value ?? '<nil>'), directive);
  return text ?? fault(`%${verb} cannot format ${typeOf(value)}`);
}

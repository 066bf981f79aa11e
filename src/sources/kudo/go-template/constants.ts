import { brief } from '../../../model/wording.ts';
import { type Bytes, codeOf, encode, isRune } from './bytes.ts';
import { fault } from './fault.ts';
import { fitsInt64, Int } from './value.ts';

const INTEGER = /^([-+]?)(0x(?:_?[\da-f])+|0b(?:_?[01])+|0o?(?:_?[0-7])+|0|[1-9](?:_?\d)*)$/i;
const FLOAT = /^[-+]?(?:\d(?:_?\d)*(?:\.(?:\d(?:_?\d)*)?)?|\.\d(?:_?\d)*)(?:e[-+]?\d(?:_?\d)*)?$/i;

/** An integer as Go source spells it: `-12`, `0x1f`, `0644`, `1_000`. */
export function integerLiteral(text: string): bigint | undefined {
  const [, sign, digits] = (text.length < 1000 && INTEGER.exec(text)) || [];
  if (digits === undefined) return undefined;
  const size = BigInt(digits.replaceAll('_', '').replace(/^0(?=\d)/, '0o'));
  return sign === '-' ? -size : size;
}

/** A finite decimal number as Go source spells it. */
export function floatLiteral(text: string): number | undefined {
  const number = FLOAT.test(text) ? Number(text.replaceAll('_', '')) : Number.NaN;
  return Number.isFinite(number) ? number : undefined;
}

export function numberConstant(text: string, line: number): Int | number {
  const integer = integerLiteral(text);
  if (integer !== undefined)
    return fitsInt64(integer) ? new Int(integer) : fault(`${brief(text, 60)} overflows int`, line);
  const float = /[.e]/i.test(text) ? floatLiteral(text) : undefined;
  return float ?? fault(`bad or unsupported number ${brief(text, 60)}`, line);
}

const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-3][0-7]{2}|.)/gs;
const NAMED: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13, '\\': 92 };

function escapedCode(sequence: string, quote: string, line: number): number {
  const letter = sequence.charAt(1);
  let code = letter === quote ? codeOf(quote) : NAMED[letter];
  if (sequence.length > 2) {
    code = /\d/.test(letter) ? Number.parseInt(sequence.slice(1), 8) : Number.parseInt(sequence.slice(2), 16);
  }
  if (code !== undefined && isRune(code)) return code;
  return fault('a quoted constant has a bad escape; double the backslash, or use `back quotes`', line);
}

export function stringConstant(quoted: string, line: number): Bytes {
  const body = encode(quoted.slice(1, -1));
  if (quoted.startsWith('`')) return body.replaceAll('\r', '');
  return body.replace(ESCAPE, (sequence) => {
    const character = String.fromCodePoint(escapedCode(sequence, '"', line));
    return /^\\u/i.test(sequence) ? encode(character) : character;
  });
}

export function characterConstant(quoted: string, line: number): Int {
  const body = quoted.slice(1, -1);
  if (body.match(ESCAPE)?.[0] === body) return new Int(escapedCode(body, "'", line));
  if ([...body].length === 1) return new Int(codeOf(body));
  return fault('single quotes hold one character; a string needs double quotes', line);
}

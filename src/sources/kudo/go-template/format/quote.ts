import { type Bytes, codeOf, decode, hex, runesOf } from '../bytes.ts';

const NAMED: Record<number, string> = { 7: 'a', 8: 'b', 9: 't', 10: 'n', 11: 'v', 12: 'f', 13: 'r' };

/** Go's `unicode.IsPrint`. */
export const isPrintable = (character: string): boolean => /^[\p{L}\p{M}\p{N}\p{P}\p{S} ]$/u.test(character);

function escaped(rune: Bytes, mark: string): Bytes {
  if (rune === mark || rune === '\\') return `\\${rune}`;
  if (rune.length === 1 && rune >= '\x80') return `\\x${hex(codeOf(rune), 2)}`;
  const character = decode(rune);
  if (isPrintable(character)) return rune;
  const code = codeOf(character);
  if (code < 0x20) return `\\${NAMED[code] ?? `x${hex(code, 2)}`}`;
  return code < 0x10000 ? `\\u${hex(code, 4)}` : `\\U${hex(code, 8)}`;
}

/** Go's `strconv.Quote`. */
export function quote(text: Bytes, mark = '"'): Bytes {
  const escapeRun = (run: Bytes): Bytes =>
    runesOf(run)
      .map((rune) => escaped(rune, mark))
      .join('');
  return mark + text.replace(/[^ -~]+|["'\\]/g, escapeRun) + mark;
}

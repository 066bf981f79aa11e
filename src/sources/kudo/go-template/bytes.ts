import { isUtf8 } from 'node:buffer';
import { fault } from './fault.ts';

/** A Go string: one UTF-16 unit for each byte, so that lengths, offsets and order are Go's. */
export type Bytes = string;

export const isAscii = (text: string): boolean => !/[\u0080-\uffff]/.test(text);
export const bufferOf = (bytes: Bytes): Buffer => Buffer.from(bytes, 'latin1');
export const isText = (bytes: Bytes): boolean => isAscii(bytes) || isUtf8(bufferOf(bytes));

export function encode(text: string): Bytes {
  return isAscii(text) ? text : Buffer.from(text, 'utf8').toString('latin1');
}

export function decode(bytes: Bytes): string {
  if (isAscii(bytes)) return bytes;
  const buffer = bufferOf(bytes);
  return isUtf8(buffer) ? buffer.toString('utf8') : fault('the text is not valid UTF-8');
}

const RUNE =
  /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}|./gs;

/** The bytes of each character. A byte that is not part of one stands alone, as in Go. */
export function runesOf(bytes: Bytes): Bytes[] {
  return bytes.match(RUNE) ?? [];
}

export const codeOf = (character: string): number => character.codePointAt(0) ?? 0;
export const hex = (code: number, width: number): string => code.toString(16).padStart(width, '0');
export const isRune = (code: number): boolean => code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);

export function trimStart(text: string, characters: string): string {
  let start = 0;
  while (start < text.length && characters.includes(text.charAt(start))) start++;
  return text.slice(start);
}

export function trimEnd(text: string, characters: string): string {
  let end = text.length;
  while (end > 0 && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

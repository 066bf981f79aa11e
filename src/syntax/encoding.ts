import { isUtf32, utf32Decoder } from './utf-32.ts';

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be' | 'utf-32le' | 'utf-32be';

const SNIFFED_BYTES = 64;

/** By the byte order mark, or else by the zero bytes that UTF-16 and UTF-32 put beside ASCII. */
export function encodingOf(start: Uint8Array): Encoding {
  if (isUtf32(start.subarray(0, SNIFFED_BYTES), true)) return 'utf-32le';
  if (isUtf32(start.subarray(0, SNIFFED_BYTES), false)) return 'utf-32be';
  if (start[0] === 0xff && start[1] === 0xfe) return 'utf-16le';
  if (start[0] === 0xfe && start[1] === 0xff) return 'utf-16be';
  const pairs = Math.min(start.length, SNIFFED_BYTES) >> 1;
  let little = 0;
  let big = 0;
  for (let pair = 0; pair < pairs; pair += 1) {
    const [first, second] = [start[2 * pair], start[2 * pair + 1]];
    if (first !== 0 && second === 0) little += 1;
    if (first === 0 && second !== 0) big += 1;
  }
  if (little > big && little * 4 > pairs) return 'utf-16le';
  return big * 4 > pairs ? 'utf-16be' : 'utf-8';
}

/** Text as editors and shells save it: UTF-8, 16 or 32, with or without a byte order mark, or else Windows-1252. */
export function decodeText(bytes: Uint8Array): string {
  const encoding = encodingOf(bytes);
  return encoding === 'utf-8' ? decodeUtf8(bytes) : wideDecoder(encoding)(bytes, true);
}

/** Decodes UTF-16 or UTF-32 chunk by chunk, without the byte order mark. */
export function wideDecoder(encoding: Exclude<Encoding, 'utf-8'>): (chunk: Uint8Array, isLast: boolean) => string {
  if (encoding === 'utf-32le' || encoding === 'utf-32be') return utf32Decoder(encoding === 'utf-32le');
  const decoder = new TextDecoder(encoding);
  return (chunk, isLast) => decoder.decode(chunk, { stream: !isLast });
}

/** UTF-8 without its byte order mark. Bytes that are not UTF-8 are read as Windows-1252. */
export function decodeUtf8(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    const hasMark = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
    return decodeWindows1252(hasMark ? bytes.subarray(3) : bytes);
  }
}

// Some Node releases decode Windows-1252 as Latin-1, which differs from 0x80 to 0x9f.
const WINDOWS_1252_FROM_0X80 = '€\ufffd‚ƒ„…†‡ˆ‰Š‹Œ\ufffdŽ\ufffd\ufffd‘’“”•–—˜™š›œ\ufffdžŸ';

function decodeWindows1252(bytes: Uint8Array): string {
  return new TextDecoder('windows-1252')
    .decode(bytes)
    .replace(/[\x80-\x9f]/g, (character) => WINDOWS_1252_FROM_0X80.charAt(character.charCodeAt(0) - 0x80));
}

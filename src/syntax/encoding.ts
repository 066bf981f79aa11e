export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

const SNIFFED_BYTES = 64;

/** By the byte order mark, or else by the zero bytes that UTF-16 puts beside ASCII. */
export function encodingOf(start: Uint8Array): Encoding {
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

/** Text as editors and shells save it: UTF-8 or UTF-16, with or without a byte order mark, or else Windows-1252. */
export function decodeText(bytes: Uint8Array): string {
  const encoding = encodingOf(bytes);
  return encoding === 'utf-8' ? decodeUtf8(bytes) : new TextDecoder(encoding).decode(bytes);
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

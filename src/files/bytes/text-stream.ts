import { isAscii, isUtf8 } from 'node:buffer';
import { decodeUtf8, encodingOf, wideDecoder } from '../../syntax/encoding.ts';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the terminal's codes for colours and for its title
const CODES = /\x1b(?:\[[\d;?]{0,40}[A-Za-z]|\][^\x07\x1b\n]{0,256}\x07)/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a code or line ending that the next piece completes
const UNFINISHED = /(?:\x1b(?:\[[\d;?]{0,40}|\][^\x07\x1b\n]{0,256})?|\r\r?)$/;
const LONGEST_UNFINISHED = 258;

/** Without terminal codes, and with line feeds alone. Neither can be part of a value in JSON or YAML. */
export function plainText(text: string): string {
  const uncoloured = text.includes('\x1b') ? text.replace(CODES, '') : text;
  return uncoloured.includes('\r') ? uncoloured.replace(/\r\r?\n|\r/g, '\n') : uncoloured;
}

/** Decodes chunks into plain text. The first must be long enough to show the encoding. */
export async function* textOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let decode: Decode | undefined;
  let unfinished = '';
  for await (const chunk of chunks) {
    decode ??= decoderFor(chunk);
    const text = unfinished + decode(chunk, false);
    unfinished = UNFINISHED.exec(text.slice(-LONGEST_UNFINISHED))?.[0] ?? '';
    yield plainText(text.slice(0, text.length - unfinished.length));
  }
  yield plainText(unfinished + (decode?.(Buffer.alloc(0), true) ?? ''));
}

type Decode = (chunk: Buffer, isLast: boolean) => string;

function decoderFor(start: Buffer): Decode {
  const encoding = encodingOf(start);
  if (encoding !== 'utf-8') return wideDecoder(encoding);
  let rest: Buffer = Buffer.alloc(0);
  return (chunk, isLast) => {
    const bytes = rest.length === 0 ? chunk : Buffer.concat([rest, chunk]);
    const end = isLast ? bytes.length : endOfWholeCharacters(bytes);
    rest = bytes.subarray(end);
    return decodeLines(bytes.subarray(0, end));
  };
}

function endOfWholeCharacters(bytes: Buffer): number {
  for (let at = bytes.length - 1; at >= Math.max(0, bytes.length - 4); at -= 1) {
    const byte = bytes[at] ?? 0;
    if (byte < 0x80) break;
    if (byte >= 0xc0) return at;
  }
  return bytes.length;
}

/** A line that is not UTF-8, such as one of a container's log, does not spoil the others. */
function decodeLines(bytes: Buffer): string {
  if (isAscii(bytes)) return bytes.toString('latin1');
  if (isUtf8(bytes)) return bytes.toString('utf8');
  return bytes.toString('latin1').replace(/[\x80-\xff][^\n]*/g, (rest) => decodeUtf8(Buffer.from(rest, 'latin1')));
}

import { type Decoder, decoderFor } from './encoding.ts';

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
  let decoder: Decoder | undefined;
  let unfinished = '';
  for await (const chunk of chunks) {
    decoder ??= decoderFor(chunk);
    const text = unfinished + decoder.write(chunk);
    unfinished = UNFINISHED.exec(text.slice(-LONGEST_UNFINISHED))?.[0] ?? '';
    yield plainText(text.slice(0, text.length - unfinished.length));
  }
  yield plainText(unfinished + (decoder?.end() ?? ''));
}

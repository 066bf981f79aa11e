import { InputError } from '../../model/errors.ts';
import { formatSize, MAX_INPUT_SIZE } from '../limits.ts';
import { gunzipped, isGzip } from './gzip.ts';

const SNIFFED_SIZE = 64;

export function inputTooLarge(name: string): InputError {
  return new InputError(`${name}: larger than ${formatSize(MAX_INPUT_SIZE)}`);
}

/** Unpacks gzip, known by its first bytes, and holds the input to the size limit. */
export async function* unpacked(chunks: AsyncIterable<Buffer>, name: string): AsyncGenerator<Buffer> {
  const source = withLongStart(chunks);
  try {
    const { value: start } = await source.next();
    if (start === undefined) return;
    const whole = prepend(start, source);
    let size = 0;
    for await (const chunk of isGzip(start) ? withLongStart(gunzipped(whole, name)) : whole) {
      size += chunk.length;
      if (size > MAX_INPUT_SIZE) throw inputTooLarge(name);
      yield chunk;
    }
  } finally {
    // Not awaited: a pipe may be in the middle of a read that never ends.
    source.return().catch(() => undefined);
  }
}

async function* prepend(start: Buffer, rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield start;
  yield* rest;
}

async function* withLongStart(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
  let start: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes: Buffer = start?.length ? Buffer.concat([start, chunk]) : chunk;
    start = start !== undefined && bytes.length < SNIFFED_SIZE ? bytes : undefined;
    if (start === undefined) yield bytes;
  }
  if (start !== undefined) yield start;
}

import { formatSize, LimitError, MAX_INPUT_SIZE } from '../limits.ts';
import { gunzipped, isGzip } from './gzip.ts';

/** The header of a tar archive. */
const SNIFFED_SIZE = 512;

export interface ByteStream {
  /** Enough of the first bytes to tell the format. They are in `chunks` too. */
  start: Buffer;
  chunks: AsyncIterable<Buffer>;
}

export function inputTooLarge(name: string): LimitError {
  return new LimitError(`${name}: larger than ${formatSize(MAX_INPUT_SIZE)}`);
}

/** Unpacks gzip, known by its first bytes, and holds the input to the size limit. The first chunk is long. */
export async function* unpacked(chunks: AsyncIterable<Buffer> | Buffer[], name: string): AsyncGenerator<Buffer> {
  const stored = await peek(chunks);
  const plain = isGzip(stored.start) ? await peek(gunzipped(stored.chunks, name)) : stored;
  let size = 0;
  for await (const chunk of plain.chunks) {
    size += chunk.length;
    if (size > MAX_INPUT_SIZE) throw inputTooLarge(name);
    yield chunk;
  }
}

export async function peek(chunks: AsyncIterable<Buffer> | Buffer[]): Promise<ByteStream> {
  const source = withLongStart(chunks);
  const start = (await source.next()).value ?? Buffer.alloc(0);
  async function* whole(): AsyncGenerator<Buffer> {
    try {
      yield start;
      yield* source;
    } finally {
      // Not awaited: a pipe may be in the middle of a read that never ends.
      source.return().catch(() => undefined);
    }
  }
  return { start, chunks: whole() };
}

export async function concatenated(chunks: AsyncIterable<Buffer>): Promise<Buffer> {
  const parts: Buffer[] = [];
  for await (const chunk of chunks) parts.push(chunk);
  return Buffer.concat(parts);
}

async function* withLongStart(chunks: AsyncIterable<Buffer> | Buffer[]): AsyncGenerator<Buffer, void> {
  let start: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes: Buffer = start?.length ? Buffer.concat([start, chunk]) : chunk;
    start = start !== undefined && bytes.length < SNIFFED_SIZE ? bytes : undefined;
    if (start === undefined) yield bytes;
  }
  if (start !== undefined) yield start;
}

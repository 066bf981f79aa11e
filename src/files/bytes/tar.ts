import type { ReadEntry } from 'tar/read-entry';
import { concatenated } from './byte-stream.ts';

export interface TarOptions {
  /** A damaged entry fails the whole archive. Otherwise it is skipped. */
  strict?: boolean;
  /** Fails if the closing blocks are missing, which is the only sign of a cut between two entries. */
  needsEnd?: boolean;
}

export interface TarEntry {
  path: string;
  type: string;
  size: number;
  /** Can be read until the next entry is asked for. */
  chunks: AsyncIterable<Buffer>;
}

type TarEvent = ReadEntry | Buffer | 'end of entry';

export function isTar(start: Buffer): boolean {
  return ['ustar\x0000', 'ustar  \0'].includes(start.toString('latin1', 257, 265));
}

/** Of an entry's type: no folder, link or device. */
export function isPlainFile(type: string): boolean {
  return ['File', 'OldFile', 'ContiguousFile'].includes(type);
}

/** The parser pushes. This lets the reader pull, so only one chunk is in memory. */
async function* tarEvents(
  chunks: AsyncIterable<Buffer> | Buffer[],
  { strict, needsEnd }: TarOptions,
): AsyncGenerator<TarEvent, void> {
  const { Parser } = await import('tar/parse');
  const parser = new Parser({ strict, brotli: false, zstd: false });
  const events: TarEvent[] = [];
  let failure: unknown;
  let hasEnded = false;
  parser.on('error', (error) => (failure ??= error)).on('eof', () => (hasEnded = true));
  parser.on('entry', (entry: ReadEntry) => {
    events.push(entry);
    entry.on('end', () => events.push('end of entry')).on('data', (chunk) => events.push(chunk));
  });
  for await (const chunk of chunks) {
    // The parser would collect whatever follows the closing blocks.
    if (!hasEnded) parser.write(chunk);
    if (failure) break;
    yield* events.splice(0);
  }
  parser.end();
  if (failure && strict) throw failure;
  if (needsEnd && !hasEnded) throw new Error('it is incomplete');
  yield* events;
}

/** Reads an uncompressed tar archive as it arrives. Nothing is written to disk. */
export async function* streamTar(
  chunks: AsyncIterable<Buffer> | Buffer[],
  options: TarOptions,
): AsyncGenerator<TarEntry> {
  const events = tarEvents(chunks, options);
  let failure: unknown;
  async function* content(): AsyncGenerator<Buffer> {
    try {
      for (let next = await events.next(); Buffer.isBuffer(next.value); next = await events.next()) yield next.value;
    } catch (error) {
      failure = error;
      throw error;
    }
  }
  for await (const event of events) {
    if (typeof event === 'string' || Buffer.isBuffer(event)) continue;
    yield { path: event.path, type: event.type, size: event.size, chunks: content() };
    // The reader may have taken it for a fault in that one entry.
    if (failure) throw failure;
  }
}

/** The entries of an archive in memory. What `wants` throws fails the whole. */
export async function tarEntries(
  tar: Buffer,
  { strict, wants }: TarOptions & { wants(path: string, type: string): boolean },
): Promise<{ path: string; content: Buffer }[]> {
  const entries = [];
  for await (const { path, type, chunks } of streamTar([tar], { strict })) {
    if (wants(path, type)) entries.push({ path, content: await concatenated(chunks) });
  }
  return entries;
}

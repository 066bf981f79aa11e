import { InputError, messageOf } from '../../model/errors.ts';
import { at } from '../../model/untrusted.ts';
import { formatSize, MAX_INPUT_SIZE } from '../limits.ts';
import { close, open, read } from './file-calls.ts';

const CHUNK_SIZE = 512 * 1024;
const SNIFFED_SIZE = 64;

const PROBLEMS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'no such file or folder',
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  EISDIR: 'this is a folder, not a file',
  ELOOP: 'a symbolic link leads back to itself',
};

export function fileError(path: string, error: unknown): InputError {
  return new InputError(`${path}: ${PROBLEMS[String(at(error, 'code'))] ?? messageOf(error)}`);
}

export function inputTooLarge(name: string): InputError {
  return new InputError(`${name}: larger than ${formatSize(MAX_INPUT_SIZE)}`);
}

/** Reads in order and never seeks, so a pipe works too. */
export async function* chunksOfFile(path: string, shownAs = path): AsyncGenerator<Buffer> {
  const fail = (error: unknown): never => {
    throw fileError(shownAs, error);
  };
  const file = await open(path, 'r').catch(fail);
  const next = async (): Promise<Buffer> => {
    const { buffer, bytesRead } = await read(file, Buffer.allocUnsafe(CHUNK_SIZE), 0, CHUNK_SIZE, null).catch(fail);
    return buffer.subarray(0, bytesRead);
  };
  let ahead: Promise<Buffer> | undefined;
  try {
    let chunk = await next();
    while (chunk.length > 0) {
      // The next read runs while this chunk is parsed. A pipe, whose read may never end, gives shorter chunks.
      ahead = chunk.length === CHUNK_SIZE ? next() : undefined;
      ahead?.catch(() => undefined);
      yield chunk;
      chunk = await (ahead ?? next());
    }
  } finally {
    // A read that outlived the descriptor could take bytes from the next file to be opened.
    await ahead?.catch(() => undefined);
    await close(file);
  }
}

/** Unpacks gzip, known by its first bytes, and holds the input to the size limit. */
export async function* unpacked(chunks: AsyncIterable<Buffer>, name: string): AsyncGenerator<Buffer> {
  const source = withLongStart(chunks);
  try {
    const { value: start } = await source.next();
    if (start === undefined) return;
    const whole = prepend(start, source);
    const isGzip = start[0] === 0x1f && start[1] === 0x8b;
    let size = 0;
    for await (const chunk of isGzip ? withLongStart((await import('./gzip.ts')).gunzipped(whole, name)) : whole) {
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

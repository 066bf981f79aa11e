import { stat } from 'node:fs/promises';
import { InputError, messageOf } from '../../model/errors.ts';
import { brief } from '../../model/wording.ts';
import { LimitError, MAX_FILES, MAX_INPUT_SIZE, requireSaneGrowth } from '../limits.ts';
import { type ByteStream, inputTooLarge } from './byte-stream.ts';
import { isHidden } from './inputs.ts';
import { isPlainFile, isTar, streamTar } from './tar.ts';

export interface ArchivedFile {
  /** With a slash before it, and between its parts. */
  path: string;
  size: number;
  open(): AsyncIterable<Buffer>;
}

function isZip(start: Buffer): boolean {
  return start.toString('latin1', 0, 4) === 'PK\x03\x04';
}

export function isArchive(start: Buffer): boolean {
  return isTar(start) || isZip(start);
}

/** The plain files of a tar or zip archive. Links are not followed, and nothing is written to disk. */
export async function* archivedFiles(
  { start, chunks }: ByteStream,
  path: string,
  name: string,
): AsyncGenerator<ArchivedFile> {
  let count = 0;
  try {
    for await (const file of isTar(start) ? tarFiles(chunks) : zipFiles(chunks, path, name)) {
      count += 1;
      if (count > MAX_FILES) throw new LimitError(`${name}: more than ${MAX_FILES} files`);
      const parts = file.path.split(/[/\\]/).filter((part) => part !== '' && part !== '.');
      if (!parts.some(isHidden)) yield { ...file, path: `/${parts.join('/')}` };
    }
  } catch (error) {
    throw archiveError(error, name);
  }
}

export function archiveError(error: unknown, name: string): InputError {
  if (error instanceof InputError) return error;
  return new InputError(`${name}: not a readable archive: ${brief(messageOf(error))}`);
}

async function* tarFiles(chunks: AsyncIterable<Buffer>): AsyncGenerator<ArchivedFile> {
  for await (const entry of streamTar(chunks, { strict: true, needsEnd: true })) {
    if (isPlainFile(entry.type))
      yield { path: entry.path, size: entry.size, open: (): AsyncIterable<Buffer> => entry.chunks };
  }
}

/** A zip archive has its table of contents at the end. */
async function* zipFiles(chunks: AsyncIterable<Buffer>, path: string, name: string): AsyncGenerator<ArchivedFile> {
  // yauzl opens the file again. Only a stream that was started can be closed.
  for await (const _ of chunks) break;
  if (path === '-' || !(await stat(path)).isFile())
    throw new InputError(`${name}: a zip archive cannot be read from a pipe; give the path of the file`);
  const { default: yauzl } = await import('yauzl');
  const zip = await yauzl.openPromise(path);
  let total = 0;
  for await (const entry of zip.eachEntry()) {
    // yauzl fails an entry that is larger than it says.
    total += entry.uncompressedSize;
    if (total > MAX_INPUT_SIZE) throw inputTooLarge(name);
    requireSaneGrowth(total, zip.fileSize, name);
    const isLink = entry.externalFileAttributes >>> 28 === 0xa;
    if (isLink || entry.fileName.endsWith('/')) continue;
    async function* open(): AsyncGenerator<Buffer> {
      yield* await zip.openReadStreamPromise(entry);
    }
    yield { path: entry.fileName, size: entry.uncompressedSize, open };
  }
}

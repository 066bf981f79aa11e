import { type FileReadResult, open } from 'node:fs/promises';
import { InputError } from '../../model/errors.ts';
import { textAt } from '../../model/untrusted.ts';
import { formatSize, MAX_DOCUMENT_SIZE } from '../limits.ts';
import { decodeText } from './encoding.ts';

const CHUNK_SIZE = 512 * 1024;

const PROBLEMS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'no such file or folder',
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  EISDIR: 'this is a folder, not a file',
  ELOOP: 'a symbolic link leads back to itself',
  ENAMETOOLONG: 'the name is too long',
};

/** Node's own messages quote the path, which may be a pasted secret. */
export function fileProblem(error: unknown): string {
  const code = textAt(error, 'code') ?? 'unknown error';
  return PROBLEMS[code] ?? `cannot be read (${code})`;
}

export function fileError(path: string, error: unknown): InputError {
  return new InputError(`${path}: ${fileProblem(error)}`, { cause: textAt(error, 'code') });
}

/** Never reads ahead, and seeks only to `start`. So a pipe works too, and one that stays silent does not keep the process alive. */
export async function* chunksOfFile(path: string, shownAs = path, start?: number): AsyncGenerator<Buffer> {
  const fail = (error: unknown): never => {
    throw fileError(shownAs, error);
  };
  const file = await open(path).catch(fail);
  let position = start ?? null;
  const read = (): Promise<FileReadResult<Buffer>> =>
    file.read(Buffer.allocUnsafe(CHUNK_SIZE), 0, CHUNK_SIZE, position);
  let ahead: ReturnType<typeof read> | undefined;
  try {
    for (;;) {
      const { buffer, bytesRead } = await (ahead ?? read()).catch(fail);
      if (bytesRead === 0) return;
      if (position !== null) position += bytesRead;
      // Read on while this chunk is parsed. A pipe, whose next read may never end, does not fill a chunk.
      ahead = bytesRead === CHUNK_SIZE ? read() : undefined;
      ahead?.catch(() => {});
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

/** The size is counted while reading, as a pipe has none. */
export async function readSmallFile(path: string, shownAs: string, limit = MAX_DOCUMENT_SIZE): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunksOfFile(path, shownAs)) {
    size += chunk.length;
    if (size > limit) throw new InputError(`${shownAs}: larger than ${formatSize(limit)}`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readTextFile(path: string, shownAs: string, limit?: number): Promise<string> {
  return decodeText(await readSmallFile(path, shownAs, limit));
}

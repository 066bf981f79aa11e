import { readFile, stat } from 'node:fs/promises';
import { fileError } from '../files/byte-stream.ts';
import { formatSize, MAX_DOCUMENT_SIZE } from '../files/limits.ts';
import { InputError } from '../model/errors.ts';

export async function readSmallFile(path: string, shownAs: string): Promise<Buffer> {
  try {
    if ((await stat(path)).size <= MAX_DOCUMENT_SIZE) return await readFile(path);
  } catch (error) {
    throw fileError(shownAs, error);
  }
  throw new InputError(`${shownAs}: larger than ${formatSize(MAX_DOCUMENT_SIZE)}`);
}

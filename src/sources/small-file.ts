import { chunksOfFile } from '../files/bytes/byte-stream.ts';
import { formatSize, MAX_DOCUMENT_SIZE } from '../files/limits.ts';
import { InputError } from '../model/errors.ts';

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

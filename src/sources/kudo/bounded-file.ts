import { chunksOfFile } from '../../files/byte-stream.ts';
import { formatSize } from '../../files/limits.ts';
import { InputError } from '../../model/errors.ts';

export async function readBoundedFile(path: string, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunksOfFile(path)) {
    size += chunk.length;
    if (size > limit) throw new InputError(`${path}: larger than ${formatSize(limit)}`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

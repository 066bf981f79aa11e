import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError, messageOf } from '../../model/errors.ts';
import { textAt } from '../../model/untrusted.ts';
import { MAX_DOCUMENT_SIZE, MAX_GZIP_RATIO } from '../limits.ts';

export async function* gunzipped(chunks: AsyncIterable<Buffer>, name: string): AsyncGenerator<Buffer> {
  const gunzip = createGunzip({ chunkSize: 512 * 1024 });
  // A failure on either side destroys `gunzip`, and so surfaces in the loop.
  pipeline(chunks, gunzip, () => undefined);
  let size = 0;
  try {
    for await (const chunk of gunzip) {
      size += chunk.length;
      if (size > MAX_DOCUMENT_SIZE && size > gunzip.bytesWritten * MAX_GZIP_RATIO) {
        throw new InputError(
          `${name}: unpacks to more than ${MAX_GZIP_RATIO} times its size; if it is real, unpack it first`,
        );
      }
      yield chunk;
    }
  } catch (error) {
    const code = textAt(error, 'code');
    if (!code?.startsWith('Z_')) throw error;
    throw new InputError(
      `${name}: ${code === 'Z_BUF_ERROR' ? 'the gzip data is cut short' : `broken gzip data: ${messageOf(error)}`}`,
    );
  }
}

import { pipeline } from 'node:stream';
import { createGunzip, gunzipSync } from 'node:zlib';
import { InputError } from '../../model/errors.ts';
import { textAt } from '../../model/untrusted.ts';
import { formatSize, requireSaneGrowth } from '../limits.ts';

export function isGzip(bytes: Buffer): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

/** Unpacks in memory, up to `limit` bytes. */
export function gunzip(bytes: Buffer, limit: number, name: string): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: limit });
  } catch (error) {
    if (textAt(error, 'code') !== 'ERR_BUFFER_TOO_LARGE') throw gzipError(error, name);
    throw new InputError(`${name}: unpacks to more than ${formatSize(limit)}`);
  }
}

export async function* gunzipped(chunks: AsyncIterable<Buffer>, name: string): AsyncGenerator<Buffer> {
  const stream = createGunzip({ chunkSize: 512 * 1024 });
  // A failure on either side destroys `stream`, and so surfaces in the loop.
  pipeline(chunks, stream, () => undefined);
  let size = 0;
  try {
    for await (const chunk of stream) {
      size += chunk.length;
      requireSaneGrowth(size, stream.bytesWritten, name);
      yield chunk;
    }
  } catch (error) {
    throw gzipError(error, name);
  }
}

function gzipError(error: unknown, name: string): unknown {
  const code = textAt(error, 'code');
  if (!code?.startsWith('Z_')) return error;
  return new InputError(`${name}: ${code === 'Z_BUF_ERROR' ? 'the gzip data is incomplete' : 'not valid gzip data'}`);
}

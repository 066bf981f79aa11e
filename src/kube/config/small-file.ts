import { closeSync, openSync, readSync } from 'node:fs';
import { textAt } from '../../model/untrusted.ts';
import { decodeText } from '../../syntax/encoding.ts';

/** A kubeconfig with a thousand clusters, each with its own certificates, has about 6 MiB. */
const MAX_SIZE = 32 * 2 ** 20;

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'no such file',
  EACCES: 'permission denied',
  EISDIR: 'it is a folder',
  ENAMETOOLONG: 'the name is too long',
  EFBIG: `it is larger than ${MAX_SIZE / 2 ** 20} MiB`,
};

/** The text of a file or pipe, however it was saved. `fileProblem` words its errors. */
export function readSmallFile(path: string): string {
  const file = openSync(path, 'r');
  try {
    const chunks: Buffer[] = [];
    for (let size = 0; size <= MAX_SIZE; ) {
      const buffer = Buffer.allocUnsafe(65_536);
      const length = readSync(file, buffer);
      if (length === 0) return decodeText(Buffer.concat(chunks));
      chunks.push(buffer.subarray(0, length));
      size += length;
    }
    throw Object.assign(new Error('too large'), { code: 'EFBIG' });
  } finally {
    closeSync(file);
  }
}

/** Node's own messages quote the path, which may be a pasted secret. */
export function fileProblem(error: unknown): string {
  const code = textAt(error, 'code') ?? 'unreadable';
  return FILE_PROBLEMS[code] ?? code;
}

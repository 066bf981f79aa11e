import { InputError } from '../model/errors.ts';

const MEBIBYTE = 2 ** 20;

/** One document or one item of a list. The API server stores no object above 1.5 MiB. */
export const MAX_DOCUMENT_SIZE = 32 * MEBIBYTE;
export const MAX_DOCUMENT_LINES = 1_500_000;
/** Items with no kind of their own, held until their list says what they are. */
export const MAX_HELD_SIZE = 256 * MEBIBYTE;
/** One input, unpacked. A dump of the largest cluster that Kubernetes supports is about 2 GiB. */
export const MAX_INPUT_SIZE = 8192 * MEBIBYTE;
export const MAX_OBJECTS = 2_000_000;
/** Real dumps shrink 10 to 200 times; a bomb shrinks about 1,000 times. */
const MAX_GZIP_RATIO = 400;

/** In one archive. */
export const MAX_FILES = 2_000_000;
/** What is kept of one container's log in a bundle, and of all of them. */
export const MAX_LOG_LINES = 200;
export const MAX_LOG_TAIL = 64 * 1024;
export const MAX_LOGS_SIZE = 64 * MEBIBYTE;

/** Ends the reading even in a bundle, where other faults only skip a file. */
export class LimitError extends InputError {}

export function requireSaneGrowth(unpackedSize: number, packedSize: number, name: string): void {
  if (unpackedSize <= MAX_DOCUMENT_SIZE || unpackedSize <= packedSize * MAX_GZIP_RATIO) return;
  throw new LimitError(
    `${name}: unpacks to more than ${MAX_GZIP_RATIO} times its size; if it is real, unpack it first`,
  );
}

export function formatSize(size: number): string {
  return size >= 1024 * MEBIBYTE ? `${size / (1024 * MEBIBYTE)} GiB` : `${size / MEBIBYTE} MiB`;
}

export const TOO_LARGE = `one document or list item is larger than ${formatSize(MAX_DOCUMENT_SIZE)}`;

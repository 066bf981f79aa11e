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
export const MAX_GZIP_RATIO = 400;

export function formatSize(size: number): string {
  return size >= 1024 * MEBIBYTE ? `${size / (1024 * MEBIBYTE)} GiB` : `${size / MEBIBYTE} MiB`;
}

export const TOO_LARGE = `one document or list item is larger than ${formatSize(MAX_DOCUMENT_SIZE)}`;

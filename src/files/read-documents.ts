import { InputError } from '../model/errors.ts';
import { unpacked } from './bytes/byte-stream.ts';
import { chunksOfFile } from './bytes/read-file.ts';
import { textOf } from './bytes/text-stream.ts';
import { Scanner } from './documents/scanner.ts';
import { formatSize, MAX_DOCUMENT_SIZE } from './limits.ts';

/** The documents of a config or rules file, of any shape, however it was saved. An empty file has none. */
export async function readDocuments(path: string): Promise<unknown[]> {
  const documents: unknown[] = [];
  const scanner = new Scanner(path, {
    document: (value): void => {
      documents.push(value);
    },
    warn: (): void => undefined,
  });
  let size = 0;
  for await (const text of textOf(unpacked(chunksOfFile(path), path))) {
    size += text.length;
    if (size > MAX_DOCUMENT_SIZE) throw new InputError(`${path}: larger than ${formatSize(MAX_DOCUMENT_SIZE)}`);
    scanner.write(text);
  }
  scanner.end();
  return documents;
}

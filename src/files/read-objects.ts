import { unlessAborted } from '../async/abort.ts';
import { InputError } from '../model/errors.ts';
import { count, listing } from '../model/wording.ts';
import { inputTooLarge, unpacked } from './bytes/byte-stream.ts';
import { findInputs, type Input } from './bytes/inputs.ts';
import { chunksOfFile } from './bytes/read-file.ts';
import { textOf } from './bytes/text-stream.ts';
import { Scanner } from './documents/scanner.ts';
import { HeapGuard } from './heap-guard.ts';
import { MAX_INPUT_SIZE, MAX_OBJECTS } from './limits.ts';
import { ForeignDocumentError, type ObjectHandlers, ObjectSink } from './object-sink.ts';

export interface ReadOptions extends ObjectHandlers {
  /** What the path `-` reads. */
  stdin?: AsyncIterable<Uint8Array | string>;
  /** Counts bytes as they are stored. There is no total when an input is a pipe. */
  onProgress?(bytesRead: number, totalBytes: number | undefined): void;
  /** A file that has no objects or says that some are missing, or a link in a folder that leads nowhere. */
  onSkipped?(path: string, isReadable: boolean): void;
  signal?: AbortSignal;
}

/**
 * Hands over each object in files, folders or standard input as it is read, with its `file:line`.
 * If the promise rejects, what was handed over is incomplete and must not be judged.
 */
export async function readObjects(paths: readonly string[], options: ReadOptions): Promise<void> {
  options.signal?.throwIfAborted();
  // A pipe can stay silent for ever, so an abort does not wait for the next chunk.
  await unlessAborted(readAll(paths, options), [options.signal]);
}

async function readAll(paths: readonly string[], options: ReadOptions): Promise<void> {
  const inputs = await findInputs(paths, (path) => options.onSkipped?.(path, false));
  const huge = inputs.find(({ size = 0 }) => size > MAX_INPUT_SIZE);
  if (huge) throw inputTooLarge(huge.path);
  const total = inputs.reduce((sum, { size }) => sum + (size ?? Number.NaN), 0);
  const skipped: string[] = [];
  let bytesRead = 0;
  let objects = 0;
  const heap = new HeapGuard();
  const handlers: ObjectHandlers = {
    ...options,
    onObject(object, origin): void {
      objects += 1;
      if (objects > MAX_OBJECTS) throw new InputError(`${origin}: more than ${MAX_OBJECTS} objects`);
      options.onObject(object, origin);
    },
  };

  async function* chunksOf({ path }: Input): AsyncGenerator<Buffer> {
    for await (const chunk of path === '-' ? (options.stdin ?? process.stdin) : chunksOfFile(path)) {
      options.signal?.throwIfAborted();
      const bytes = Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk);
      yield bytes;
      bytesRead += bytes.length;
      options.onProgress?.(bytesRead, Number.isNaN(total) ? undefined : total);
    }
  }

  for (const input of inputs) {
    const before = objects;
    try {
      const onWarning = (message: string): void => {
        options.onWarning?.(message);
        options.onSkipped?.(input.path, false);
      };
      await readOne(nameOf(input.path), chunksOf(input), { ...handlers, onWarning }, heap);
    } catch (error) {
      if (!(error instanceof ForeignDocumentError && input.isFound && objects === before)) throw error;
      skipped.push(input.path);
      options.onSkipped?.(input.path, error.isReadable);
    }
  }
  if (skipped.length > 0) {
    options.onWarning?.(`skipped ${count(skipped.length, 'file')} with no Kubernetes objects: ${listing(skipped)}`);
  }
  if (objects === 0) throw new InputError(`no objects in ${listing(paths.map(nameOf))}`);
}

async function readOne(
  name: string,
  chunks: AsyncIterable<Buffer>,
  handlers: ObjectHandlers,
  heap: HeapGuard,
): Promise<void> {
  const sink = new ObjectSink(name, handlers);
  const scanner = new Scanner(name, sink);
  for await (const text of textOf(unpacked(chunks, name))) {
    scanner.write(text);
    heap.afterReading(text.length, name);
  }
  scanner.end();
  if (!sink.sawDocument) throw new ForeignDocumentError(`${name}: empty, with no objects in it`);
}

function nameOf(path: string): string {
  return path === '-' ? 'standard input' : path;
}

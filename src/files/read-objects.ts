import { readFileSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { unlessAborted } from '../async/abort.ts';
import { InputError } from '../model/errors.ts';
import { count, listing } from '../model/wording.ts';
import { archivedFiles, archiveError, isArchive } from './bytes/archive.ts';
import { concatenated, inputTooLarge, peek, unpacked } from './bytes/byte-stream.ts';
import { findInputs, type Input, isManifestName } from './bytes/inputs.ts';
import { chunksOfFile, fileError } from './bytes/read-file.ts';
import { type Content, FileReader } from './file-reader.ts';
import { type Bundle, BundleCollector, knownFile } from './formats/bundle.ts';
import { LimitError, MAX_INPUT_SIZE, MAX_LOG_TAIL } from './limits.ts';
import { ForeignDocumentError, type ObjectHandlers } from './object-sink.ts';

const MOST_READ_WHOLE = 512 * 1024;
/** Synchronous reads would otherwise keep Ctrl-C waiting. */
const FILES_BETWEEN_PAUSES = 1000;
const MOST_PROBLEMS_SHOWN = 10;

export interface ReadOptions extends Pick<ObjectHandlers, 'onObject' | 'onDeleted' | 'onWarning'> {
  /** What the path `-` reads. */
  stdin?: AsyncIterable<Uint8Array | string>;
  /** Counts bytes as they are stored. There is no total when an input is a pipe. */
  onProgress?(bytesRead: number, totalBytes: number | undefined): void;
  /** A file that has no objects or says that some are missing, or a link in a folder that leads nowhere. */
  onSkipped?(path: string, isReadable: boolean): void;
  /** With this, archives and the formats of formats/ are read too. It is called at the end, if there was a bundle. */
  onBundle?(bundle: Bundle): void;
  signal?: AbortSignal;
}

/** A file in a folder or an archive that could not be read. */
interface Problem {
  path: string;
  name: string;
  message: string;
  /** It was never meant to hold objects. */
  isForeign: boolean;
  /** A bundle's layout has a list here. */
  isList: boolean;
}

/**
 * Hands over each object in files, folders or standard input as it is read, with its `file:line`.
 * If the promise rejects, what was handed over is incomplete and must not be judged.
 */
export async function readObjects(paths: readonly string[], options: ReadOptions): Promise<void> {
  options.signal?.throwIfAborted();
  // A pipe can stay silent for ever, so an abort does not wait for the next chunk.
  await unlessAborted(new InputReader(options).readAll(paths), [options.signal]);
}

class InputReader {
  readonly #options: ReadOptions;
  readonly #bundle: BundleCollector | undefined;
  readonly #files: FileReader;
  readonly #problems: Problem[] = [];
  #path = '';
  #bytesRead = 0;
  #totalBytes: number | undefined;

  constructor(options: ReadOptions) {
    this.#options = options;
    this.#bundle = options.onBundle && new BundleCollector();
    const onWarning = (message: string): void => {
      options.onWarning?.(message);
      options.onSkipped?.(this.#path, false);
    };
    this.#files = new FileReader({ ...options, onWarning }, this.#bundle);
  }

  async readAll(paths: readonly string[]): Promise<void> {
    const inputs = findInputs(paths, {
      wants: (path) => isManifestName(path) || this.#hasRole(fullPath(path)),
      onBrokenLink: (path) => this.#options.onSkipped?.(path, false),
    });
    const huge = inputs.find(({ size = 0 }) => size > MAX_INPUT_SIZE);
    if (huge) throw inputTooLarge(huge.path);
    const total = inputs.reduce((sum, { size }) => sum + (size ?? Number.NaN), 0);
    this.#totalBytes = Number.isNaN(total) ? undefined : total;
    for (const [index, input] of inputs.entries()) {
      if (index % FILES_BETWEEN_PAUSES === FILES_BETWEEN_PAUSES - 1) await setImmediate();
      this.#options.signal?.throwIfAborted();
      this.#path = input.path;
      if (input.isFound) await this.#readFound(fullPath(input.path), input.path, (isLog) => this.#open(input, isLog));
      else await this.#readNamed(input.path);
    }
    this.#reportProblems();
    if (this.#files.objects === 0) throw new InputError(`no objects in ${listing(paths.map(nameOf))}`);
    const bundle = this.#bundle?.finish();
    if (bundle?.logs.droppedAny) this.#options.onWarning?.('the bundle has too many logs, so some were not read');
    if (bundle) this.#options.onBundle?.(bundle);
  }

  #hasRole(path: string): boolean {
    return this.#bundle !== undefined && knownFile(path) !== undefined;
  }

  async #readNamed(path: string): Promise<void> {
    const name = nameOf(path);
    const source = path === '-' ? (this.#options.stdin ?? process.stdin) : chunksOfFile(path);
    const stream = await peek(unpacked(this.#counted(source), name));
    if (!this.#bundle || !isArchive(stream.start)) return this.#files.read(name, stream.chunks);
    for await (const file of archivedFiles(stream, path, name)) {
      this.#options.signal?.throwIfAborted();
      if (!isManifestName(file.path) && !this.#hasRole(file.path)) continue;
      const open = (): Content | Promise<Content> =>
        file.size > MOST_READ_WHOLE ? file.open() : concatenated(file.open());
      await this.#readFound(file.path, name + file.path, open).catch((error: unknown) => {
        throw archiveError(error, name);
      });
    }
  }

  async #readFound(path: string, name: string, open: (isLog: boolean) => Content | Promise<Content>): Promise<void> {
    this.#bundle?.addPath(path, name);
    const file = this.#bundle && knownFile(path);
    const before = this.#files.objects;
    try {
      await this.#files.read(name, await open(file?.role.holds === 'log'), file);
    } catch (error) {
      if (!(error instanceof InputError) || error instanceof LimitError) throw error;
      const isList = file?.role.holds === 'objects' && file.role.listOf !== undefined;
      const isForeign = error instanceof ForeignDocumentError && this.#files.objects === before;
      if (isForeign) this.#options.onSkipped?.(name, error.isReadable);
      this.#problems.push({ path, name, message: error.message, isForeign, isList });
    }
  }

  #open({ path, size = 0 }: Input, isLog: boolean): Content {
    if (size > MOST_READ_WHOLE) {
      const start = isLog ? size - 2 * MAX_LOG_TAIL : undefined;
      this.#bytesRead += start ?? 0;
      return this.#counted(chunksOfFile(path, path, start));
    }
    this.#advance(size);
    try {
      return readFileSync(path);
    } catch (error) {
      throw fileError(path, error);
    }
  }

  async *#counted(chunks: AsyncIterable<Uint8Array | string>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      this.#options.signal?.throwIfAborted();
      const bytes = Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk);
      yield bytes;
      this.#advance(bytes.length);
    }
  }

  #advance(bytes: number): void {
    this.#bytesRead += bytes;
    this.#options.onProgress?.(this.#bytesRead, this.#totalBytes);
  }

  /** A bundle is full of other files, and nobody can fix a broken one. Anywhere else a broken manifest is an error. */
  #reportProblems(): void {
    const foreign: string[] = [];
    const broken: string[] = [];
    for (const { path, name, message, isForeign, isList } of this.#problems) {
      const format = this.#bundle?.formatAround(path);
      if (format) {
        if (!isForeign || isList) broken.push(`skipped a part of the ${format.name}: ${message}`);
      } else if (isManifestName(path)) {
        if (!isForeign) throw new InputError(message);
        foreign.push(name);
      }
    }
    const warnings = broken.slice(0, MOST_PROBLEMS_SHOWN);
    if (broken.length > warnings.length)
      warnings.push(`skipped ${count(broken.length - warnings.length, 'more file')}`);
    if (foreign.length > 0)
      warnings.push(`skipped ${count(foreign.length, 'file')} with no Kubernetes objects: ${listing(foreign)}`);
    for (const warning of warnings) this.#options.onWarning?.(warning);
  }
}

/** As the formats match it. The user may have named a folder inside a bundle. */
function fullPath(path: string): string {
  return sep === '/' ? resolve(path) : `/${resolve(path).replaceAll(sep, '/')}`;
}

function nameOf(path: string): string {
  return path === '-' ? 'standard input' : path;
}

import { InputError } from '../model/errors.ts';
import type { Fields } from '../model/untrusted.ts';
import { unpacked } from './bytes/byte-stream.ts';
import { decodeText } from './bytes/encoding.ts';
import { isGzip } from './bytes/gzip.ts';
import { plainText, textOf } from './bytes/text-stream.ts';
import { Scanner } from './documents/scanner.ts';
import type { LogSink } from './documents/sink.ts';
import { argoCdType } from './formats/argocd-cli.ts';
import type { BundleCollector, KnownFile } from './formats/bundle.ts';
import { parseLogHeading } from './formats/cluster-info.ts';
import type { ObjectType } from './formats/format.ts';
import { HeapGuard } from './heap-guard.ts';
import { LimitError, MAX_OBJECTS } from './limits.ts';
import { ForeignDocumentError, type ObjectHandlers, ObjectSink } from './object-sink.ts';

/** A small file comes whole, which saves most of the cost of a stream. */
export type Content = Buffer | AsyncIterable<Buffer>;

/** Reads one file after another, and holds them all to the limits. */
export class FileReader {
  objects = 0;
  readonly #handlers: ObjectHandlers;
  readonly #bundle: BundleCollector | undefined;
  readonly #heap = new HeapGuard();

  constructor(handlers: ObjectHandlers, bundle: BundleCollector | undefined) {
    this.#handlers = handlers;
    this.#bundle = bundle;
  }

  async read(name: string, content: Content, file?: KnownFile): Promise<void> {
    const role = file?.role ?? { holds: 'objects' };
    if (role.holds === 'objects') return this.#readObjects(name, content, file);
    if (role.holds === 'collection errors') throw new InputError(`${name}: the collector could not get some objects`);
    if (role.holds === 'start time' && Buffer.isBuffer(content))
      this.#bundle?.addStartTime(role.parse(decodeText(content)));
    if (role.holds !== 'log') return;
    const log = this.#bundle?.logs.open(role.source);
    for await (const chunk of Buffer.isBuffer(content) ? [content] : content) log?.write(chunk);
    log?.end();
  }

  async #readObjects(name: string, content: Content, file: KnownFile | undefined): Promise<void> {
    const { onObject, onDeleted, onWarning } = this.#handlers;
    const bundle = this.#bundle;
    const { type, amend } = file?.role.holds === 'objects' ? file.role : {};
    // Where a file turns out to be incomplete, the last object may have lost fields. So each waits for the next.
    let waiting: [Fields, string] | undefined;
    const release = (next?: [Fields, string]): void => {
      if (waiting) onObject(...waiting);
      waiting = next;
    };
    const sink: ObjectSink = new ObjectSink(name, {
      onWarning,
      onObject: (object, origin): void => {
        this.objects += 1;
        if (this.objects > MAX_OBJECTS) throw new LimitError(`${origin}: more than ${MAX_OBJECTS} objects`);
        amend?.(object);
        // An ordinary dump is spared the search for times. A cluster-info stream starts with its nodes.
        if (file || object.kind === 'Node' || sink.lists[0]?.type?.kind === 'Node') bundle?.addObject(object);
        if (file) release([object, origin]);
        else onObject(object, origin);
      },
      onDeleted:
        onDeleted &&
        ((object, origin): void => {
          release();
          onDeleted(object, origin);
        }),
      typeOf: bundle && ((object): ObjectType | undefined => type ?? argoCdType(object)),
      openLog: (heading): LogSink | undefined => this.#openLog(heading),
    });
    const scanner = new Scanner(name, sink);
    const write = (text: string): void => {
      scanner.write(text);
      this.#heap.afterReading(text.length, name);
    };
    if (Buffer.isBuffer(content) && !isGzip(content)) write(plainText(decodeText(content)));
    else for await (const text of textOf(unpacked(Buffer.isBuffer(content) ? [content] : content, name))) write(text);
    scanner.end();
    release();
    if (!sink.sawDocument) throw new ForeignDocumentError(`${name}: empty, with no objects in it`);
    bundle?.addLists(sink.lists, file);
  }

  #openLog(heading: string): LogSink | undefined {
    const source = parseLogHeading(heading);
    const log = source && this.#bundle?.logs.open(source);
    return log && { write: (text): void => log.write(Buffer.from(text)), end: log.end };
  }
}

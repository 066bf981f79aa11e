import { InputError } from '../model/errors.ts';
import { type Fields, isFields, listAt, textAt } from '../model/untrusted.ts';
import { brief } from '../model/wording.ts';
import { hasListKind, itemKindOf, typedItem } from '../objects/lists.ts';
import { HeldItems } from './documents/held-items.ts';
import type { ListSink, LogSink, Sink } from './documents/sink.ts';
import type { ObjectType } from './formats/format.ts';
import { formatSize, MAX_HELD_SIZE } from './limits.ts';

/** The document was never meant as a Kubernetes object, unlike one that is incomplete. */
export class ForeignDocumentError extends InputError {
  /** False for a plain value, which is also what an encrypted file, a Git LFS pointer or an error page parses as. */
  readonly isReadable: boolean = true;
}

class PlainValueError extends ForeignDocumentError {
  override readonly isReadable = false;
}

/** What troubleshoot.sh puts in place of a value. */
const REDACTED = '***HIDDEN***';
/** Seven for each namespace of a very large cluster. Later ones prove nothing. */
const MOST_LISTS = 100_000;
const WATCH_EVENTS = new Set(['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK', 'ERROR']);

export interface ObjectHandlers {
  onObject(object: Fields, origin: string): void;
  /** A watch saw an object go, which was handed over earlier unless the watch began later. */
  onDeleted?(object: Fields, origin: string): void;
  onWarning?(message: string): void;
  /** For an object that has no kind. */
  typeOf?(object: Fields): ObjectType | undefined;
  openLog?(heading: string): LogSink | undefined;
}

/** A list that was read to its end. */
export interface ReadList {
  type?: ObjectType;
  /** It is no page of a longer list, and no name in it is redacted. */
  isWhole: boolean;
  namespaces: Set<string>;
}

/** Unwraps lists and watch events, and checks that what is left is a Kubernetes object. */
export class ObjectSink implements Sink {
  /** An empty list counts; comments do not. */
  sawDocument = false;
  readonly lists: ReadList[] = [];
  private readonly name: string;
  private readonly handlers: ObjectHandlers;

  constructor(name: string, handlers: ObjectHandlers) {
    this.name = name;
    this.handlers = handlers;
  }

  warn(message: string): void {
    this.handlers.onWarning?.(message);
  }

  log(heading: string): LogSink | undefined {
    return this.handlers.openLog?.(heading);
  }

  document(value: unknown, line: number): void {
    const origin = `${this.name}:${line}`;
    if (Array.isArray(value)) this.document({ items: value }, line);
    else if (!isFields(value)) throw new PlainValueError(`${origin}: not a Kubernetes object, but a plain value`);
    else if (isList(value)) this.wholeList(value, line);
    else if (value.kind === undefined && WATCH_EVENTS.has(textAt(value, 'type') ?? '')) this.watchEvent(value, line);
    else this.handlers.onObject(checked(this.withType(value), origin), origin);
    this.sawDocument = true;
  }

  list(head: Fields, listLine: number): ListSink {
    const held = new HeldItems();
    const isTyped = itemKindOf(head) !== undefined && head.apiVersion !== undefined;
    let handedOver = false;
    const read: ReadList = { isWhole: true, namespaces: new Set() };
    return {
      item: (value, line, size): void => {
        const namespace = textAt(value, 'metadata', 'namespace');
        if (namespace !== undefined) read.namespaces.add(namespace);
        if (textAt(value, 'metadata', 'name')?.includes(REDACTED)) read.isWhole = false;
        if (isTyped || (held.size === 0 && saysWhatItIs(value))) {
          this.document(typedItem(value, head), line);
          handedOver = true;
          return;
        }
        held.add(value, line, size);
        if (held.size <= MAX_HELD_SIZE) return;
        const problem = `more than ${formatSize(MAX_HELD_SIZE)} of items have no kind; put the list's kind before its items`;
        throw new InputError(`${this.name}:${listLine}: ${problem}`);
      },
      end: (envelope): void => {
        const origin = `${this.name}:${listLine}`;
        this.sawDocument = true;
        if (envelope.kind !== undefined && !hasListKind(envelope)) {
          const object = checked({ ...envelope, items: [...held].map(([value]) => value) }, origin);
          if (!handedOver) {
            this.handlers.onObject(object, origin);
            return;
          }
        }
        for (const [value, line] of held) this.document(typedItem(value, envelope), line);
        const isPage = textAt(envelope, 'metadata', 'continue') !== undefined;
        if (this.lists.length < MOST_LISTS)
          this.lists.push({ ...read, type: itemTypeOf(envelope), isWhole: read.isWhole && !isPage });
        if (isPage) this.warn(`${origin}: this list is one page of a longer one, so objects may be missing`);
      },
    };
  }

  private withType(object: Fields): Fields {
    const isUntyped = !object.kind && isFields(object.metadata);
    return isUntyped ? { ...object, ...this.handlers.typeOf?.(object) } : object;
  }

  private wholeList(value: Fields, line: number): void {
    const list = this.list(value, line);
    for (const item of listAt(value, 'items')) list.item(item, line, 0);
    list.end(value);
  }

  private watchEvent({ type, object }: Fields, line: number): void {
    const origin = `${this.name}:${line}`;
    if (type === 'ERROR') this.warn(`${origin}: the watch ended with an error, so later changes are missing`);
    else if (type === 'DELETED' && isFields(object)) this.deleted(checked(object, origin), origin);
    else if (type !== 'BOOKMARK') this.document(object, line);
  }

  private deleted(object: Fields, origin: string): void {
    if (this.handlers.onDeleted !== undefined) {
      this.handlers.onDeleted(object, origin);
      return;
    }
    this.warn(`${origin}: ${object.kind}/${textAt(object, 'metadata', 'name')} was deleted; its last state is used`);
    this.handlers.onObject(object, origin);
  }
}

function isList(value: Fields): boolean {
  return Array.isArray(value.items) || ((value.items ?? null) === null && hasListKind(value));
}

function itemTypeOf(list: Fields): ObjectType | undefined {
  const kind = itemKindOf(list);
  const apiVersion = textAt(list, 'apiVersion');
  return kind && apiVersion ? { apiVersion, kind } : undefined;
}

function saysWhatItIs(item: unknown): boolean {
  return isFields(item) && Boolean(item.kind) && Boolean(item.apiVersion) && isFields(item.metadata);
}

function checked(value: Fields, origin: string): Fields {
  const kind = textAt(value, 'kind');
  if (kind === undefined) {
    const isAttempt = value.metadata !== undefined || (value.apiVersion !== undefined && value.name === undefined);
    throw new (isAttempt ? InputError : ForeignDocumentError)(`${origin}: not a Kubernetes object: it has no kind`);
  }
  if (/[^!-~]/.test(kind))
    throw new InputError(
      `${origin}: the kind ${JSON.stringify(brief(kind, 80))} has a space or a letter that is not ASCII`,
    );
  const apiVersion = textAt(value, 'apiVersion');
  if (apiVersion === undefined) throw new InputError(`${origin}: this ${brief(kind, 80)} has no apiVersion`);
  if (textAt(value, 'metadata', 'name') ?? textAt(value, 'metadata', 'generateName')) return value;
  const isToolConfig = kind === 'Config' || /^(?:kustomize\.config\.k8s\.io|troubleshoot\.sh)\//.test(apiVersion);
  throw new (isToolConfig ? ForeignDocumentError : InputError)(`${origin}: ${whyNameless(value, kind)}`);
}

function whyNameless(value: Fields, kind: string): string {
  if (kind === 'Table') return 'this is a table, not objects; save them with kubectl get -o yaml or -o json';
  if (kind === 'Status')
    return `this is the API server's answer, not an object: ${brief(textAt(value, 'message') ?? 'no message')}`;
  const name = isFields(value.metadata) ? value.metadata.name : undefined;
  const isUnquoted = typeof name === 'number' || typeof name === 'boolean';
  return `this ${brief(kind, 80)} ${isUnquoted ? 'has a metadata.name that is not text; quote it' : 'has no metadata.name'}`;
}

import { messageOf } from '../../model/errors.ts';
import { type Fields, fieldsAt, isFields, listAt } from '../../model/untrusted.ts';
import { parseYaml } from '../../syntax/yaml.ts';
import { MAX_DOCUMENT_LINES, MAX_DOCUMENT_SIZE, TOO_LARGE } from '../limits.ts';
import type { Cursor } from './cursor.ts';
import type { ListSink, Sink } from './sink.ts';

const KEY = /^["']?([\w./-]+)["']? *:(?:\s|$)/;
const OPENS_ITEMS = /^items: *(?:#.*)?$/;
const DASH = /^-(?:\s|$)/;
const ANCHOR = /(?:[:-] +|[[{,] *)&[\w-]+(?:\s|$)|^ +&[\w-]+(?:\s|$)/m;
const BODY_KEYS = ['metadata', 'spec', 'items', 'object'];
const HEAD_KEYS = ['apiVersion', 'kind', 'items', 'object'];

type Input = Pick<Cursor, 'name' | 'aliases' | 'error'>;

/** The items of a list while they are being split off. */
interface Items {
  sink: ListSink;
  /** The index in `lines` where the item in hand starts. */
  start: number;
  indent: number;
}

/** Gathers the lines of one YAML document. The items of a list are parsed and let go one by one. */
export class YamlDocument {
  readonly indent: number;
  private readonly input: Input;
  private readonly sink: Sink;
  private readonly firstLine: number;
  private readonly lines: string[] = [];
  /** Each top-level key, with the index of the line where it last stood. */
  private readonly keys = new Map<string, number>();
  private size = 0;
  private awaitsItems = false;
  private items: Items | undefined;
  private list: ListSink | undefined;
  /** The lines that were split off, to keep the numbers of later ones right. */
  private readonly gap = { index: 0, length: 0 };

  constructor(input: Input, firstLine: number, indent: number, sink: Sink) {
    this.input = input;
    this.firstLine = firstLine;
    this.indent = indent;
    this.sink = sink;
  }

  get looksLikeObject(): boolean {
    return HEAD_KEYS.some((key) => this.keys.has(key));
  }

  /** Adds a line, whose indentation is -1 if it is blank or a comment. Gives the document that the line went to. */
  add(line: string, indent: number): YamlDocument {
    if (indent >= 0 && this.awaitsItems) this.startItems(line, indent);
    else if (indent >= 0 && this.items !== undefined && indent <= this.items.indent) this.endItem(line, indent);
    const key = indent === this.indent ? KEY.exec(line.slice(indent))?.[1] : undefined;
    if (key !== undefined) {
      if (this.startsAnother(key)) return this.split().add(line, indent);
      this.keys.set(key, this.lines.length);
      this.awaitsItems = key === 'items' && OPENS_ITEMS.test(line.slice(indent));
    }
    this.lines.push(line);
    this.size += line.length + 1;
    if (this.size > MAX_DOCUMENT_SIZE) throw this.input.error(TOO_LARGE, this.firstLine);
    if (this.lines.length <= MAX_DOCUMENT_LINES) return this;
    throw this.input.error(`one document or list item has over ${MAX_DOCUMENT_LINES} lines`, this.firstLine);
  }

  end(): void {
    if (this.items !== undefined) this.flushItem(this.items);
    if (this.gap.length > 0) this.lines.splice(this.gap.index, 0, '\n'.repeat(this.gap.length - 1));
    for (const value of this.parse(this.lines, this.firstLine)) {
      if (this.list !== undefined && isFields(value)) this.endList(this.list, value);
      else this.sink.document(value, this.firstLine);
    }
  }

  private endList(list: ListSink, envelope: Fields): void {
    // YAML has no closing bracket; the kind that kubectl writes after the items is the only sign of the end.
    if (envelope.apiVersion !== undefined && envelope.kind === undefined) {
      const line = this.firstLine + this.lines.length + this.gap.length - 2;
      throw this.input.error('the list ends without its kind; the file is incomplete', line);
    }
    for (const item of listAt(envelope, 'items')) list.item(item, this.firstLine + this.gap.index + this.gap.length, 0);
    list.end(envelope);
  }

  /** Output appended with no `---` repeats its keys, and a YAML parser would keep only the last object. */
  private startsAnother(key: string): boolean {
    if (!this.keys.has(key) || !BODY_KEYS.some((body) => this.keys.has(body))) return false;
    return HEAD_KEYS.includes(key) || (key === 'metadata' && this.keys.get(key) === 0);
  }

  private split(): YamlDocument {
    // kubectl sorts keys, so the next object may have begun with one like `addressType`.
    const body = Math.max(...BODY_KEYS.map((key) => this.keys.get(key) ?? 0));
    const early = [...this.keys].filter(([key, index]) => key < 'apiVersion' && index > body);
    const isSorted = (this.keys.get('apiVersion') ?? 0) < body && early.length > 0;
    const later = isSorted ? early.reduce((first, [, index]) => Math.min(first, index), Infinity) : this.lines.length;
    const moved = this.lines.splice(later);
    const next = new YamlDocument(this.input, this.firstLine + later + this.gap.length, this.indent, this.sink);
    this.end();
    for (const line of moved) next.add(line, indentOf(line));
    return next;
  }

  private startItems(line: string, indent: number): void {
    this.awaitsItems = false;
    if (this.sink.list === undefined || !DASH.test(line.slice(indent))) return;
    this.list = this.sink.list(fieldsAt(this.parse(this.lines, this.firstLine)[0]), this.firstLine);
    this.gap.index = this.lines.length;
    if (!ANCHOR.test(this.lines.join('\n'))) this.items = { sink: this.list, start: this.lines.length, indent };
  }

  private endItem(line: string, indent: number): void {
    const { items } = this;
    const isNext = indent === items?.indent && DASH.test(line.slice(indent));
    const isLast = indent === this.indent && KEY.test(line.slice(indent));
    if (items === undefined || !(isNext || isLast)) return;
    if (!this.flushItem(items) || isLast) this.items = undefined;
  }

  /** False if the item cannot be read alone: later ones may use its anchor, or a quoted text runs on. */
  private flushItem({ sink, start }: Items): boolean {
    const lines = this.lines.slice(start);
    if (lines.some((line) => line.includes('&') && ANCHOR.test(line))) return false;
    const line = this.firstLine + start + this.gap.length;
    let parsed: unknown[];
    try {
      parsed = this.parse(lines, line);
    } catch (error) {
      if (/unexpected end of the stream/.test(messageOf(error))) return false;
      throw error;
    }
    const size = lines.reduce((sum, text) => sum + text.length + 1, 0);
    for (const item of parsed.flat()) sink.item(item, line, size);
    this.lines.length = start;
    this.gap.length += lines.length;
    this.size -= size;
    return true;
  }

  /** The copy frees the text: the parser's strings are slices that would keep all of it alive. */
  private parse(lines: string[], firstLine: number): unknown[] {
    const { name, aliases } = this.input;
    return JSON.parse(JSON.stringify(parseYaml(`${lines.join('\n')}\n`, name, firstLine, aliases)));
  }
}

/** The column of a line's content, or -1 if it is blank or a comment. */
export function indentOf(line: string): number {
  const indent = line.search(/[^ \t]/);
  return line[indent] === '#' ? -1 : indent;
}

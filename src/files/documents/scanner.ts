import { brief } from '../../model/wording.ts';
import { MAX_DOCUMENT_SIZE, TOO_LARGE } from '../limits.ts';
import { Cursor, type Parsing } from './cursor.ts';
import { readJsonDocument } from './json-document.ts';
import { EndGuesser } from './json-guess.ts';
import type { LogSink, Sink } from './sink.ts';
import { END_OF_LOGS, type Surrounding, surroundingOf } from './surroundings.ts';
import { indentOf, YamlDocument } from './yaml-document.ts';

const LOOKAHEAD = 512;
/** YAML's flow style and a prompt such as `[me@host]$` also start with a bracket. */
const JSON_START = /[ \t\ufeff]*(?:(?:\[\s*)?\{\s*(?:["}]|$)|\[\s*(?:\]|$))/y;
const EMPTY_LINES = /(?:[ \t]*(?:#[^\n]*)?\n){1,1000}/y;
/** Web pages indent with no-break spaces, which YAML would take for the start of a top-level key. */
const PASTED_INDENT = /^ ?\u00a0[ \u00a0]*/;
const SEPARATOR = /^(?:---|\.\.\.|%YAML [\d.]+)(?:\s+|$)/;

/** Finds the JSON and YAML documents in a text that arrives in pieces, among whatever was saved with them. */
export class Scanner {
  private readonly cursor: Cursor;
  private readonly sink: Sink;
  private readonly mayBePasted: boolean;
  private readonly parsing: Parsing;
  private readonly guesser = new EndGuesser();
  private yaml: YamlDocument | undefined;
  private fence: 'none yet' | 'inside' | 'outside' = 'none yet';

  constructor(name: string, sink: Sink, { mayBePasted = true } = {}) {
    this.mayBePasted = mayBePasted;
    this.cursor = new Cursor(name);
    this.sink = sink;
    this.parsing = this.read();
    this.parsing.next();
  }

  /** Lines must end with a bare line feed. */
  write(text: string): void {
    this.parsing.next(text);
  }

  end(): void {
    this.parsing.next(undefined);
  }

  private *read(): Parsing {
    const { cursor } = this;
    while (!cursor.ended && cursor.available < LOOKAHEAD) yield* cursor.more();
    if (cursor.text.slice(0, LOOKAHEAD).includes('\0')) {
      throw cursor.error('this is binary data, not YAML or JSON; if it is an archive, unpack it first');
    }
    while (!cursor.ended || cursor.available > 0) {
      if (!cursor.ended && cursor.available < LOOKAHEAD) yield* cursor.more();
      else if (this.isAtJson()) yield* this.readJson();
      else yield* this.readLine();
    }
    this.endYaml();
  }

  private isAtJson(): boolean {
    const { cursor, yaml } = this;
    if (
      yaml !== undefined &&
      (!yaml.looksLikeObject || !/^\ufeff?\{/.test(cursor.text.slice(cursor.at, cursor.at + 2)))
    )
      return false;
    JSON_START.lastIndex = cursor.at;
    return JSON_START.test(cursor.text);
  }

  private *readJson(): Parsing {
    this.endYaml();
    yield* readJsonDocument(this.cursor, this.sink, this.guesser);
  }

  private *readLine(): Parsing {
    const { cursor } = this;
    EMPTY_LINES.lastIndex = cursor.at;
    if (this.yaml === undefined && EMPTY_LINES.test(cursor.text)) return cursor.advanceTo(EMPTY_LINES.lastIndex);
    let end = cursor.text.indexOf('\n', cursor.at);
    if (end < 0 && !cursor.ended) {
      if (cursor.available > MAX_DOCUMENT_SIZE) throw cursor.error(TOO_LARGE);
      return yield* cursor.more();
    }
    if (end < 0) end = cursor.text.length;
    const line = cursor.text.slice(cursor.at + (cursor.text[cursor.at] === '\ufeff' ? 1 : 0), end);
    const surrounding = this.takeLine(line);
    cursor.at = Math.min(end + 1, cursor.text.length);
    cursor.line += 1;
    if (surrounding === 'logs') yield* this.readLog(this.sink.log?.(line));
  }

  private takeLine(saved: string): Surrounding | undefined {
    const line = saved.replace(PASTED_INDENT, (spaces) => ' '.repeat(spaces.length));
    const indent = indentOf(line);
    if (indent < 0 || indent > (this.yaml?.indent ?? indent)) {
      this.yaml = this.yaml?.add(line, indent);
      return undefined;
    }
    const content = line.slice(indent);
    const separator = SEPARATOR.exec(content)?.[0];
    if (separator !== undefined) {
      this.endYaml();
      this.addToYaml(content.slice(separator.length));
      return undefined;
    }
    const surrounding = this.mayBePasted ? surroundingOf(content) : undefined;
    if (surrounding === undefined) this.addToYaml(line);
    else this.skip(surrounding, content);
    return surrounding;
  }

  private addToYaml(line: string): void {
    const indent = indentOf(line);
    if (indent < 0) return;
    this.yaml ??= new YamlDocument(this.cursor, this.cursor.line, indent, this.sink);
    this.yaml = this.yaml.add(line, indent);
  }

  private skip(surrounding: Surrounding, line: string): void {
    const { cursor } = this;
    if (surrounding === 'table' && this.fence !== 'outside') {
      throw cursor.error(
        'this is what kubectl prints for people; save the objects with kubectl get -o yaml or -o json',
      );
    }
    if (surrounding === 'failure') {
      this.sink.warn(`${cursor.name}:${cursor.line}: objects may be missing, as kubectl said: ${brief(line, 200)}`);
    }
    if (surrounding === 'failure' || surrounding === 'remark') {
      this.yaml = this.yaml?.add('', -1);
      return;
    }
    if (surrounding === 'fence' && this.fence === 'none yet') this.fence = 'outside';
    this.endYaml();
    if (surrounding === 'fence') this.fence = this.fence === 'inside' ? 'outside' : 'inside';
  }

  private endYaml(): void {
    const isProse = this.fence === 'outside' && !this.yaml?.looksLikeObject;
    if (!isProse) this.yaml?.end();
    this.yaml = undefined;
  }

  private *readLog(log: LogSink | undefined): Parsing {
    const { cursor } = this;
    for (;;) {
      const found = cursor.text.indexOf(END_OF_LOGS, cursor.at);
      const end = found < 0 ? -1 : cursor.text.indexOf(' ====', found);
      // The closing line may have begun in the text that is in hand.
      const upTo = end < 0 ? Math.max(cursor.at, cursor.text.length - 2 * LOOKAHEAD) : found;
      log?.write(cursor.text.slice(cursor.at, upTo));
      cursor.advanceTo(end < 0 ? upTo : end + ' ===='.length);
      if (end >= 0) return log?.end();
      if (cursor.ended) throw cursor.error("a container's log never ends; the file is incomplete");
      yield* cursor.more();
    }
  }
}

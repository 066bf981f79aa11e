import { trimEnd, trimStart } from './bytes.ts';
import { fault } from './fault.ts';

type WordKind = 'space' | 'string' | 'character' | 'number' | 'variable' | 'field' | 'name' | 'symbol';

export interface Token {
  kind: WordKind | 'text' | 'open' | 'close' | 'end';
  text: string;
  line: number;
  offset: number;
}

const SPACE = ' \t\r\n';
const WORDS: readonly [WordKind, RegExp][] = [
  ['space', /[ \t]+?(?= -\}\})|[ \t]+/y],
  ['string', /"[^"\\\n]*(?:\\[^\n][^"\\\n]*)*"|`[^`]*`/y],
  ['character', /'[^'\\\n]*(?:\\[^\n][^'\\\n]*)*'/y],
  ['number', /(?:[-+\d]|\.\d)(?:[eEpP][-+]|[\w.])*/y],
  ['variable', /\$[\p{L}\p{Nd}_]*/uy],
  ['field', /\.[\p{L}\p{Nd}_]+/uy],
  ['name', /[\p{L}_][\p{L}\p{Nd}_]*/uy],
  ['symbol', /:=|[=|(),.]/y],
];

class Lexer {
  readonly tokens: Token[] = [];
  private readonly source: string;
  private offset = 0;
  private line = 1;

  constructor(source: string) {
    this.source = source;
    let trimsNext = false;
    for (;;) {
      const open = source.indexOf('{{', this.offset);
      this.text(open < 0 ? source.length : open, trimsNext);
      if (open < 0) break;
      trimsNext = this.action();
    }
    this.emit('end', '');
  }

  private text(end: number, trimsStart: boolean): void {
    let text = this.source.slice(this.offset, end);
    if (trimsStart) text = trimStart(text, SPACE);
    if (this.source.startsWith('{{- ', end)) text = trimEnd(text, SPACE);
    if (text !== '') this.tokens.push({ kind: 'text', text, line: this.line, offset: this.offset });
    this.skip(end - this.offset);
  }

  /** Reads one action or comment, and says whether it trims the text after it. */
  private action(): boolean {
    const open = this.sees('{{- ') ? '{{- ' : '{{';
    if (this.sees(`${open}/*`)) return this.comment(open.length + 2);
    this.emit('open', open);
    while (this.closer() === undefined) this.word();
    const close = this.closer() ?? '';
    this.emit('close', close);
    return close !== '}}';
  }

  private comment(openLength: number): boolean {
    const end = this.source.indexOf('*/', this.offset + openLength);
    if (end < 0) fault('unclosed comment', this.line);
    this.skip(end + 2 - this.offset);
    const close = this.closer() ?? fault('a comment must end with */}} or */ -}}', this.line);
    this.skip(close.length);
    return close !== '}}';
  }

  private word(): void {
    for (const [kind, pattern] of WORDS) {
      pattern.lastIndex = this.offset;
      const text = pattern.exec(this.source)?.[0];
      if (text === undefined) continue;
      this.emit(kind, text);
      const needsBreak = kind === 'variable' || kind === 'field' || kind === 'name' || text === '.';
      if (needsBreak && !' \t\r\n.,|:()}'.includes(this.source.charAt(this.offset))) this.refuse(kind);
      return;
    }
    this.refuse();
  }

  private refuse(after?: WordKind): never {
    const [character = ''] = this.source.slice(this.offset, this.offset + 2);
    if ('\r\n'.includes(character)) fault('unclosed action: }} must be on the same line as {{', this.line);
    if (after === undefined && '"\'`'.includes(character)) fault('unterminated quoted constant', this.line);
    const hint = after === 'field' && character === '-' ? '; read a key that has a dash with index' : '';
    return fault(`unexpected character ${JSON.stringify(character)} in an action${hint}`, this.line);
  }

  private closer(): string | undefined {
    return [' -}}', '}}'].find((close) => this.sees(close));
  }

  private sees(text: string): boolean {
    return this.source.startsWith(text, this.offset);
  }

  private emit(kind: Token['kind'], text: string): void {
    this.tokens.push({ kind, text, line: this.line, offset: this.offset });
    this.skip(text.length);
  }

  private skip(length: number): void {
    for (const end = this.offset + length; this.offset < end; this.offset++) {
      if (this.source[this.offset] === '\n') this.line++;
    }
  }
}

/** Splits a template into tokens, with comments dropped and trim markers applied. The last token is `end`. */
export function tokenize(source: string): Token[] {
  return new Lexer(source).tokens;
}

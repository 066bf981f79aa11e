import { InputError } from '../../model/errors.ts';
import { aliasAllowance } from '../../syntax/yaml-aliases.ts';
import { MAX_DOCUMENT_SIZE } from '../limits.ts';

/** A parser that pauses for more text. It is resumed with the next piece, or with undefined at the end. */
export type Parsing<Result = void> = Generator<void, Result, string | undefined>;

const SPACE = /[ \t\n\ufeff]*/y;

export function countLines(text: string): number {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines += 1;
  return lines;
}

/** A position in a text that arrives in pieces. What lies behind it is let go, unless it is remembered. */
export class Cursor {
  readonly name: string;
  readonly aliases = aliasAllowance();
  text = '';
  at = 0;
  line = 1;
  ended = false;
  /** Where `rewind` goes, with the text from there that has left `text`. */
  private mark: { at: number; line: number; passed: string } | undefined;

  constructor(name: string) {
    this.name = name;
  }

  get available(): number {
    return this.text.length - this.at;
  }

  /** At least doubles what is available, so a parser that starts its value again still takes linear time. */
  *more(): Parsing {
    if (this.mark !== undefined) {
      const passed = this.mark.passed + this.text.slice(this.mark.at, this.at);
      this.mark = passed.length > MAX_DOCUMENT_SIZE ? undefined : { ...this.mark, at: 0, passed };
    }
    let text = this.text.slice(this.at);
    const wanted = 2 * text.length + 1;
    while (!this.ended && text.length < wanted) {
      const piece = yield;
      if (piece === undefined) this.ended = true;
      else text += piece;
    }
    this.text = text;
    this.at = 0;
  }

  remember(): void {
    this.mark = { at: this.at, line: this.line, passed: '' };
  }

  forget(): void {
    this.mark = undefined;
  }

  /** Goes back to the position that was remembered. False if there is none. */
  rewind(): boolean {
    const { mark } = this;
    if (mark === undefined) return false;
    Object.assign(this, { text: mark.passed + this.text.slice(mark.at), at: 0, line: mark.line, mark: undefined });
    return true;
  }

  advanceTo(end: number): void {
    this.line += countLines(this.text.slice(this.at, end));
    this.at = end;
  }

  /** Moves past white space and gives the character after it, or '' at the end. */
  *peek(): Parsing<string> {
    for (;;) {
      SPACE.lastIndex = this.at;
      SPACE.test(this.text);
      this.advanceTo(SPACE.lastIndex);
      if (this.available > 0 || this.ended) return this.text.charAt(this.at);
      yield* this.more();
    }
  }

  error(problem: string, line = this.line): InputError {
    return new InputError(`${this.name}:${line}: ${problem}`);
  }
}

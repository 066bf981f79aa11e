import { brief } from '../../../model/wording.ts';
import { fault } from './fault.ts';
import { type Token, tokenize } from './lexer.ts';
import { LIMITS } from './limits.ts';

export class TokenReader {
  position = 0;
  private readonly source: string;
  private readonly tokens: Token[];
  private depth = 0;

  constructor(source: string) {
    this.source = source;
    this.tokens = tokenize(source);
  }

  peek(): Token {
    return this.tokens[Math.min(this.position, this.tokens.length - 1)] as Token;
  }

  next(): Token {
    const token = this.peek();
    this.position++;
    return token;
  }

  peekWord(): Token {
    while (this.peek().kind === 'space') this.position++;
    return this.peek();
  }

  nextWord(): Token {
    this.peekWord();
    return this.next();
  }

  /** Takes the next word if it is this keyword or symbol. */
  accept(text: string): boolean {
    const found = this.peekWord().text === text;
    if (found) this.position++;
    return found;
  }

  close(): void {
    const token = this.nextWord();
    if (token.kind !== 'close') unexpected(token);
  }

  /** The source from a token up to the next one to be read. */
  sourceFrom(first: Token): string {
    return this.source.slice(first.offset, this.peek().offset);
  }

  nested<Parsed>(parse: () => Parsed): Parsed {
    if (++this.depth > LIMITS.syntaxDepth) fault(`nested more than ${LIMITS.syntaxDepth} deep`, this.peek().line);
    const parsed = parse();
    this.depth--;
    return parsed;
  }
}

export function unexpected(token: Token): never {
  return fault(`unexpected ${brief(token.text, 60)}`, token.line);
}

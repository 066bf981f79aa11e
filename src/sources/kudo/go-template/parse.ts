import { decode, encode } from './bytes.ts';
import { stringConstant } from './constants.ts';
import { fault } from './fault.ts';
import type { Token } from './lexer.ts';
import { parsePipeline } from './parse-pipeline.ts';
import { TokenReader } from './token-reader.ts';
import type { Control, Pipeline, Template, TemplateNode } from './tree.ts';

/** Nodes, and what ended them: `else`, `end` or the end of the file. */
interface Section {
  nodes: TemplateNode[];
  stop: Token;
}

class Parser {
  private readonly definitions = new Map<string, TemplateNode[]>();
  private readonly reader: TokenReader;
  private scope = ['$'];

  constructor(source: string) {
    this.reader = new TokenReader(source);
  }

  template(): Template {
    const { nodes, stop } = this.section(true);
    if (stop.kind !== 'end') fault(`unexpected {{ ${stop.text} }}`, stop.line);
    return { body: nodes, definitions: this.definitions };
  }

  private section(isTop = false): Section {
    const nodes: TemplateNode[] = [];
    for (;;) {
      const token = this.reader.next();
      if (token.kind === 'end') return { nodes, stop: token };
      if (token.kind === 'text') {
        nodes.push({ kind: 'text', line: token.line, text: encode(token.text) });
        continue;
      }
      const word = this.reader.peekWord();
      if (this.reader.accept('end') || this.reader.accept('else')) return { nodes, stop: word };
      if (isTop && this.reader.accept('define')) {
        const name = this.name();
        this.reader.close();
        this.define(name, word);
      } else nodes.push(this.reader.nested(() => this.action(word)));
    }
  }

  private action(word: Token): TemplateNode {
    const { text, line } = word;
    if (text === 'if' || text === 'with' || text === 'range') return this.control(text);
    if (text !== 'template' && text !== 'block') return { kind: 'action', line, pipeline: this.pipeline() };
    this.reader.next();
    const name = this.name();
    if (text === 'template' && this.reader.peekWord().kind === 'close') {
      this.reader.close();
      return { kind: 'template', line, name };
    }
    const pipeline = this.pipeline();
    if (text === 'block') this.define(name, word);
    return { kind: 'template', line, name, pipeline };
  }

  private control(kind: Control['kind']): Control {
    const opener = this.reader.next();
    const outerVariables = this.scope.length;
    const pipeline = this.pipeline(kind === 'range');
    const first = this.section();
    let otherwise: TemplateNode[] = [];
    if (first.stop.text !== 'else') this.finish(first, opener);
    else if (kind === 'if' && this.reader.peekWord().text === 'if') {
      otherwise = [this.reader.nested(() => this.control('if'))];
    } else {
      this.reader.close();
      otherwise = this.finish(this.section(), opener);
    }
    this.scope.length = outerVariables;
    return { kind, line: opener.line, pipeline, body: first.nodes, otherwise };
  }

  private define(name: string, opener: Token): void {
    const outer = this.scope;
    this.scope = ['$'];
    const body = this.finish(this.section(), opener);
    this.scope = outer;
    const earlier = this.definitions.get(name);
    if (earlier === undefined || isBlank(earlier)) this.definitions.set(name, body);
    else if (!isBlank(body)) fault(`template ${name} is defined twice`, opener.line);
  }

  private finish({ nodes, stop }: Section, opener: Token): TemplateNode[] {
    if (stop.kind === 'end') fault(`this {{ ${opener.text} }} has no {{ end }}`, opener.line);
    if (stop.text === 'else') fault('unexpected {{ else }}', stop.line);
    this.reader.close();
    return nodes;
  }

  private pipeline(isRange = false): Pipeline {
    const pipeline = parsePipeline(this.reader, this.scope, isRange);
    this.reader.close();
    return pipeline;
  }

  /** A template's name, in the quoted form that errors show. */
  private name(): string {
    const { kind, text, line } = this.reader.nextWord();
    if (kind !== 'string') fault("a template's name must be a quoted string", line);
    return JSON.stringify(decode(stringConstant(text, line)));
  }
}

function isBlank(nodes: TemplateNode[]): boolean {
  return nodes.every((node) => node.kind === 'text' && /^\p{White_Space}*$/u.test(decode(node.text)));
}

export function parse(source: string): Template {
  return new Parser(source).template();
}

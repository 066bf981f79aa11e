import { didYouMean } from '../../../model/wording.ts';
import { characterConstant, numberConstant, stringConstant } from './constants.ts';
import { fault } from './fault.ts';
import { FUNCTIONS } from './functions/index.ts';
import type { Token } from './lexer.ts';
import { type TokenReader, unexpected } from './token-reader.ts';
import type { Command, Operand, Pipeline } from './tree.ts';

const KEYWORDS = ['if', 'else', 'end', 'range', 'with', 'define', 'template', 'block'];

/** Reads a pipeline up to, but not including, its `}}` or `)`. Adds the variables that it declares to `scope`. */
export function parsePipeline(reader: TokenReader, scope: string[], isRange = false): Pipeline {
  const { line } = reader.peek();
  const { variables, assigns } = parseDeclaration(reader);
  if (variables.length > (isRange ? 2 : 1)) fault('too many variables are declared', line);
  if (assigns && isRange) fault('range with = is not supported; declare its variables with :=', line);
  scope.push(...variables);
  const commands: Command[] = [];
  while (!endsPipeline(reader.peekWord())) {
    const command = parseCommand(reader, scope);
    if (commands.length > 0 && (command.head.kind === 'constant' || command.head.kind === 'dot')) {
      fault('only a function can follow |', command.line);
    }
    commands.push(command);
    reader.accept('|');
  }
  if (commands.length === 0) fault('a value is missing', line);
  return { variables, assigns, commands };
}

const endsPipeline = (token: Token): boolean => token.kind === 'close' || token.text === ')';
const endsCommand = (token: Token): boolean => endsPipeline(token) || token.text === '|';

function parseDeclaration(reader: TokenReader): Pick<Pipeline, 'variables' | 'assigns'> {
  const start = reader.position;
  const variables: string[] = [];
  while (reader.peekWord().kind === 'variable') {
    variables.push(reader.next().text);
    if (reader.accept(':=')) return { variables, assigns: false };
    if (reader.accept('=')) return { variables, assigns: true };
    if (!reader.accept(',')) break;
  }
  reader.position = start;
  return { variables: [], assigns: false };
}

function parseCommand(reader: TokenReader, scope: string[]): Command {
  const first = reader.peekWord();
  const head = parseOperand(reader, scope);
  const args: Operand[] = [];
  while (!endsCommand(reader.peek())) {
    if (reader.peek().kind !== 'space') unexpected(reader.peek());
    if (!endsCommand(reader.peekWord())) args.push(parseOperand(reader, scope));
  }
  return { head, args, line: first.line, source: reader.sourceFrom(first) };
}

function parseOperand(reader: TokenReader, scope: string[]): Operand {
  const startsWithField = reader.peek().kind === 'field';
  const term: Operand = startsWithField ? { kind: 'dot' } : parseTerm(reader, scope);
  if (reader.peek().kind !== 'field') return term;
  if (!startsWithField && (term.kind === 'constant' || term.kind === 'dot')) unexpected(reader.peek());
  const names: string[] = [];
  while (reader.peek().kind === 'field') names.push(reader.next().text.slice(1));
  return { kind: 'fields', of: term, names };
}

function parseTerm(reader: TokenReader, scope: string[]): Operand {
  const token = reader.next();
  const { kind, text, line } = token;
  if (kind === 'string') return { kind: 'constant', value: stringConstant(text, line) };
  if (kind === 'character') return { kind: 'constant', value: characterConstant(text, line) };
  if (kind === 'number') return { kind: 'constant', value: numberConstant(text, line) };
  if (kind === 'name') return namedTerm(token);
  if (kind === 'variable') {
    if (!scope.includes(text)) fault(`undefined variable ${text}${didYouMean(text, scope)}`, line);
    return { kind: 'variable', name: text };
  }
  if (text === '.') return { kind: 'dot' };
  if (text !== '(') unexpected(token);
  const pipeline = reader.nested(() => parsePipeline(reader, scope));
  if (!reader.accept(')')) fault('unclosed (', line);
  return { kind: 'group', pipeline };
}

function namedTerm(token: Token): Operand {
  const { text: name, line } = token;
  if (name === 'nil') return { kind: 'constant', value: null };
  if (name === 'true' || name === 'false') return { kind: 'constant', value: name === 'true' };
  if (KEYWORDS.includes(name)) unexpected(token);
  if (name === 'break' || name === 'continue') fault(`${name} is not supported: Go 1.15 does not have it`, line);
  const definition = FUNCTIONS.get(name);
  if (!definition) fault(`function "${name}" is not supported${didYouMean(name, FUNCTIONS.keys())}`, line);
  return { kind: 'function', name, definition };
}

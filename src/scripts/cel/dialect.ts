import { type ASTNode, ParseError } from '@marcbachmann/cel-js';

/** Functions of the library that differ from Go's or know no bounds. It lets none be replaced, so ours get new names. */
const REPLACED = new Set(['matches', 'join']);
/** Calls that hand on a value and make none. */
const HANDING_ON = new Set(['dyn', 'value', 'orValue', 'or', 'bind']);
/** The library takes the `sets` of `sets.contains` for a variable. */
const NAMESPACES = new Set(['sets', 'base64', 'strings']);

const listOf = (nodes: readonly ASTNode[]): string => nodes.map(respelt).join(', ');
const metered = (name: string, call: string): string => `${HANDING_ON.has(name) ? 'dyn' : '__metered'}(${call})`;

function functionCall(name: string, args: ASTNode[]): string {
  const [first] = args;
  if (name !== 'has' || !first || args.length > 1) {
    return metered(name, `${REPLACED.has(name) ? '__' : ''}${name}(${listOf(args)})`);
  }
  // The library's `has` takes only a chain of names, so not `has(list[0].field)`.
  if (first.op === '.') return `__has(${respelt(first.args[0])}, "${first.args[1]}")`;
  if (first.op === '.?') return `${respelt(first)}.hasValue()`;
  if (first.op === 'id') return `([${first.args}].size() == 1)`;
  throw new ParseError('has() needs a field, as in has(status.phase)');
}

function methodCall(name: string, receiver: ASTNode, args: ASTNode[]): string {
  if (receiver.op === 'id' && NAMESPACES.has(receiver.args)) {
    return `__metered(${receiver.args}_${name}(${listOf(args)}))`;
  }
  if (REPLACED.has(name)) return functionCall(name, [receiver, ...args]);
  const [variable, body] = args;
  if ((name === 'optMap' || name === 'optFlatMap') && variable && body) {
    const mapped = `cel.bind(${respelt(variable)}, dyn(__held.value()), ${respelt(body)})`;
    const present = name === 'optMap' ? `optional.of(${mapped})` : mapped;
    return `cel.bind(__held, ${respelt(receiver)}, __held.hasValue() ? dyn(${present}) : dyn(optional.none()))`;
  }
  return metered(name, `${respelt(receiver)}.${name}(${listOf(args)})`);
}

/**
 * Writes a parsed expression again so that the library does with it what Flux does. Whatever makes a value passes it
 * through `__metered`, which bounds the memory that it can take.
 */
export function respelt(node: ASTNode): string {
  switch (node.op) {
    case 'value':
      return `(${node.input.slice(node.start, node.end)})`;
    case 'id':
      return node.args;
    case '.':
    case '.?':
      return `${respelt(node.args[0])}${node.op}${node.args[1]}`;
    case '[]':
    case '[?]':
      return `${respelt(node.args[0])}${node.op.slice(0, -1)}${respelt(node.args[1])}]`;
    case 'call':
      return functionCall(...node.args);
    case 'rcall':
      return methodCall(...node.args);
    case 'list':
      return `__metered([${listOf(node.args)}])`;
    case 'map':
      return `__metered({${node.args.map((entry) => entry.map(respelt).join(': ')).join(', ')}})`;
    case '?:':
      return `(${respelt(node.args[0])} ? dyn(${respelt(node.args[1])}) : dyn(${respelt(node.args[2])}))`;
    case '!_':
    case '-_':
      return `(${node.op[0]}${respelt(node.args)})`;
    case '==':
    case '!=':
      return `(${node.op === '!=' ? '!' : ''}__equal(${listOf(node.args)}))`;
    default:
      return `${node.op === '+' ? '__metered' : ''}(${node.args.map(respelt).join(` ${node.op} `)})`;
  }
}

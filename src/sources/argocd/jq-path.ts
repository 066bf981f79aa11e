/** The part of jq that names fields: `.a."b"["c"][0][]?`, pipes, and `select` with `==`, `!=`, `and` and `or`. */

import { InputError } from '../../model/errors.ts';
import { at, isFields } from '../../model/untrusted.ts';

type Test = (value: unknown) => boolean;
/** A key or index, `*` for all of them, or a filter. */
type Segment = string | Test;

const LONGEST = 10_000;
const STRING = String.raw`"(?:[^"\\]|\\["\\/nt])*"`;
const KEY = new RegExp(String.raw`^(?:\.([a-z_]\w*)|\.(${STRING})|\.?\[\s*(${STRING}|\d+)?\s*\])\??`, 'i');
const COMPARISON = new RegExp(String.raw`^\s*(==|!=)\s*(${STRING}|-?\d+|true|false|null)\s*`);

/** Gives the paths that the expression names in an object. */
export function compileJqPath(expression: string): (object: unknown) => string[][] {
  if (expression.length > LONGEST) throw new InputError(`jqPathExpressions: one is longer than ${LONGEST} characters`);
  let rest = expression.trim();
  const take = (pattern: RegExp): RegExpExecArray | null => {
    const match = pattern.exec(rest);
    rest = rest.slice(match?.[0].length ?? 0);
    return match;
  };
  const refuse = (): never => {
    throw new InputError(`jqPathExpressions: "${expression}" is not supported; use paths, [] and select(.a == "b")`);
  };

  function keys(): string[] {
    const found: string[] = [];
    for (let match = take(KEY); match; match = take(KEY)) {
      const literal = match[2] ?? match[3];
      found.push(match[1] ?? (literal === undefined ? '*' : literal.replace(/^".*"$/s, unquoted)));
    }
    return found.length > 0 || take(/^\./) ? found : refuse();
  }

  function comparison(): Test {
    const path = keys();
    const [, operator, literal = ''] = take(COMPARISON) ?? refuse();
    if (path.includes('*')) refuse();
    const wanted = literal.startsWith('"')
      ? unquoted(literal)
      : /\d/.test(literal)
        ? Number(literal)
        : JSON.parse(literal);
    return (value) => ((path.reduce(childOf, value) ?? null) === wanted) === (operator === '==');
  }

  function condition(): Test {
    const alternatives: Test[][] = [];
    do {
      const all = [comparison()];
      while (take(/^and\s+/)) all.push(comparison());
      alternatives.push(all);
    } while (take(/^or\s+/));
    if (!take(/^\)/)) refuse();
    return (value) => alternatives.some((all) => all.every((test) => test(value)));
  }

  const segments: Segment[] = [];
  do {
    if (take(/^select\s*\(\s*/)) segments.push(condition(), ...(KEY.test(rest) ? keys() : []));
    else segments.push(...keys());
  } while (take(/^\s*\|\s*/));
  if (rest !== '' || segments.length === 0) refuse();
  return (object) => pathsIn(object, segments);
}

function unquoted(literal: string): string {
  return literal.slice(1, -1).replace(/\\(.)/g, (_, it: string) => ({ n: '\n', t: '\t' })[it] ?? it);
}

function childOf(value: unknown, key: string): unknown {
  return Array.isArray(value) ? value[Number(key)] : at(value, key);
}

/** A filter is applied to the manifest, since only what the manifest sets can differ or be written. */
function pathsIn(value: unknown, segments: Segment[]): string[][] {
  const [first, ...others] = segments;
  if (first === undefined || segments.every((segment) => typeof segment === 'string')) return [segments as string[]];
  if (typeof first !== 'string') return first(value) ? pathsIn(value, others) : [];
  const allKeys = Array.isArray(value) || isFields(value) ? Object.keys(value) : [];
  const keys = first === '*' ? allKeys : [first];
  return keys.flatMap((key) => pathsIn(childOf(value, key), others).map((path) => [key, ...path]));
}

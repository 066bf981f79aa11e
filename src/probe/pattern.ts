/** Spells out a text that a schema's pattern matches. The pattern is never run: JavaScript's engine could take for ever on it. */

const PREFERRED = ['a', '1', 'A', ...Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index))];
const TOKEN =
  /\\[pP]\{\w+\}|\\.|\[\^?(?:\\.|\[:\w+:\]|[^\\])(?:\\.|\[:\w+:\]|[^\]\\])*\]|\((?:\?(?:P?<\w+>|[a-zU-]*:?))?|\{\d+(?:,\d*)?\}\??|[*+?]\??|./gs;
const LONGEST = 512;

function characterFor(token: string): string {
  if (/^(\^|\$|\\[AbBz])$/.test(token)) return '';
  if (token.length === 1 && token !== '.') return token;
  // One character against one class cannot backtrack.
  const single = new RegExp(`^${token}$`, token.includes('\\p') ? 'u' : '');
  return PREFERRED.find((character) => single.test(character)) ?? '';
}

function boundsOf(quantifier: string): [least: number, most: number] {
  const [, from, comma, to] = /^\{(\d+)(,?)(\d*)/.exec(quantifier) ?? [];
  if (from !== undefined) return [Number(from), Number(comma ? to || LONGEST : from)];
  return [quantifier.startsWith('+') ? 1 : 0, quantifier.startsWith('?') ? 1 : LONGEST];
}

/** Repeats a part `more` times than it must be, where that is allowed. */
function repeated(part: string, quantifier: string, more: number): string {
  const [least, most] = boundsOf(quantifier);
  return part.repeat(Math.min(least + more, most, Math.ceil(LONGEST / (part.length || 1))));
}

/** Takes the first of each choice. */
function spell(tokens: string[], more: number): string {
  const parts: string[] = [];
  for (let token = tokens.shift(); token !== undefined && token !== ')'; token = tokens.shift()) {
    if (token === '|') {
      spell(tokens, 0);
      break;
    }
    if (/^([*+?]|\{\d)/.test(token)) parts.push(repeated(parts.pop() ?? '', token, more));
    else parts.push(token.startsWith('(') ? spell(tokens, more) : characterFor(token));
  }
  return parts.join('');
}

/** Undefined for a pattern in a syntax that is not understood. */
export function textMatching(pattern: string, leastLength: number): string | undefined {
  if (pattern.length > 4 * LONGEST) return undefined;
  try {
    const attempt = (more: number): string => spell(pattern.match(TOKEN) ?? [], more);
    const texts = [0, 1, 2, leastLength].map(attempt);
    return texts.find(({ length }) => length >= leastLength) ?? texts.at(-1);
  } catch {
    return undefined;
  }
}

import { InputError } from '../model/errors.ts';
import { brief } from '../model/wording.ts';

const TOKEN = /\*+|\[[^[\]]+\]|\\?./gsu;

/** For each position in a text, whether the pattern so far can end there. */
type Ends = boolean[];

export function isGlob(pattern: string): boolean {
  return /[*?[{]/.test(pattern);
}

/**
 * Argo CD's globs: `*`, `?`, `[a-z]`, `[!a-z]` and `{a,b}`, as in https://github.com/gobwas/glob/blob/master/glob.go.
 * With `byFolder`, as for value files, only `**` crosses a slash, and `[^a-z]` negates too.
 * It never backtracks. A pattern with an unclosed brace matches nothing.
 */
export function matchesGlob(pattern: string, text: string, byFolder = false): boolean {
  if (!isGlob(pattern) && !pattern.includes('\\')) return pattern === text;
  const characters = [...text];
  const braces: { before: Ends; choices: Ends }[] = [];
  let ends = [true, ...characters.map(() => false)];
  for (const [token] of (byFolder ? pattern.replaceAll('**/', '{,**/}') : pattern).matchAll(TOKEN)) {
    const brace = braces.at(-1);
    if (token === '{') braces.push({ before: ends, choices: [] });
    else if (brace !== undefined && (token === ',' || token === '}')) {
      brace.choices = ends.map((isEnd, index) => isEnd || brace.choices[index] === true);
      ends = token === ',' ? brace.before : brace.choices;
      if (token === '}') braces.pop();
    } else ends = advance(ends, token, characters, byFolder);
  }
  return braces.length === 0 && ends.at(-1) === true;
}

/** Refuses an unclosed brace, for a caller to whom "no match" would mean that objects are gone. */
export function globMatcher(pattern: string, byFolder = false): (text: string) => boolean {
  let depth = 0;
  for (const [token] of pattern.matchAll(TOKEN)) {
    if (token === '{') depth += 1;
    if (token === '}' && depth > 0) depth -= 1;
  }
  if (depth > 0) throw new InputError(`"${brief(pattern, 200)}" is not a valid pattern`);
  return (text) => matchesGlob(pattern, text, byFolder);
}

function advance(ends: Ends, token: string, characters: string[], byFolder: boolean): Ends {
  const isStar = token.startsWith('*');
  const next = [isStar && ends[0] === true];
  for (const [index, character] of characters.entries()) {
    const isTaken = (isStar ? next : ends)[index] === true && fits(token, character, byFolder);
    next.push(isTaken || (isStar && ends[index + 1] === true));
  }
  return next;
}

function fits(token: string, character: string, byFolder: boolean): boolean {
  if (token === '*' || token === '?') return !byFolder || character !== '/';
  if (token.startsWith('**')) return true;
  if (!token.startsWith('[') || token === '[') return token === character || token === `\\${character}`;
  const isNegated = token[1] === '!' || (byFolder && token[1] === '^');
  const ranges = [...token.slice(isNegated ? 2 : 1, -1).matchAll(/\\?(.)(?:-(.))?/gsu)];
  return ranges.some(([, low = '', high = low]) => character >= low && character <= high) !== isNegated;
}

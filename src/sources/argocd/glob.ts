import { RE2JS } from 're2js';
import { InputError } from '../../model/errors.ts';

/** Argo CD's globs: `*`, `?`, `[a-z]` and `{a,b}`. With `byFolder`, only `**` crosses a slash. */
export function globMatcher(glob: string, byFolder = false): (text: string) => boolean {
  const one = byFolder ? '[^/]' : '.';
  let depth = 0;
  const pattern = glob.replace(/\\.|\*\*\/|\*+|\[[^\]]+\]|[^\w/]/gsu, (token) => {
    if (token === '**/') return byFolder ? '(?:.*/)?' : '.*/';
    if (token.startsWith('*')) return token === '*' ? `${one}*` : '.*';
    if (token === '?') return one;
    if (token.startsWith('[') && token.length > 1) return token.replace(/^\[!/, '[^');
    if (token === '{' || (depth > 0 && token === '}')) {
      depth += token === '{' ? 1 : -1;
      return token === '{' ? '(?:' : ')';
    }
    return token === ',' && depth > 0 ? '|' : RE2JS.quote(token.replace(/^\\(?=.)/s, ''));
  });
  try {
    // Not a RegExp, which a pattern with many stars would keep busy for ever.
    const compiled = RE2JS.compile(pattern, RE2JS.DOTALL);
    return (text) => compiled.matches(text);
  } catch {
    throw new InputError(`"${glob}" is not a valid pattern`);
  }
}

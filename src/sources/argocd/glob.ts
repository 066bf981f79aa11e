import { RE2JS } from 're2js';
import { InputError } from '../../model/errors.ts';
import { brief } from '../../model/wording.ts';

const ACROSS_FOLDERS: Record<string, string> = { '**/': '.*/', '**': '.*', '*': '.*', '?': '.' };
const WITHIN_FOLDER: Record<string, string> = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' };
const GROUPING: Record<string, string> = { '{': '(?:', ',': '|', '}': ')' };

/** Argo CD's globs: `*`, `?`, `[a-z]` and `{a,b}`. With `byFolder`, only `**` crosses a slash. */
export function globMatcher(glob: string, byFolder = false): (text: string) => boolean {
  const wildcards = byFolder ? WITHIN_FOLDER : ACROSS_FOLDERS;
  let depth = 0;
  const pattern = glob.replace(/\\.|\*\*\/?|\[[^\]]+\]|[^\w/]/gsu, (token) => {
    if (token.startsWith('[') && token.length > 1) return token.replace(/^\[!/, '[^');
    const grouping = token === '{' || depth > 0 ? GROUPING[token] : undefined;
    if (grouping) depth += Number(token === '{') - Number(token === '}');
    return grouping ?? wildcards[token] ?? RE2JS.quote(token.replace(/^\\(?=.)/s, ''));
  });
  try {
    // Not a RegExp, which a pattern with many stars would keep busy for ever.
    const compiled = RE2JS.compile(pattern, RE2JS.DOTALL);
    return (text) => compiled.matches(text);
  } catch {
    throw new InputError(`"${brief(glob, 200)}" is not a valid pattern`);
  }
}

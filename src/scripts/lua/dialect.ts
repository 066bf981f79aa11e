/** The local through which a translated script joins text. It is the chunk's one argument. */
const JOIN = '__join';

const TOKEN = new RegExp(
  [
    /(?:--)?\[(=*)\[[\s\S]*?(?:\]\1\]|$)/, // a long string or comment
    /--[^\r\n]*/,
    /"(?:[^"\\\r\n]|\\\r?[\s\S])*"?|'(?:[^'\\\r\n]|\\\r?[\s\S])*'?/,
    /[A-Za-z_]\w*/,
    /0[xX][\da-fA-F]+|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?/,
    /\.{2,3}/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

function translated(token: string): string {
  if (token === '..') return ` ..${JOIN}.. `;
  if (/^\d/.test(token)) return `${token} `;
  // An escape that Lua 5.1 does not know stands for the character itself.
  if (/^["']/.test(token))
    return token.replace(/\\(?:[abfnrtv\\"'\d\r\n]|([\s\S]))/g, (known, other) => other ?? known);
  return token;
}

/**
 * Respells a script for Argo CD's gopher-lua so that Lua 5.4 does the same with it, line for line. Lua 5.4 joins `6/2`
 * to text as `3.0` and offers no way to change that, so each `..` goes through a value that can.
 */
export function toLua54(source: string): string {
  return `local ${JOIN} = ...; ${source.replace(/^\uFEFF/, '').replace(TOKEN, translated)}`;
}

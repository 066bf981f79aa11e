const TOKEN = /\*+|\?|\[!?[^\]]+\]|\{[^{}]*\}|\\?./gs;

export function isGlob(pattern: string): boolean {
  return /[*?[{]/.test(pattern);
}

function isInClass(token: string, character: string): boolean {
  const isNegated = token[1] === '!';
  const ranges = [...token.slice(isNegated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gs)];
  return ranges.some(([, low = '', high = low]) => character >= low && character <= high) !== isNegated;
}

function fits(token: string, character: string): boolean {
  if (token.startsWith('[') && token.length > 1) return isInClass(token, character);
  return token === '?' || token.at(-1) === character;
}

/** Where in the text a match can end, given where it can start. It never backtracks. */
function endsOf(pattern: string, text: string, starts: number[]): number[] {
  let places = starts;
  for (const [token] of pattern.matchAll(TOKEN)) {
    const from = places;
    if (from.length === 0) break;
    if (token.startsWith('*')) {
      const first = Math.min(...from);
      places = Array.from({ length: text.length - first + 1 }, (_, offset) => first + offset);
    } else if (token.startsWith('{') && token.length > 1) {
      const choices = token.slice(1, -1).split(',');
      places = [...new Set(choices.flatMap((choice) => endsOf(choice, text, from)))];
    } else {
      places = from.filter((place) => place < text.length && fits(token, text.charAt(place))).map((place) => place + 1);
    }
  }
  return places;
}

/** Argo CD's globs: `*` (across dots and slashes too), `?`, `[a-z]` and `{a,b}`. */
export function matchesGlob(pattern: string, text: string): boolean {
  return endsOf(pattern, text, [0]).includes(text.length);
}

export interface JsonFault {
  offset: number;
  problem: string;
}

export const CUT_SHORT = 'the text ends in the middle of a value; the file is cut short';

type Expected = 'value' | 'first value' | 'key' | 'first key' | 'colon' | 'comma';

const PROBLEMS: Record<Expected, string> = {
  value: 'expected a value',
  'first value': 'expected a value or ]',
  key: 'expected a key in double quotes',
  'first key': 'expected a key in double quotes',
  colon: 'expected a colon',
  comma: 'expected a comma or a closing bracket',
};

const TOKEN = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null|[^ \t\n]/g;
const STRING_STOP = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})|[^ !#-[\]-\uffff]/g;

/** Where a text first departs from JSON, and how. JSON.parse does not always say where, and it quotes the text. */
export function findJsonFault(text: string): JsonFault {
  const closers: string[] = [];
  let expected: Expected = 'value';
  let offset = 0;
  for (;;) {
    TOKEN.lastIndex = offset;
    const token = TOKEN.exec(text);
    if (token === null) return { offset: text.trimEnd().length, problem: CUT_SHORT };
    const next = step(expected, token[0], closers);
    if (next === undefined) return faultAt(text, token.index, PROBLEMS[expected]);
    const end = token[0] === '"' ? endOfString(text, TOKEN.lastIndex) : TOKEN.lastIndex;
    if (typeof end !== 'number') return end;
    [expected, offset] = [next, end];
  }
}

function faultAt(text: string, offset: number, problem: string): JsonFault {
  if (text[offset] === '\u00a0') return { offset, problem: 'a no-break space stands where a plain space belongs' };
  if (/^\/[/*]/.test(text.slice(offset, offset + 2))) return { offset, problem: 'JSON has no comments' };
  return { offset, problem: /^[\w\\.+-]{0,5}\n?$/.test(text.slice(offset)) ? CUT_SHORT : problem };
}

function endOfString(text: string, from: number): number | JsonFault {
  STRING_STOP.lastIndex = from;
  let stop = STRING_STOP.exec(text);
  while (stop !== null && stop[0].length > 1) stop = STRING_STOP.exec(text);
  if (stop?.[0] === '"') return STRING_STOP.lastIndex;
  const problem =
    stop?.[0] === '\\' ? 'a string has an unknown escape' : 'a line break or control character is inside a string';
  return faultAt(text, stop?.index ?? text.length, problem);
}

function step(expected: Expected, token: string, closers: string[]): Expected | undefined {
  if (token === closers.at(-1) && (expected === 'comma' || expected.startsWith('first'))) {
    closers.pop();
    return 'comma';
  }
  if (expected === 'colon') return token === ':' ? 'value' : undefined;
  if (expected.endsWith('key')) return token === '"' ? 'colon' : undefined;
  if (expected !== 'comma') return stepIntoValue(token, closers);
  if (token !== ',') return undefined;
  return closers.at(-1) === '}' ? 'key' : 'value';
}

function stepIntoValue(token: string, closers: string[]): Expected | undefined {
  if (token !== '{' && token !== '[') return token.length > 1 || /["\d]/.test(token) ? 'comma' : undefined;
  closers.push(token === '{' ? '}' : ']');
  return token === '{' ? 'first key' : 'first value';
}

import { codeOf, hex } from '../bytes.ts';
import { floatLiteral, integerLiteral } from '../constants.ts';
import { fault } from '../fault.ts';
import { checkTextLength } from '../limits.ts';

/** Where a string starts, and how far its later lines are indented. */
export interface Position {
  column: number;
  indent: number;
}

const FOLD_AFTER = 80;
const RESERVED =
  /^(?:|~|[yYnN]|[Yy]es|YES|[Nn]o|NO|[Tt]rue|TRUE|[Ff]alse|FALSE|[Oo]n|ON|[Oo]ff|OFF|[Nn]ull|NULL|\.(?:nan|NaN|NAN)|[-+]?\.(?:inf|Inf|INF))$/;
const BASE_60 = /^[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?$/;
const CLOCK = String.raw`(?:[01]?\d|2[0-3]):[0-5]?\d:[0-5]?\d(?:\.\d+)?`;
const TIMESTAMP = new RegExp(String.raw`^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt]${CLOCK}(?:Z|[-+]\d\d:\d\d)| +${CLOCK})?$`);
const NOT_PLAIN = /^(?:---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[-?](?: |$))|:(?: |$)| #| $/;
const UNPRINTABLE = /[^\n -~\u00a0-\ud7ff\ue000-\ufffd]/;
/** Go's trip through JSON rejects or alters these. */
const UNSUPPORTED = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/;
const ESCAPES: Record<number, string> = {
  0: '0',
  7: 'a',
  8: 'b',
  9: 't',
  10: 'n',
  11: 'v',
  12: 'f',
  13: 'r',
  27: 'e',
  34: '"',
  92: '\\',
};

export const isYamlInteger = (value: bigint): boolean => value >= -(2n ** 63n) && value < 2n ** 64n;

function isTimestamp(text: string): boolean {
  const [, year, month, day] = (TIMESTAMP.exec(text) ?? []).map(Number);
  if (year === undefined || month === undefined) return false;
  // The calendar repeats every 400 years, and `Date` misreads years below 100.
  return new Date(Date.UTC(2000 + (year % 400), month - 1, day)).getUTCMonth() === month - 1;
}

function readsAsAnotherType(text: string): boolean {
  if (RESERVED.test(text)) return true;
  if (text.startsWith('.')) return floatLiteral(text) !== undefined;
  if (!/^[-+\d]/.test(text)) return false;
  const bare = text.replaceAll('_', '');
  const integer = integerLiteral(bare.replace(/^0b([-+])(?=[01])/, '$10b'));
  if (integer !== undefined && isYamlInteger(integer)) return true;
  return floatLiteral(bare) !== undefined || BASE_60.test(text) || isTimestamp(text);
}

function escaped(character: string): string {
  const code = codeOf(character);
  if (ESCAPES[code] !== undefined) return `\\${ESCAPES[code]}`;
  if (code > 0xffff) return `\\U${hex(code, 8).toUpperCase()}`;
  return code < 0x20 ? `\\x${hex(code, 2).toUpperCase()}` : character;
}

/** Breaks the line at the first space past column 80, again and again. */
function folded(body: string, mark: string, position: Position | undefined): string {
  if (!position || !body.includes(' ')) return mark + body + mark;
  let column = position.column + mark.length;
  let text = '';
  for (const { 0: piece, index } of body.matchAll(/ +|[^ ]+/g)) {
    const isInside = index > 0 && index < body.length - 1;
    const canBreak = piece === ' ' || (mark === '"' && piece.startsWith(' '));
    if (canBreak && isInside && column > FOLD_AFTER) {
      const start = ' '.repeat(position.indent) + (piece === ' ' ? '' : `\\${piece.slice(1)}`);
      text += `\n${start}`;
      column = start.length;
      checkTextLength(text.length);
    } else {
      text += piece;
      column += piece.length;
    }
  }
  return mark + text + mark;
}

function literal(text: string, indent: number): string {
  const lines = text.replace(/\n$/, '').split('\n');
  checkTextLength(lines.length * indent);
  const keep = text === '\n' || text.endsWith('\n\n') ? '+' : '';
  const header = `|${/^[ \n]/.test(text) ? '2' : ''}${text.endsWith('\n') ? keep : '-'}`;
  return [header, ...lines.map((line) => line && ' '.repeat(indent) + line)].join('\n');
}

/** A string in the style that go-yaml 2 picks. A key has no position, and is never folded. */
export function yamlString(text: string, position?: Position): string {
  if (UNSUPPORTED.test(text)) fault('toYaml does not support a control or separator character in one of the strings');
  const hasLines = text.includes('\n');
  if (UNPRINTABLE.test(text) || (hasLines ? / (?:\n|$)/.test(text) : readsAsAnotherType(text))) {
    return folded(text.replace(/["\\]|[^ -\uffff]/gu, escaped), '"', position);
  }
  if (hasLines && position) return literal(text, position.indent);
  return NOT_PLAIN.test(text) ? folded(text.replaceAll("'", "''"), "'", position) : folded(text, '', position);
}

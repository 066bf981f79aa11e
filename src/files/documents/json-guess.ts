import { isFields } from '../../model/untrusted.ts';
import type { Cursor } from './cursor.ts';
import { type ParsedValue, parseUpTo } from './json-value.ts';

const FREE_MISSES = 16;
const LONGEST_SEAM = 80;
/** What stands between two items: the closing brace with its indentation, the comma, and the next first key. */
const SEAM_BEFORE = /(?:\n[ \t]*)?\}$/;
const SEAM_AFTER = /^\s*,\s*\{(?:\n|[^:]*:)/;

/**
 * Guesses from the layout where an object ends, which is several times faster than counting brackets.
 * JSON.parse checks each guess, and a layout that misleads is soon given up.
 */
export class EndGuesser {
  private credit = FREE_MISSES;
  private seam = '';
  private endInSeam = 0;

  /** The next item of an array, if it ends as the one that was last learnt from. */
  item(cursor: Cursor): ParsedValue | undefined {
    if (this.seam === '' || this.credit <= 0) return undefined;
    const found = cursor.text.indexOf(this.seam, cursor.at);
    return this.score(found < 0 ? undefined : parseUpTo(cursor, found + this.endInSeam));
  }

  /** Call with the cursor just after an item. */
  learn({ text, at }: Cursor): void {
    const before = SEAM_BEFORE.exec(text.slice(Math.max(0, at - LONGEST_SEAM), at))?.[0];
    const after = SEAM_AFTER.exec(text.slice(at, at + LONGEST_SEAM))?.[0];
    if (before === undefined || after === undefined) return;
    this.seam = before + after;
    this.endInSeam = before.length;
  }

  /** The next top-level object, if it fills one line or is indented, and is not a list. */
  document(cursor: Cursor): ParsedValue | undefined {
    if (this.credit <= 0) return undefined;
    const { text, at, line } = cursor;
    const ending = text[at + 1] === '\n' ? '\n}' : '}\n';
    const found = text.indexOf(ending, at);
    const parsed = found < 0 ? undefined : parseUpTo(cursor, found + ending.indexOf('}') + 1);
    if (!isFields(parsed?.value) || !Array.isArray(parsed.value.items)) return this.score(parsed);
    // A list is read again item by item, so that each item has its own line.
    Object.assign(cursor, { at, line });
    return this.score(undefined);
  }

  private score(parsed: ParsedValue | undefined): ParsedValue | undefined {
    this.credit += parsed === undefined ? -1 : 0.5;
    return parsed;
  }
}

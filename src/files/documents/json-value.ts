import { MAX_DEPTH, TOO_DEEP } from '../../syntax/limits.ts';
import { MAX_DOCUMENT_SIZE, TOO_LARGE } from '../limits.ts';
import { type Cursor, countLines, type Parsing } from './cursor.ts';
import { notJson } from './flow-yaml.ts';
import { CUT_SHORT, findJsonFault } from './json-fault.ts';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
/** Setting this bit turns a square bracket into the matching brace. */
const BRACE_BIT = 0x20;
const LITERAL_END = /[\s,\]}]/g;

export interface ParsedValue {
  value: unknown;
  size: number;
}

/** Reads the value at the cursor: finds its end by its brackets, and leaves the rest to JSON.parse. */
export function* readJsonValue(cursor: Cursor): Parsing<ParsedValue> {
  let end = endOfValue(cursor);
  while (end < 0 && !cursor.ended && cursor.available <= MAX_DOCUMENT_SIZE) {
    yield* cursor.more();
    end = endOfValue(cursor);
  }
  const parsed = end < 0 ? undefined : parseUpTo(cursor, end);
  if (parsed !== undefined) return parsed;
  const text = cursor.text.slice(cursor.at, cursor.at + MAX_DOCUMENT_SIZE);
  const { offset, problem } = findJsonFault(text);
  if (problem === CUT_SHORT && cursor.available > MAX_DOCUMENT_SIZE) throw cursor.error(TOO_LARGE);
  throw notJson(cursor, problem, text.slice(offset), cursor.line + countLines(text.slice(0, offset)));
}

/** Takes the text up to `end` if it is one whole value. An end that was guessed wrongly never parses. */
export function parseUpTo(cursor: Cursor, end: number): ParsedValue | undefined {
  const size = end - cursor.at;
  if (size > MAX_DOCUMENT_SIZE) return undefined;
  let value: unknown;
  try {
    value = JSON.parse(cursor.text.slice(cursor.at, end));
  } catch {
    return undefined;
  }
  if (typeof value === 'object' && value !== null && isDeeperThan(MAX_DEPTH, value)) throw cursor.error(TOO_DEEP);
  cursor.advanceTo(end);
  return { value, size };
}

function isDeeperThan(levels: number, value: object): boolean {
  if (levels === 0) return true;
  if (Array.isArray(value)) {
    for (const item of value)
      if (typeof item === 'object' && item !== null && isDeeperThan(levels - 1, item)) return true;
    return false;
  }
  for (const key in value) {
    const field = (value as Record<string, unknown>)[key];
    if (typeof field === 'object' && field !== null && isDeeperThan(levels - 1, field)) return true;
  }
  return false;
}

/** The index after the value, or -1 if it goes on beyond the text in hand. */
function endOfValue(cursor: Cursor): number {
  const { text, at } = cursor;
  const first = text.charCodeAt(at);
  if (first === QUOTE) return endOfString(text, at);
  if ((first | BRACE_BIT) === OPEN_BRACE) return endOfBrackets(cursor);
  LITERAL_END.lastIndex = at;
  return LITERAL_END.exec(text)?.index ?? -1;
}

function endOfBrackets(cursor: Cursor): number {
  const { text } = cursor;
  let depth = 0;
  let at = cursor.at;
  while (at >= 0 && at < text.length) {
    const code = text.charCodeAt(at);
    at = code === QUOTE ? endOfString(text, at) : at + 1;
    if ((code | BRACE_BIT) === OPEN_BRACE && ++depth > MAX_DEPTH) throw cursor.error(TOO_DEEP);
    if ((code | BRACE_BIT) === CLOSE_BRACE && --depth === 0) return at;
  }
  return -1;
}

function endOfString(text: string, start: number): number {
  for (let at = start + 1; at < text.length; at += 1) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) return at + 1;
    if (code === BACKSLASH) at += 1;
  }
  return -1;
}

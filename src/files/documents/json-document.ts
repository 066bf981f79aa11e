import type { InputError } from '../../model/errors.ts';
import { MAX_DOCUMENT_SIZE, TOO_LARGE } from '../limits.ts';
import type { Cursor, Parsing } from './cursor.ts';
import { MayBeYamlError, notJson, readFlowYaml } from './flow-yaml.ts';
import { CUT_SHORT } from './json-fault.ts';
import { EndGuesser } from './json-guess.ts';
import { readJsonValue } from './json-value.ts';
import type { ListSink, Sink } from './sink.ts';

const MOST_READ_AHEAD = 64 * 1024;
const SEEN_OF_FAULT = 512;
/** A member in memory is far larger than its text. */
const MEMBER_COST = 128;

/** Reads one top-level object or array. The items of a list are handed over one by one, and never held together. */
export function* readJsonDocument(cursor: Cursor, sink: Sink, guesser: EndGuesser): Parsing {
  cursor.remember();
  try {
    yield* readAsJson(cursor, sink, guesser);
  } catch (error) {
    if (!(error instanceof MayBeYamlError && cursor.rewind())) throw error;
    yield* readFlowYaml(cursor, sink, error);
  }
  cursor.forget();
}

function* readAsJson(cursor: Cursor, sink: Sink, guesser: EndGuesser): Parsing {
  const first = yield* cursor.peek();
  const { line } = cursor;
  if (sink.list === undefined) {
    sink.document((yield* readJsonValue(cursor)).value, line);
  } else if (first === '[') {
    const list = sink.list({}, line);
    yield* readItems(cursor, list);
    list.end({});
  } else {
    const guessed = guesser.document(cursor);
    if (guessed === undefined) yield* readMembers(cursor, sink);
    else sink.document(guessed.value, line);
  }
}

function* readMembers(cursor: Cursor, sink: Sink): Parsing {
  const { line } = cursor;
  const members: [string, unknown][] = [];
  let list: ListSink | undefined;
  let total = 0;
  for (let goesOn = yield* open(cursor, '}'); goesOn; goesOn = yield* separator(cursor, '}')) {
    const key = yield* readKey(cursor);
    if ((yield* cursor.peek()) === '[' && key === 'items' && sink.list !== undefined) {
      list ??= sink.list(Object.fromEntries(members), line);
      yield* readItems(cursor, list);
      continue;
    }
    const { value, size } = yield* readJsonValue(cursor);
    total += key.length + size + MEMBER_COST;
    if (total > MAX_DOCUMENT_SIZE) throw cursor.error(TOO_LARGE, line);
    members.push([key, value]);
  }
  if (list === undefined) sink.document(Object.fromEntries(members), line);
  else list.end(Object.fromEntries(members));
}

function* readKey(cursor: Cursor): Parsing<string> {
  if ((yield* cursor.peek()) !== '"') throw yield* unexpected(cursor, 'a key in double quotes');
  const { value } = yield* readJsonValue(cursor);
  if ((yield* cursor.peek()) !== ':') throw yield* unexpected(cursor, 'a colon');
  cursor.at += 1;
  return String(value);
}

function* readItems(cursor: Cursor, list: ListSink): Parsing {
  const guesser = new EndGuesser();
  let largest = 0;
  for (let goesOn = yield* open(cursor, ']'); goesOn; goesOn = yield* separator(cursor, ']')) {
    yield* cursor.peek();
    // A guess can find only an end that is in hand.
    if (!cursor.ended && cursor.available < Math.min(2 * largest, MOST_READ_AHEAD)) yield* cursor.more();
    const { line } = cursor;
    let item = guesser.item(cursor);
    if (item === undefined) {
      item = yield* readJsonValue(cursor);
      guesser.learn(cursor);
    }
    largest = Math.max(largest, item.size);
    // What has been handed over cannot be read again.
    cursor.forget();
    list.item(item.value, line, item.size);
  }
}

/** Moves past an opening bracket, and says whether anything is inside. */
function* open(cursor: Cursor, closer: string): Parsing<boolean> {
  cursor.at += 1;
  if ((yield* cursor.peek()) !== closer) return true;
  cursor.at += 1;
  return false;
}

/** Moves past a comma or the closing bracket, and says whether more is to come. */
function* separator(cursor: Cursor, closer: string): Parsing<boolean> {
  const next = yield* cursor.peek();
  if (next !== ',' && next !== closer) throw yield* unexpected(cursor, `a comma or ${closer}`);
  cursor.at += 1;
  return next === ',';
}

function* unexpected(cursor: Cursor, wanted: string): Parsing<InputError> {
  while (!cursor.ended && cursor.available < SEEN_OF_FAULT) yield* cursor.more();
  return notJson(cursor, cursor.available === 0 ? CUT_SHORT : `expected ${wanted}`, cursor.text.slice(cursor.at));
}

/** YAML's flow style can start just as JSON does. kubectl takes it, and Helm 4 makes it of a JSON template. */

import { InputError } from '../../model/errors.ts';
import { parseYaml } from '../../syntax/yaml.ts';
import { MAX_DOCUMENT_SIZE, TOO_LARGE } from '../limits.ts';
import type { Cursor, Parsing } from './cursor.ts';
import type { Sink } from './sink.ts';

/** An unquoted key, perhaps after an unquoted value; a text in single quotes; or a comment. Damage looks otherwise. */
const ONLY_YAML = /^(?:(?:[\w./-]+[\s\]}]*,\s*)?[a-z_][\w./-]*:\s|'[^'"]*'\s*[:,\]}]|# )/i;
const END_OF_DOCUMENT = /\n(?=---|\.\.\.|```|~~~)/;

export class MayBeYamlError extends InputError {}

/** `rest` is the text from the fault on. */
export function notJson(cursor: Cursor, problem: string, rest: string, line?: number): InputError {
  const isAfterComma = /^expected a (key.*\}|value\])$/.test(problem + rest.charAt(0));
  const hint = isAfterComma ? '; remove the comma before the closing bracket' : '';
  const error = cursor.error(`not valid JSON: ${problem}${hint}`, line);
  return ONLY_YAML.test(rest) ? new MayBeYamlError(error.message) : error;
}

/** Reads the document at the cursor. If it is no YAML either, the error that it gave as JSON stands. */
export function* readFlowYaml(cursor: Cursor, sink: Sink, asJson: InputError): Parsing {
  const size = (): number => cursor.text.slice(cursor.at).search(END_OF_DOCUMENT);
  while (size() < 0 && !cursor.ended && cursor.available <= MAX_DOCUMENT_SIZE) yield* cursor.more();
  const end = size() < 0 ? cursor.text.length : cursor.at + size();
  if (end - cursor.at > MAX_DOCUMENT_SIZE) throw new InputError(`${asJson.message}; and as YAML, ${TOO_LARGE}`);
  let documents: unknown[];
  try {
    documents = parseYaml(cursor.text.slice(cursor.at, end), cursor.name, cursor.line, cursor.aliases);
  } catch {
    throw asJson;
  }
  for (const document of documents) sink.document(document, cursor.line);
  cursor.advanceTo(end);
}

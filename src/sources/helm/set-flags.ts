/**
 * --set-string, --set-file and --set-json. Each holds one or more settings, which are split as
 * https://github.com/helm/helm/blob/main/pkg/strvals/parser.go splits them, so that a revision can record each one.
 */

import { readSmallFile } from '../../files/bytes/read-file.ts';
import { InputError } from '../../model/errors.ts';
import type { Setting, Values } from '../../plan/values.ts';
import type { SourceOptions } from '../options.ts';
import { noteIfBlank } from '../skipped.ts';

/** The index of the first `wanted` at or after `from` that no backslash escapes, or the text's length. */
function findUnescaped(text: string, wanted: string, from: number): number {
  let index = from;
  while (index < text.length && text[index] !== wanted) index += text[index] === '\\' ? 2 : 1;
  return Math.min(index, text.length);
}

function endOfText(text: string, start: number): number {
  return findUnescaped(text, ',', text[start] === '{' ? findUnescaped(text, '}', start) : start);
}

function endOfJson(text: string, start: number): number {
  let depth = 0;
  for (let index = start; index < text.length; index++) {
    const character = text.charAt(index);
    if (character === '"') index = findUnescaped(text, '"', index + 1);
    else if ('[{'.includes(character)) depth++;
    else if (']}'.includes(character)) depth--;
    else if (character === ',' && depth === 0) return index;
  }
  return text.length;
}

// No error repeats a value, since it may be a password.
function split(flag: Setting['flag'], text: string): Setting[] {
  const settings: Setting[] = [];
  let start = 0;
  do {
    const equals = findUnescaped(text, '=', start);
    if (equals === start || equals >= findUnescaped(text, ',', start))
      throw new InputError(
        `--${flag} takes KEY=VALUE, or several with commas between. In a value, write a comma as \\,`,
      );
    const end = (flag === 'set-json' ? endOfJson : endOfText)(text, equals + 1);
    settings.push({ flag, key: text.slice(start, equals), value: text.slice(equals + 1, end) });
    start = end + 1;
  } while (start < text.length);
  return settings;
}

/** Helm takes no value for null. */
function checkedJson(text: string, what: string): string {
  if (text.trim() === '') return 'null';
  try {
    JSON.parse(text);
    return text;
  } catch {
    throw new InputError(`--set-json: ${what} is not valid JSON. A string needs double quotes`);
  }
}

export async function readSetFlags(options: SourceOptions): Promise<Values> {
  const { setString = [], setFile = [], setJson = [] } = options;
  const withContent = async (setting: Setting): Promise<Setting> => {
    const path = setting.value.replace(/\\(.)/gs, '$1');
    const bytes = await readSmallFile(path, `The file for --set-file ${setting.key}`);
    noteIfBlank(options, path, bytes.toString());
    return { ...setting, value: bytes.toString('base64') };
  };
  // Helm merges a whole object like a last values file.
  const isObject = (text: string): boolean => text.trimStart().startsWith('{');
  const json = setJson.filter((text) => !isObject(text)).flatMap((text) => split('set-json', text));
  return {
    files: setJson.filter(isObject).map((text) => checkedJson(text, 'the object')),
    settings: [
      ...json.map((setting) => ({ ...setting, value: checkedJson(setting.value, `the value of ${setting.key}`) })),
      ...setString.flatMap((text) => split('set-string', text)),
      ...(await Promise.all(setFile.flatMap((text) => split('set-file', text)).map(withContent))),
    ],
  };
}

import yaml from 'js-yaml';
import { InputError } from '../model/errors.ts';
import { MAX_ALIASED_VALUES, MAX_DEPTH, TOO_DEEP } from './limits.ts';
import { aliasAllowance, expandAliases } from './yaml-aliases.ts';
import { READING_SCHEMA, WRITING_SCHEMA } from './yaml-schema.ts';

/** Some of js-yaml's reasons quote the text, which may be a Secret's; others speak of its own options. */
const REWORDED: readonly [RegExp, string][] = [
  [/^unidentified alias "\*\*HIDDEN/, 'a value was replaced by ***HIDDEN***, without quotes'],
  [/^unidentified alias/, 'an alias has no anchor; quote a value that starts with *'],
  [/\btag\b/, 'a tag is malformed or does not fit its value; quote a value that starts with !'],
  [/maxDepth/, TOO_DEEP],
  [/maxTotalMergeKeys/, `YAML aliases expand to more than ${MAX_ALIASED_VALUES} values`],
  [/^null byte/, 'this is binary data, not text'],
];

/** What comes along when text is copied from a web page or a terminal. */
const PASTED: readonly [RegExp, string][] = [
  [/[:-]\u00a0|^ *\u00a0/m, '; replace the no-break spaces with plain ones'],
  [/^```/m, '; remove the Markdown fences'],
  [/^(?:\S{0,200}[$%❯➜+] |PS )/m, "; remove the shell's prompt and command"],
  [/^\d{4}-\d\d-\d\dT[\d:.]+Z /, "; remove the log's time from the start of each line"],
  [/^> /, '; remove the > from the start of each line'],
  [/^\u200b/m, '; remove the zero-width space from the start of a line'],
  [/[“”] ?:/, '; replace the curly quotes with straight ones'],
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the start of a terminal's colour code
  [/\x1b\[/, '; save it without colours'],
];

/**
 * The documents of a text, without the empty ones, as kubectl reads them: of two equal keys the last wins.
 * `firstLine` is where the text starts in its file.
 */
export function parseYaml(text: string, fileName: string, firstLine = 1, aliases = aliasAllowance()): unknown[] {
  const options = { schema: READING_SCHEMA, json: true, maxDepth: MAX_DEPTH, maxTotalMergeKeys: MAX_ALIASED_VALUES };
  let documents: unknown[];
  try {
    documents = yaml.loadAll(text, null, options).filter((document) => document !== null && document !== undefined);
  } catch (error) {
    if (!(error instanceof yaml.YAMLException)) throw new InputError(`${fileName}:${firstLine}: not valid YAML`);
    const reason = REWORDED.find(([pattern]) => pattern.test(error.reason))?.[1] ?? error.reason;
    const hint = PASTED.find(([pattern]) => pattern.test(text))?.[1] ?? '';
    throw new InputError(`${fileName}:${firstLine + (error.mark?.line ?? 0)}: not valid YAML: ${reason}${hint}`);
  }
  const anchor = text.includes('*') ? text.search(/(?<![^\s[{,:?])&[^\s&]/) : -1;
  if (anchor < 0) return documents;
  const line = firstLine + text.slice(0, anchor).split('\n').length - 1;
  return expandAliases(documents, text.length, `${fileName}:${line}`, aliases);
}

/** One document, which kubectl and `parseYaml` read back unchanged. Fields that are undefined are left out. */
export function dumpYaml(value: unknown): string {
  return yaml.dump(value, { schema: WRITING_SCHEMA, lineWidth: -1, noRefs: true, skipInvalid: true, quotingType: '"' });
}

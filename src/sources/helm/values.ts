import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readTextFile } from '../../files/bytes/read-file.ts';
import { InputError } from '../../model/errors.ts';
import { isFields } from '../../model/untrusted.ts';
import { overrides, type Values } from '../../plan/values.ts';
import { parseYaml } from '../../syntax/yaml.ts';
import type { SourceOptions } from '../options.ts';
import { noteIfBlank } from '../skipped.ts';
import { readSetFlags } from './set-flags.ts';

/** Checked here, so that an error names the user's file and does not quote its secrets. */
export function checkedValues(text: string, shownAs: string): string {
  if (parseYaml(text, shownAs).every(isFields)) return text;
  throw new InputError(`${shownAs} must hold keys and values`);
}

export async function readValueFile(path: string, shownAs = path): Promise<string> {
  return checkedValues(await readTextFile(path, shownAs), shownAs);
}

/** Adds `--values`, `-p` and Helm's flags for values, which win over the others. */
export async function withUserValues(values: Values, options: SourceOptions): Promise<Values> {
  const { valueFiles = [], parameters = [] } = options;
  const files = await Promise.all(valueFiles.map((path) => readValueFile(path)));
  for (const [index, path] of valueFiles.entries()) noteIfBlank(options, path, files[index]);
  const typed = await readSetFlags(options);
  const settings = [...parameters.map(([key, value]) => ({ flag: 'set' as const, key, value })), ...typed.settings];
  return {
    files: [...values.files, ...files, ...typed.files],
    settings: [...values.settings.filter((older) => !settings.some((newer) => overrides(newer, older))), ...settings],
  };
}

export async function valueFlags({ files, settings }: Values, scratch: string): Promise<string[]> {
  const flags: string[] = [];
  const written = async (content: string | Buffer): Promise<string> => {
    const path = join(scratch, `values-${flags.length}`);
    await writeFile(path, content);
    return path;
  };
  // Helm reads this flag as a line of CSV.
  for (const text of files) flags.push(`--values="${(await written(text)).replaceAll('"', '""')}"`);
  for (const { flag, key, value } of settings) {
    if (!/^(\\.|[^,=\\])+$/s.test(key))
      throw new InputError(`"${key}" is not the name of one value, such as image.tag`);
    let text = flag === 'set-json' ? value : oneValue(value);
    if (flag === 'set-file') text = (await written(Buffer.from(value, 'base64'))).replace(/[\\,]/g, '\\$&');
    flags.push(`--${flag}=${key}=${text}`);
  }
  return flags;
}

/** A comma would start another setting, except in a list such as `{a,b}`. */
function oneValue(value: string): string {
  return /^\{[^{}]*\}$/.test(value) ? value : value.replace(/\\.|,/gs, (found) => (found === ',' ? '\\,' : found));
}

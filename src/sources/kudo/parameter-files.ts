import { readTextFile } from '../../files/bytes/read-file.ts';
import { InputError } from '../../model/errors.ts';
import { isFields } from '../../model/untrusted.ts';
import { parseYaml } from '../../syntax/yaml.ts';
import { MAX_FILE_SIZE } from './limits.ts';
import { isRounded, textOfValue, type Values } from './parameters.ts';

export function parseParameterFile(source: string, file: string): Values {
  const entries = parseYaml(source, file).flatMap((document) => {
    if (isFields(document)) return Object.entries(document);
    throw new InputError(`${file}: a parameter file must be a YAML map, with lines such as KEY: VALUE`);
  });
  const rounded = entries.find(([, value]) => isRounded(value));
  if (rounded) throw new InputError(`${file}: ${rounded[0]} is a number too long to keep exactly; put it in quotes`);
  return Object.fromEntries(entries.map(([name, value]) => [name, textOfValue(value)]));
}

/** A later file wins. */
export async function readParameterFiles(paths: readonly string[]): Promise<Values> {
  let values: Values = {};
  for (const path of paths) {
    values = { ...values, ...parseParameterFile(await readTextFile(path, path, MAX_FILE_SIZE), path) };
  }
  return values;
}

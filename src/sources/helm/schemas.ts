/** Helm follows a reference in values.schema.json to any file on this machine, and quotes that file in its errors. */

import { readSmallFile } from '../../files/bytes/read-file.ts';
import { tarEntries } from '../../files/bytes/tar.ts';
import { InputError } from '../../model/errors.ts';
import { textAt } from '../../model/untrusted.ts';
import { type Chart, MAX_DEPTH, unpack } from './chart.ts';

const SCHEMA = /(^|\/)values\.schema\.json$/;
const PACKED = /(^|\/)charts\/[^/]+\.tgz$/;
const REFERENCES = ['$ref', '$dynamicRef', '$recursiveRef', '$schema'];
const NOT_A_FILE = /^(https?:\/\/|urn:)/i;
const HAS_SCHEME = /^\s*[a-z][a-z\d+.-]*:/i;

const mayHoldSchema = (path: string): boolean => SCHEMA.test(path) || PACKED.test(path);

export async function refuseFileSchemas({ name, files }: Chart): Promise<void> {
  async function check(path: string, bytes: Buffer, depth: number): Promise<void> {
    if (depth > MAX_DEPTH) throw new InputError(`The chart ${name} has dependencies more than ${MAX_DEPTH} deep`);
    if (PACKED.test(path)) {
      // An archive that is broken is left for Helm to report.
      const entries = await tarEntries(unpack(bytes, path), { wants: mayHoldSchema });
      for (const entry of entries) await check(entry.path, entry.content, depth + 1);
    } else if (refersToFile(bytes.toString())) {
      throw new InputError(`${path} of the chart ${name} refers to a file outside it; set skipSchemaValidation`);
    }
  }
  for (const [path, file] of files) if (mayHoldSchema(path)) await check(path, await readSmallFile(file, path), 0);
}

function refersToFile(text: string): boolean {
  const ids: string[] = [];
  const targets: string[] = [];
  let schema: unknown;
  try {
    schema = JSON.parse(text.replace(/^\ufeff/, ''), (key, value: unknown) => {
      if (typeof value === 'string' && (key === '$id' || key === 'id')) ids.push(value);
      if (typeof value === 'string' && REFERENCES.includes(key)) targets.push(value.replace(/#.*/s, ''));
      return value;
    });
  } catch {
    // Helm says what is wrong with it.
    return false;
  }
  // A relative reference is a file's path, unless the schema has an address on the web or a part with that id.
  const isOnWeb = NOT_A_FILE.test(textAt(schema, '$id') ?? '') && !ids.some((id) => /^\s*file:/i.test(id));
  const isWithin = (target: string): boolean => !HAS_SCHEME.test(target) && (isOnWeb || ids.includes(target));
  return targets.some((target) => target !== '' && !NOT_A_FILE.test(target) && !isWithin(target));
}

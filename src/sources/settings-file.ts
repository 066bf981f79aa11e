import { readDocuments } from '../files/read-documents.ts';
import { InputError } from '../model/errors.ts';
import { type Fields, isFields } from '../model/untrusted.ts';

/** A file that holds one map, such as Chart.yaml. An empty file is an empty map. */
export async function readSettings(path: string, shownAs = path): Promise<Fields> {
  const [settings = {}] = await readDocuments(path).catch((error: unknown) => {
    throw error instanceof InputError ? new InputError(error.message.replace(path, () => shownAs)) : error;
  });
  if (!isFields(settings)) throw new InputError(`${shownAs} must hold keys and values`);
  return settings;
}

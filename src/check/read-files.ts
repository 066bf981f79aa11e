import type { Bundle } from '../files/formats/bundle.ts';
import { type ReadOptions, readObjects } from '../files/read-objects.ts';
import { InputError } from '../model/errors.ts';
import { type Ref, refOf } from '../model/ref.ts';
import { type Fields, textAt } from '../model/untrusted.ts';
import { type Saved, SavedObjects, type SavedOptions } from './saved-objects.ts';

/** The objects in files, folders, bundles or standard input, as `--from` reads them. */
export async function readSaved(
  paths: readonly string[],
  options: SavedOptions & Pick<ReadOptions, 'stdin' | 'onProgress' | 'signal'>,
): Promise<Saved> {
  const objects = new SavedObjects(options);
  const warnings: string[] = [];
  let bundle: Bundle | undefined;
  await readObjects(paths, {
    ...options,
    onBundle: (found) => (bundle = found),
    onObject: (object, origin) => objects.add(object, origin),
    onDeleted: (object) => objects.remove(object),
    onWarning: (warning) => warnings.push(warning),
  });
  return objects.finish(warnings, bundle);
}

function refNamedBy(object: Fields, origin: string): Ref {
  const name = textAt(object, 'metadata', 'name');
  if (name === undefined) throw new InputError(`${origin}: an object without a name cannot be looked up`);
  const [apiVersion = '', kind = ''] = [textAt(object, 'apiVersion'), textAt(object, 'kind')];
  return refOf({ apiVersion, kind, namespace: textAt(object, 'metadata', 'namespace'), name });
}

/** The objects that manifests name, as `-f` does. */
export async function manifestTargets(
  paths: readonly string[],
  options: Pick<ReadOptions, 'stdin' | 'onWarning'>,
): Promise<Ref[]> {
  const refs: Ref[] = [];
  await readObjects(paths, { ...options, onObject: (object, origin) => refs.push(refNamedBy(object, origin)) });
  return refs;
}

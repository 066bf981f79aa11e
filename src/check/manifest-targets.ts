import { type ReadOptions, readObjects } from '../files/read-objects.ts';
import { InputError } from '../model/errors.ts';
import { type Ref, refOf } from '../model/ref.ts';
import { type Fields, textAt } from '../model/untrusted.ts';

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

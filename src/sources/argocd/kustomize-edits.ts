/** What `kustomize edit` would do to a kustomization. kubectl has no such command, and may be all that is installed. */

import { InputError } from '../../model/errors.ts';
import { type Fields, fieldsAt, listAt, textAt } from '../../model/untrusted.ts';
import type { KustomizeOptions } from './application.ts';
import type { Expand } from './variables.ts';

export function edited(original: Fields, options: KustomizeOptions, expand: Expand): Fields {
  const result = { ...original };
  const append = (field: string, added: unknown[]): void => {
    if (added.length > 0) result[field] = [...listAt(result, field), ...added];
  };
  const setByName = (field: string, name: string, make: (old: unknown) => Fields): void => {
    const entries = listAt(result, field);
    const old = entries.find((entry) => textAt(entry, 'name') === name);
    result[field] = [...entries.filter((entry) => entry !== old), { name, ...make(old) }];
  };
  const addKeys = (field: string, added: Record<string, string>, force: boolean, forcedBy: string): void => {
    const taken = Object.keys(added).find((key) => Object.hasOwn(fieldsAt(result, field), key));
    if (taken && !force) throw new InputError(`The kustomization has ${taken} in ${field} already; set ${forcedBy}`);
    if (Object.keys(added).length > 0) result[field] = { ...fieldsAt(result, field), ...added };
  };
  const expanded = (map: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(map).map(([key, value]) => [key, expand(value)]));

  for (const field of ['namePrefix', 'nameSuffix', 'namespace'] as const) {
    if (options[field]) result[field] = options[field];
  }
  for (const { name, ...parts } of options.images.map(expand).map(parseImage)) {
    // A star keeps what the kustomization has.
    const kept = (old: unknown): [string, unknown][] =>
      Object.entries(parts).map(([field, value]) => [field, value === '*' ? textAt(old, field) : value]);
    setByName('images', name, (old) => Object.fromEntries(kept(old)));
  }
  for (const { name, count } of options.replicas) {
    if (!/^\d+$/.test(String(count))) throw new InputError(`kustomize.replicas: "${count}" is not a number`);
    setByName('replicas', name, () => ({ count: Number(count) }));
  }
  const labels = expanded(options.commonLabels);
  if (!options.labelWithoutSelector) addKeys('commonLabels', labels, options.forceCommonLabels, 'forceCommonLabels');
  else append('labels', [{ pairs: labels, includeTemplates: options.labelIncludeTemplates }]);
  const { commonAnnotations, commonAnnotationsEnvsubst, forceCommonAnnotations } = options;
  const annotations = commonAnnotationsEnvsubst ? expanded(commonAnnotations) : commonAnnotations;
  addKeys('commonAnnotations', annotations, forceCommonAnnotations, 'forceCommonAnnotations');
  append('patches', options.patches);
  append(
    'components',
    options.components.filter((component) => !listAt(original, 'components').includes(component)),
  );
  return result;
}

/** `[old=]name[:tag][@digest]`. */
function parseImage(text: string): { name: string; newName?: string; newTag?: string; digest?: string } {
  const [, old, name, newTag, digest] = /^(?:([^=]+)=)?([^=@]+?)(?::([^:/@=]+))?(?:@([^@=]+))?$/.exec(text) ?? [];
  if (!name || !(old ?? newTag ?? digest)) {
    throw new InputError(`kustomize.images: "${text}" is not name:tag, name@digest or name=other:tag`);
  }
  return { name: old ?? name, newName: old && name, newTag, digest };
}

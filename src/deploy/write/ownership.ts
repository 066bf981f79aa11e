/** Who manages a live object, by the marks that deploy tools leave on it. */

import { type ApiObject, refOfObject } from '../../kube/api-object.ts';
import { at, listAt, textAt, textMapAt } from '../../model/untrusted.ts';
import { type Manager, managersOf, RELEASE, RELEASE_NAMESPACE } from '../../objects/managed-by.ts';
import type { ReleaseName } from '../../releases/record.ts';

/** Flux's labels alone guard nothing. */
const OWNER_NAMES = { verdict: 'release', helm: 'Helm release', argocd: 'Argo CD Application' };

export type Owner = Manager & { tool: keyof typeof OWNER_NAMES };

/** Each release has its own, so that the server itself keeps two releases off one field. */
export function managerOf({ name, namespace }: ReleaseName): string {
  return `verdict/${namespace}/${name}`.slice(0, 128);
}

export function marksOf({ name, namespace }: ReleaseName): Record<string, string> {
  return { [RELEASE]: name, [RELEASE_NAMESPACE]: namespace };
}

export function isMarkedAs(live: unknown, { name, namespace }: ReleaseName): boolean {
  const annotations = textMapAt(live, 'metadata', 'annotations');
  return annotations[RELEASE] === name && annotations[RELEASE_NAMESPACE] === namespace;
}

/** The other release or tool that manages the object. */
export function otherOwnerOf(live: ApiObject, release: ReleaseName): Owner | undefined {
  const entries = listAt(live, 'metadata', 'managedFields');
  const ours = entries.find((entry) => textAt(entry, 'manager') === managerOf(release));
  // A mark that came with our own source, as in an exported manifest, is no claim by another tool.
  const foreign = (field: string): Record<string, string> => {
    const isOurs = (key: string): boolean =>
      key !== RELEASE &&
      key !== RELEASE_NAMESPACE &&
      at(ours, 'fieldsV1', 'f:metadata', `f:${field}`, `f:${key}`) !== undefined;
    return Object.fromEntries(Object.entries(textMapAt(live, 'metadata', field)).filter(([key]) => !isOurs(key)));
  };
  const managedFields = entries.map((entry) => ({ manager: textAt(entry, 'manager') }));
  const metadata = { labels: foreign('labels'), annotations: foreign('annotations'), managedFields };
  const owners = managersOf({ ...refOfObject(live), metadata }).filter((it): it is Owner => it.tool in OWNER_NAMES);
  // Another tool comes first, as taking from it needs `--adopt`, where `--force` would do for a release.
  return owners.find(({ tool }) => tool !== 'verdict') ?? (isMarkedAs(live, release) ? undefined : owners[0]);
}

export function describeOwner({ tool, name, namespace }: Owner): string {
  return `${OWNER_NAMES[tool]} ${name}${namespace ? ` in namespace ${namespace}` : ''}`;
}

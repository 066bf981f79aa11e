import { type Fields, fieldsAt, isFields, listAt, textAt } from '../../model/untrusted.ts';
import type { IgnoredFields, Manifest } from '../../plan/plan.ts';

const isContainer = (value: unknown): value is Fields => typeof value === 'object' && value !== null;

function copyPath(from: unknown, to: unknown, [key, ...rest]: string[]): void {
  if (key === undefined || !isContainer(from) || !isContainer(to)) return;
  for (const each of key === '*' ? Object.keys(to) : [key]) {
    if (!Object.hasOwn(to, each)) continue;
    if (rest.length > 0) copyPath(from[each], to[each], rest);
    else if (Object.hasOwn(from, each)) to[each] = from[each];
    else if (!Array.isArray(to)) delete to[each];
  }
}

/** The item that a managedFields key such as `k:{"name":"app"}` stands for. */
export function itemOf(list: unknown, key: string): unknown {
  const wanted = Object.entries(JSON.parse(key.slice(2)) as Fields);
  // A manifest may leave out a key that has a default, such as a port's protocol.
  const fits = (item: unknown): boolean => isFields(item) && wanted.every(([name, is]) => (item[name] ?? is) === is);
  return Array.isArray(list) ? list.find(fits) : undefined;
}

function copyOwned(from: unknown, to: unknown, owned: Fields): void {
  for (const key of Object.keys(owned)) {
    const below = fieldsAt(owned, key);
    const name = key.slice(2);
    if (key.startsWith('k:')) copyOwned(itemOf(from, key), itemOf(to, key), below);
    if (!key.startsWith('f:') || !isFields(from) || !isFields(to)) continue;
    if (Object.keys(below).length === 0) copyPath(from, to, [name]);
    else if (Object.hasOwn(to, name)) copyOwned(from[name], to[name], below);
  }
}

/** The manifest with live values in the ignored fields. Applying an equal value is no conflict and no change. */
export function withLiveValues(manifest: Manifest, live: Fields, ignored: readonly IgnoredFields[]): Manifest {
  const copy = structuredClone(manifest);
  for (const { paths = [], managers = [] } of ignored) {
    for (const path of paths) copyPath(live, copy, path);
    for (const entry of listAt(live, 'metadata', 'managedFields')) {
      if (managers.includes(textAt(entry, 'manager') ?? '')) copyOwned(live, copy, fieldsAt(entry, 'fieldsV1'));
    }
  }
  return copy;
}

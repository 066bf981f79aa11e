import { type Fields, fieldsAt, isFields, listAt, textAt } from '../model/untrusted.ts';
import type { IgnoredFields, Manifest } from './plan.ts';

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
function itemOf(list: unknown, key: string): unknown {
  const wanted = Object.entries(JSON.parse(key.slice(2)) as Fields);
  // A manifest may leave out a key that has a default, such as a port's protocol.
  const fits = (item: unknown): boolean => isFields(item) && wanted.every(([name, is]) => (item[name] ?? is) === is);
  return Array.isArray(list) ? list.find(fits) : undefined;
}

function copyOwned(from: unknown, to: unknown, owned: Fields): void {
  for (const key of Object.keys(owned)) {
    const [below, name] = [fieldsAt(owned, key), key.slice(2)];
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

function follow(value: unknown, path: string): { parent: Fields; key: string } | undefined {
  if (Array.isArray(value)) {
    const [selector = '', inside = ''] = /^\[(.*?)\](?=[.[]|$)/.exec(path) ?? [];
    const pairs = [...inside.matchAll(/(\w+)="?([^",]*)"?/g)];
    const fits = (item: unknown): boolean =>
      isFields(item) && pairs.every(([, name = '', is]) => String(item[name] ?? is) === is);
    return selector
      ? follow(pairs.length > 0 ? value.find(fits) : value[Number(inside)], path.slice(selector.length))
      : undefined;
  }
  if (!isFields(value)) return undefined;
  // Keys may hold dots, so the object says where each one ends.
  for (const key of Object.keys(value).filter((each) => path.startsWith(`.${each}`))) {
    const found = path === `.${key}` ? { parent: value, key } : follow(value[key], path.slice(key.length + 1));
    if (found) return found;
  }
  return undefined;
}

/** Removes the field that the server calls `.spec.containers[name="app"].typo`. False if there is none. */
export function dropField(manifest: Manifest, path: string): boolean {
  const found = follow(manifest, path);
  return found !== undefined && delete found.parent[found.key];
}

import { type Fields, isFields } from '../../model/untrusted.ts';
import type { Manifest } from '../../plan/plan.ts';

export function findField(value: unknown, path: string): { parent: Fields; key: string } | undefined {
  if (Array.isArray(value)) {
    const [selector = '', inside = ''] = /^\[(.*?)\](?=[.[]|$)/.exec(path) ?? [];
    const pairs = [...inside.matchAll(/(\w+)="?([^",]*)"?/g)];
    const fits = (item: unknown): boolean =>
      isFields(item) && pairs.every(([, name = '', is]) => String(item[name] ?? is) === is);
    if (!selector) return undefined;
    return findField(pairs.length > 0 ? value.find(fits) : value[Number(inside)], path.slice(selector.length));
  }
  if (!isFields(value)) return undefined;
  // Keys may hold dots, so the object says where each one ends.
  for (const key of Object.keys(value).filter((each) => path.startsWith(`.${each}`))) {
    const found = path === `.${key}` ? { parent: value, key } : findField(value[key], path.slice(key.length + 1));
    if (found) return found;
  }
  return undefined;
}

/** Removes the field that the server calls `.spec.containers[name="app"].typo`. False if there is none. */
export function dropField(manifest: Manifest, path: string): boolean {
  const found = findField(manifest, path);
  return found !== undefined && delete found.parent[found.key];
}

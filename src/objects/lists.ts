import { type Fields, isFields, listAt, textAt } from '../model/untrusted.ts';

/** A custom kind may be called AccessList, but then it has a name. */
export function hasListKind(value: Fields): boolean {
  const kind = textAt(value, 'kind');
  return kind === 'List' || (kind?.endsWith('List') === true && textAt(value, 'metadata', 'name') === undefined);
}

export function itemKindOf(list: Fields): string | undefined {
  return (hasListKind(list) && textAt(list, 'kind')?.slice(0, -'List'.length)) || undefined;
}

/** The API server leaves out the kind of each item of a PodList. */
export function typedItem(item: unknown, list: Fields): unknown {
  if (!isFields(item) || (item.kind && item.apiVersion)) return item;
  const kind = itemKindOf(list);
  return kind === undefined
    ? item
    : { ...item, apiVersion: item.apiVersion || list.apiVersion, kind: item.kind || kind };
}

/** The items of a list, and of the lists in it, each with its kind. Anything else is its own only item. */
export function unwrapList(value: unknown): unknown[] {
  if (!isFields(value) || !hasListKind(value)) return [value];
  return listAt(value, 'items').flatMap((item) => unwrapList(typedItem(item, value)));
}

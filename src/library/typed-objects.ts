import { BUILT_IN_KINDS } from '../graph/built-in-kinds.ts';
import { type Fields, isFields, listAt } from '../model/untrusted.ts';
import { hasListKind, unwrapList } from '../objects/lists.ts';

/** @kubernetes/client-node names its classes as `V1Deployment` and `CoreV1Event`. */
const CLASS_NAME = /^(?:[A-Z][a-z]+)?V\d+(?:(?:alpha|beta)\d+)?([A-Z]\w+)$/;

/** The API server leaves kind and apiVersion out of the items of a list, but a typed object's class still tells. */
function withKind(object: Fields): Fields {
  const kind = object.kind === undefined ? CLASS_NAME.exec(String(object.constructor?.name))?.[1] : undefined;
  if (kind === undefined) return object;
  const apiVersion = kind === 'Event' ? 'v1' : BUILT_IN_KINDS.find((known) => known.kind === kind)?.apiVersion;
  return { ...object, kind, apiVersion: object.apiVersion ?? apiVersion };
}

/** An object, or the items of a list, each with its kind. */
export function itemsOf(given: unknown): unknown[] {
  if (!isFields(given)) return [given];
  const object = withKind(given);
  if (!hasListKind(object)) return [object];
  return unwrapList({
    ...object,
    items: listAt(object, 'items').map((item) => (isFields(item) ? withKind(item) : item)),
  });
}

/** No dry run can hand fields over to another manager, so what an adoption removes is worked out here. */

import type { ApiObject } from '../../kube/api-object.ts';
import { updateObject } from '../../kube/objects.ts';
import { ClusterError } from '../../model/errors.ts';
import type { Addressable } from '../../model/resource-type.ts';
import { at, type Fields, fieldsAt, isFields, listAt, textAt } from '../../model/untrusted.ts';
import type { Session } from '../session.ts';
import { adoptedFieldsOf, isDeployToolEntry } from '../write/adopt.ts';
import { itemOf } from '../write/ignored-fields.ts';
import { managerOf } from '../write/ownership.ts';

const isEmpty = (value: unknown): boolean =>
  typeof value === 'object' && value !== null && Object.keys(value).length === 0;

function removeItem(list: unknown[], key: string, taken: Fields, sharers: readonly unknown[]): void {
  const item: unknown = key.startsWith('k:') ? itemOf(list, key) : JSON.parse(key.slice(2));
  if (sharers.length > 0) removeFields(item, taken, sharers);
  else if (list.includes(item)) list.splice(list.indexOf(item), 1);
}

/** Removes from `value` what `taken` owns and none of `staying` does. All are field sets, as in `managedFields`. */
export function removeFields(value: unknown, taken: Fields, staying: readonly unknown[]): void {
  for (const key of Object.keys(taken)) {
    const below = fieldsAt(taken, key);
    const sharers = staying.map((fields) => at(fields, key)).filter(isFields);
    if (/^[kv]:/.test(key) && Array.isArray(value)) removeItem(value, key, below, sharers);
    if (!key.startsWith('f:') || !isFields(value)) continue;
    const name = key.slice(2);
    removeFields(at(value, name), below, sharers);
    if (sharers.length === 0 && (isEmpty(below) || isEmpty(at(value, name)))) delete value[name];
  }
}

/** `applied` is the dry run of our apply, which leaves the old tool's fields in place. */
export async function withoutAdoptedFields(
  session: Session,
  type: Addressable,
  applied: ApiObject,
): Promise<ApiObject> {
  const result = structuredClone(applied);
  const entries = listAt(applied, 'metadata', 'managedFields');
  const isTaken = (entry: unknown): boolean =>
    isDeployToolEntry(entry) && textAt(entry, 'manager') !== managerOf(session.release);
  const staying = entries.filter((entry) => !isTaken(entry)).map((entry) => at(entry, 'fieldsV1'));
  for (const entry of entries.filter(isTaken)) removeFields(result, adoptedFieldsOf(applied, entry), staying);
  if (!session.options.isDiff) return result;
  // Helm 3 and kubectl own the defaults too, which the server puts back.
  try {
    return (await updateObject(session.client, type, result, { dryRun: true })).object;
  } catch (error) {
    if (error instanceof ClusterError) return result;
    throw error;
  }
}

/** Objects that existed before the release, and what is in them that the release did not write. */

import type { ApiObject } from '../../kube/api-object.ts';
import { at, fieldsAt, listAt, textAt } from '../../model/untrusted.ts';
import { isKind } from '../../objects/core-types.ts';
import type { Manifest } from '../../plan/plan.ts';
import type { OwnedObject, ReleaseName } from '../../releases/record.ts';
import type { Inspection } from '../preflight/inspect.ts';
import { isMarkedAs, managerOf } from './ownership.ts';

const DATA_FIELDS = ['data', 'binaryData'];

/** Whether the write makes an existing object the release's own. */
export function isTakeover({ live, manifest, change }: Inspection, release: ReleaseName): boolean {
  if (!live || change !== 'update') return false;
  return isMarkedAs(manifest, release) && !isMarkedAs(live, release);
}

/** The keys of a Secret or ConfigMap. */
export function dataKeysOf(object: Pick<ApiObject, 'apiVersion' | 'kind'>): string[] {
  return isKind(object, 'Secret', 'ConfigMap')
    ? DATA_FIELDS.flatMap((field) => Object.keys(fieldsAt(object, field)))
    : [];
}

/** The keys that the release did not write. */
function foreignKeysOf(live: ApiObject, release: ReleaseName): string[] {
  const ours = listAt(live, 'metadata', 'managedFields').find((it) => textAt(it, 'manager') === managerOf(release));
  return dataKeysOf(live).filter((key) => !DATA_FIELDS.some((field) => at(ours, 'fieldsV1', `f:${field}`, `f:${key}`)));
}

/** The keys that the release did not write, and that replacing `live` with `manifest` would lose. */
export function keysMissingFrom(manifest: Manifest, live: ApiObject, release: ReleaseName): string[] {
  const written = new Set(dataKeysOf(manifest));
  return foreignKeysOf(live, release).filter((key) => !written.has(key));
}

function hasForeignContent(live: ApiObject, release: ReleaseName): boolean {
  return listAt(live, 'metadata', 'managedFields')
    .filter((entry) => textAt(entry, 'manager') !== managerOf(release) && !textAt(entry, 'subresource'))
    .flatMap((entry) => Object.keys(fieldsAt(entry, 'fieldsV1')))
    .some((field) => field !== 'f:metadata' && field !== 'f:status');
}

/** Whether an object that is older than the release is still, in part, someone else's. */
export function isSharedWithCreator(
  { predates, adopted }: Pick<OwnedObject, 'predates' | 'adopted'>,
  live: ApiObject,
  release: ReleaseName,
): boolean {
  if (!predates) return false;
  if (adopted === false || foreignKeysOf(live, release).length > 0) return true;
  // An older record does not say. An adoption leaves no field to the old tool, so the object itself does.
  return adopted === undefined && hasForeignContent(live, release);
}

/**
 * Whether a PersistentVolume can be bound to a PVC. See `FindMatchingVolume` in
 * https://github.com/kubernetes/component-helpers/blob/1961876b9c/storage/volume/pv_helpers.go
 */

import type { PersistentVolume, Pvc } from '../graph/kinds/storage.ts';
import { parseQuantity } from '../model/quantity.ts';
import { formatRequirement, meets, requirementsOf } from '../model/selector.ts';

export interface VolumeMismatch {
  field:
    | 'claimRef'
    | 'released'
    | 'storageClassName'
    | 'capacity'
    | 'accessModes'
    | 'volumeMode'
    | 'selector'
    | 'phase';
  /** Continues "PersistentVolume NAME …". */
  text: string;
}

export interface VolumeFit {
  volume: PersistentVolume;
  mismatches: VolumeMismatch[];
}

/** The empty string is "no class". Undefined leaves a PVC to the default class. */
export function storageClassOf({ metadata, body }: Pvc | PersistentVolume): string | undefined {
  return metadata.annotations?.['volume.beta.kubernetes.io/storage-class'] ?? body.spec?.storageClassName;
}

function availabilityMismatch(pvc: Pvc, { body, metadata }: PersistentVolume): VolumeMismatch | undefined {
  const { namespace, name } = body.spec?.claimRef ?? {};
  const phase = body.status?.phase;
  if (metadata.deletionTimestamp) return { field: 'phase', text: 'is being deleted' };
  if (phase === 'Failed') return { field: 'phase', text: 'has failed' };
  if (phase === 'Released') return { field: 'released', text: 'is still reserved for a deleted PVC' };
  if (!name || (name === pvc.name && namespace === pvc.namespace)) return undefined;
  return { field: 'claimRef', text: `is ${phase === 'Bound' ? 'bound to' : 'reserved for'} PVC ${namespace}/${name}` };
}

export function volumeMismatches(pvc: Pvc, volume: PersistentVolume): VolumeMismatch[] {
  const wanted = pvc.body.spec ?? {};
  const offered = volume.body.spec ?? {};
  const mismatches = [availabilityMismatch(pvc, volume) ?? []].flat();
  const differs = (field: VolumeMismatch['field'], has: string, asked: string): void => {
    mismatches.push({ field, text: `${has}, and the PVC asks for ${asked}` });
  };

  const size = wanted.resources?.requests?.storage;
  if ((parseQuantity(offered.capacity?.storage) ?? Infinity) < (parseQuantity(size) ?? 0))
    differs('capacity', `is too small: it has ${offered.capacity?.storage}`, `${size}`);

  // An older snapshot has no modes, and nothing else that is compared below.
  if (!offered.accessModes) return mismatches;
  const lacking = (wanted.accessModes ?? []).filter((mode) => !offered.accessModes?.includes(mode));
  if (lacking.length > 0)
    differs('accessModes', `has access mode ${offered.accessModes.join(', ')}`, lacking.join(', '));

  const mode = wanted.volumeMode ?? 'Filesystem';
  if (mode !== (offered.volumeMode ?? 'Filesystem'))
    differs('volumeMode', `has volumeMode ${offered.volumeMode ?? 'Filesystem'}`, mode);

  const className = (object: Pvc | PersistentVolume): string =>
    storageClassOf(object) ? `class ${storageClassOf(object)}` : 'no class';
  if (className(pvc) !== className(volume)) differs('storageClassName', `has ${className(volume)}`, className(pvc));

  // The selector is not used for a volume that the PVC names.
  const labels = volume.metadata.labels ?? {};
  const unmet = wanted.volumeName ? undefined : requirementsOf(wanted.selector).find((one) => !meets(one, labels));
  if (unmet) {
    const { key = '' } = unmet;
    const has = Object.hasOwn(labels, key) ? `has the label ${key}=${labels[key]}` : `has no label ${key}`;
    mismatches.push({ field: 'selector', text: `${has}, and the PVC's selector asks for ${formatRequirement(unmet)}` });
  }
  return mismatches;
}

/** Most volumes of a cluster are in use or of another class, so these say less about which one was meant. */
const UNLIKELY: Partial<Record<VolumeMismatch['field'], number>> = { claimRef: 1.6, storageClassName: 1.3, phase: 1.6 };

/** The volumes that come nearest to fitting, nearest first. One that is in use and differs too is left out. */
export function nearestVolumes(pvc: Pvc, volumes: readonly PersistentVolume[], limit: number): VolumeFit[] {
  const distance = ({ mismatches }: VolumeFit): number =>
    mismatches.reduce((total, { field }) => total + (UNLIKELY[field] ?? 1), 0);
  return volumes
    .map((volume) => ({ volume, mismatches: volumeMismatches(pvc, volume) }))
    .filter(({ mismatches }) => mismatches.length < 2 || mismatches[0]?.field !== 'claimRef')
    .sort((one, other) => distance(one) - distance(other))
    .slice(0, limit);
}

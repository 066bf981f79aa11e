import type * as storage from 'kubernetes-models/storage.k8s.io/v1';
import type * as core from 'kubernetes-models/v1';
import type { Resource } from '../../model/resource.ts';
import { textAt } from '../../model/untrusted.ts';
import { type BodyOf, builtIn, derived } from '../kind.ts';
import type { Projected, Projection } from '../projection.ts';
import { CONDITION, SELECTOR } from './common.ts';

/** What a PVC and its volume must agree on. */
const BINDING = { storageClassName: 'text', accessModes: ['text'], volumeMode: 'text' } as const;
const PVC_SPEC = { ...BINDING, volumeName: 'text', selector: SELECTOR, resources: { requests: 'map' } } as const;

const ATTRIBUTES_CLASS = derived('text', (pvc) => textAt(pvc, 'spec', 'volumeAttributesClassName'));

export const PVC = builtIn(
  'v1',
  'PersistentVolumeClaim',
  {
    spec: PVC_SPEC,
    status: {
      phase: 'text',
      capacity: 'map',
      conditions: [CONDITION],
      allocatedResourceStatuses: 'map',
      modifyVolumeStatus: { status: 'text', targetVolumeAttributesClassName: 'text' },
    },
  } satisfies Projection<core.PersistentVolumeClaim>,
  { shortNames: ['pvc'], derive: { attributesClass: ATTRIBUTES_CLASS } },
);

export const PERSISTENT_VOLUME = builtIn(
  'v1',
  'PersistentVolume',
  {
    spec: {
      ...BINDING,
      capacity: 'map',
      persistentVolumeReclaimPolicy: 'text',
      claimRef: { namespace: 'text', name: 'text' },
    },
    status: { phase: 'text', message: 'text', lastPhaseTransitionTime: 'text' },
  } satisfies Projection<core.PersistentVolume>,
  { namespaced: false, shortNames: ['pv'] },
);

export const STORAGE_CLASS = builtIn(
  'storage.k8s.io/v1',
  'StorageClass',
  { provisioner: 'text', volumeBindingMode: 'text' } satisfies Projection<storage.StorageClass>,
  { namespaced: false, shortNames: ['sc'] },
);

export const VOLUME_ATTRIBUTES_CLASS = builtIn(
  'storage.k8s.io/v1',
  'VolumeAttributesClass',
  {},
  { namespaced: false, shortNames: ['vac'] },
);

export const VOLUME_ATTACHMENT = builtIn(
  'storage.k8s.io/v1',
  'VolumeAttachment',
  {
    spec: { attacher: 'text', nodeName: 'text', source: { persistentVolumeName: 'text' } },
    status: { attached: 'flag', attachError: { message: 'text' }, detachError: { message: 'text' } },
  } satisfies Projection<storage.VolumeAttachment>,
  { namespaced: false },
);

export type Pvc = Resource<BodyOf<typeof PVC>>;
export type PvcSpec = Projected<typeof PVC_SPEC>;
export type PersistentVolume = Resource<BodyOf<typeof PERSISTENT_VOLUME>>;

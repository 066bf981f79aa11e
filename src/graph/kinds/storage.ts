import type * as core from 'kubernetes-types/core/v1.d.ts';
import type * as storage from 'kubernetes-types/storage/v1.d.ts';
import { builtIn } from '../kind.ts';
import type { Projection } from '../projection.ts';
import { CONDITION } from './common.ts';

export const PVC = builtIn(
  'v1',
  'PersistentVolumeClaim',
  {
    spec: { storageClassName: 'text', volumeName: 'text', resources: { requests: 'map' } },
    status: { phase: 'text', capacity: 'map', conditions: [CONDITION] },
  } satisfies Projection<core.PersistentVolumeClaim>,
  { shortNames: ['pvc'] },
);

export const PERSISTENT_VOLUME = builtIn(
  'v1',
  'PersistentVolume',
  {
    spec: { persistentVolumeReclaimPolicy: 'text', claimRef: { namespace: 'text', name: 'text' } },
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

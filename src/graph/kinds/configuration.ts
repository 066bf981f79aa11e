import type * as rbac from 'kubernetes-models/rbac.authorization.k8s.io/v1';
import type * as core from 'kubernetes-models/v1';
import { textMapAt } from '../../model/untrusted.ts';
import { type BodyOf, builtIn, derived } from '../kind.ts';
import type { Projection } from '../projection.ts';
import { CALL, callsIn } from './container-setup.ts';
import { DATA_WRITES, SECRET_KEYS } from './data-writes.ts';

export const CONFIG_MAP = builtIn(
  'v1',
  'ConfigMap',
  { data: 'keys', binaryData: 'keys' } satisfies Projection<core.ConfigMap>,
  {
    shortNames: ['cm'],
    derive: {
      writes: DATA_WRITES,
      calls: derived([CALL], (map) => callsIn(new Map(Object.entries(textMapAt(map, 'data'))))),
    },
  },
);

/** Metadata only, so that no value is ever fetched, held or printed. */
export const SECRET = builtIn(
  'v1',
  'Secret',
  {},
  { metadataOnly: true, derive: { keys: SECRET_KEYS, writes: DATA_WRITES } },
);

export const SERVICE_ACCOUNT = builtIn('v1', 'ServiceAccount', {}, { shortNames: ['sa'] });
export const RESOURCE_QUOTA = builtIn(
  'v1',
  'ResourceQuota',
  {
    spec: { hard: 'map', scopes: ['text'], scopeSelector: {} },
    status: { hard: 'map', used: 'map' },
  } satisfies Projection<core.ResourceQuota>,
  { shortNames: ['quota'] },
);
export type QuotaBody = BodyOf<typeof RESOURCE_QUOTA>;

export const LIMIT_RANGE = builtIn('v1', 'LimitRange', {}, { shortNames: ['limits'] });

const BINDING = {
  roleRef: { kind: 'text', name: 'text' },
  subjects: [{ kind: 'text', name: 'text', namespace: 'text' }],
} as const satisfies Projection<rbac.RoleBinding>;

export const ROLE_BINDING = builtIn('rbac.authorization.k8s.io/v1', 'RoleBinding', BINDING);
export const CLUSTER_ROLE_BINDING = builtIn('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', BINDING, {
  namespaced: false,
});

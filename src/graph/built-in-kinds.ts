import type { GroupKind } from '../model/ref.ts';
import type { BuiltInKind } from './kind.ts';
import { KindMap } from './kind-map.ts';
import * as cluster from './kinds/cluster.ts';
import * as configuration from './kinds/configuration.ts';
import * as devices from './kinds/devices.ts';
import * as network from './kinds/network.ts';
import { POD } from './kinds/pods.ts';
import * as storage from './kinds/storage.ts';
import * as workloads from './kinds/workloads.ts';

export const BUILT_IN_KINDS: readonly BuiltInKind[] = [
  POD,
  ...[workloads, network, storage, configuration, cluster, devices].flatMap((kinds): BuiltInKind[] =>
    Object.values(kinds),
  ),
];

const BY_KIND = new KindMap<BuiltInKind>();
for (const kind of BUILT_IN_KINDS) BY_KIND.set(kind, kind);

export function builtInKind(type: GroupKind): BuiltInKind | undefined {
  // Old dumps have Deployments and Ingresses in the retired `extensions` group.
  if (type.group === 'extensions') return BUILT_IN_KINDS.find(({ kind }) => kind === type.kind);
  return BY_KIND.get(type);
}

const PLAIN_GROUPS = new Set([
  '',
  'admissionregistration.k8s.io',
  'coordination.k8s.io',
  'flowcontrol.apiserver.k8s.io',
  'networking.k8s.io',
  'node.k8s.io',
  'policy',
  'rbac.authorization.k8s.io',
  'scheduling.k8s.io',
  'storage.k8s.io',
]);

/** In one of Kubernetes' own groups whose remaining kinds are configuration: to exist is all they do. */
export function isPlainGroup({ group, kind }: GroupKind): boolean {
  return PLAIN_GROUPS.has(group) && kind !== 'Event';
}

export function isMetadataOnly(type: GroupKind): boolean {
  return builtInKind(type)?.metadataOnly ?? isPlainGroup(type);
}

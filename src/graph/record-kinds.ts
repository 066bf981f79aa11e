import { type GroupKind, groupOf } from '../model/ref.ts';

/** Releases are no objects of Kubernetes'. They are read from their records, and held as kinds of this group. */
export const RECORD_API_VERSION = 'kube-verdict/v1';

export const HELM_RELEASE: GroupKind = { group: groupOf(RECORD_API_VERSION), kind: 'Helm' };
/** Not a kind of object, but the scope in which Helm's ConfigMaps are listed. Their releases are of the kind above. */
export const HELM_CONFIG_MAPS: GroupKind = { ...HELM_RELEASE, kind: 'HelmConfigMaps' };

export const RELEASE: GroupKind = { ...HELM_RELEASE, kind: 'Release' };
export const RELEASE_STEP: GroupKind = { ...HELM_RELEASE, kind: 'Step' };

export function isRecordKind({ group }: GroupKind): boolean {
  return group === HELM_RELEASE.group;
}

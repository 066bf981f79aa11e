import { guessedType } from '../../graph/guessed-type.ts';
import type { ServedTypes } from '../../kube/served-types.ts';
import { type GroupKind, groupKindOf, kindKey } from '../../model/ref.ts';
import { textAt } from '../../model/untrusted.ts';
import { isCustomGroup } from '../../objects/api-groups.ts';
import type { Manifest } from '../../plan/plan.ts';

export const CRD = 'CustomResourceDefinition';

/** Kinds that only have to exist, so they never hold up a gate. */
const INERT = `NetworkPolicy ResourceQuota LimitRange PriorityClass RuntimeClass ServiceAccount Secret ConfigMap
  StorageClass PersistentVolume ClusterRole ClusterRoleBinding Role RoleBinding IngressClass`.split(/\s+/);

const ACTIVE = `PersistentVolumeClaim PodDisruptionBudget Service DaemonSet Pod ReplicationController ReplicaSet
  Deployment HorizontalPodAutoscaler StatefulSet Job CronJob Ingress APIService`.split(/\s+/);

const WRITE_ORDER = ['Namespace', CRD, ...INERT, ...ACTIVE];

const CLUSTER_SCOPED =
  /^(Cluster[A-Z].*|.*Class|.*WebhookConfiguration|.*AdmissionPolicy(Binding)?|Namespace|Node|PersistentVolume|CustomResourceDefinition|APIService|CSIDriver|FlowSchema|PriorityLevelConfiguration|PodSecurityPolicy)$/;

export function isDefinition(type: GroupKind): boolean {
  return !isCustomGroup(type.group) && (type.kind === 'Namespace' || type.kind === CRD);
}

export function isInert(type: GroupKind): boolean {
  return !isCustomGroup(type.group) && INERT.includes(type.kind);
}

export function isWebhookConfiguration({ group, kind }: GroupKind): boolean {
  return group === 'admissionregistration.k8s.io' && kind.endsWith('WebhookConfiguration');
}

/** Webhook configurations come last, so that they intercept nothing of their own step. */
export function writeRank(type: GroupKind): number {
  const rank = isCustomGroup(type.group) ? -1 : WRITE_ORDER.indexOf(type.kind);
  return rank >= 0 ? rank : WRITE_ORDER.length + Number(isWebhookConfiguration(type));
}

export function kindDefinedBy(crd: Manifest): GroupKind {
  return { group: textAt(crd, 'spec', 'group') ?? '', kind: textAt(crd, 'spec', 'names', 'kind') ?? '' };
}

export type TypeOf = (manifest: Manifest) => { plural: string; namespaced: boolean };

/** Asks the source's own CRDs, then the cluster if there is one, and then goes by the kind's name. */
export function typesAmong(manifests: readonly Manifest[], served: ServedTypes | undefined): TypeOf {
  const crds = new Map(manifests.filter(({ kind }) => kind === CRD).map((crd) => [kindKey(kindDefinedBy(crd)), crd]));
  return ({ apiVersion, kind }) => {
    const type = groupKindOf({ apiVersion, kind });
    const crd = crds.get(kindKey(type));
    const plural = textAt(crd, 'spec', 'names', 'plural');
    if (plural) return { plural, namespaced: textAt(crd, 'spec', 'scope') !== 'Cluster' };
    return served?.byKind(type) ?? { ...guessedType({ ...type, apiVersion }), namespaced: !CLUSTER_SCOPED.test(kind) };
  };
}

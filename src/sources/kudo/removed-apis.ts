import type { Manifest } from '../../plan/plan.ts';
import { labelOfManifest } from '../../plan/plan-contents.ts';

type Removal = readonly [apiVersion: RegExp, kind: RegExp, release: string, replacement: string];

/** From Kubernetes' guide to deprecated APIs, for the kinds that packages hold. */
const REMOVALS: readonly Removal[] = [
  [/^(extensions|apps)\/v1beta[12]$/, /^(Deployment|(Daemon|Replica|Stateful)Set)$/, '1.16', 'apps/v1'],
  [/^extensions\/v1beta1$/, /^NetworkPolicy$/, '1.16', 'networking.k8s.io/v1'],
  [/^(extensions|networking\.k8s\.io)\/v1beta1$/, /^Ingress(Class)?$/, '1.22', 'networking.k8s.io/v1'],
  [/^apiextensions\.k8s\.io\/v1beta1$/, /./, '1.22', 'apiextensions.k8s.io/v1'],
  [/^apiregistration\.k8s\.io\/v1beta1$/, /./, '1.22', 'apiregistration.k8s.io/v1'],
  [/^admissionregistration\.k8s\.io\/v1beta1$/, /Webhook/, '1.22', 'admissionregistration.k8s.io/v1'],
  [/^rbac\.authorization\.k8s\.io\/v1beta1$/, /./, '1.22', 'rbac.authorization.k8s.io/v1'],
  [/^scheduling\.k8s\.io\/v1beta1$/, /^PriorityClass$/, '1.22', 'scheduling.k8s.io/v1'],
  [/^storage\.k8s\.io\/v1beta1$/, /^(StorageClass|CSIDriver)$/, '1.22', 'storage.k8s.io/v1'],
  [/^policy\/v1beta1$/, /^PodDisruptionBudget$/, '1.25', 'policy/v1'],
  [/^policy\/v1beta1$/, /^PodSecurityPolicy$/, '1.25', 'Pod Security admission'],
  [/^batch\/v1beta1$/, /^CronJob$/, '1.25', 'batch/v1'],
  [/^autoscaling\/v2beta1$/, /./, '1.25', 'autoscaling/v2'],
  [/^autoscaling\/v2beta2$/, /./, '1.26', 'autoscaling/v2'],
];

export function removalOf(manifest: Manifest): string | undefined {
  const found = REMOVALS.find(([apiVersion, kind]) => apiVersion.test(manifest.apiVersion) && kind.test(manifest.kind));
  if (found === undefined) return undefined;
  const [, , release, replacement] = found;
  return `${labelOfManifest(manifest)} uses ${manifest.apiVersion}, which Kubernetes ${release} removed; use ${replacement}`;
}

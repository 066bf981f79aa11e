/** Which deploy tool manages an object, by the marks that the tools leave on it. */

import { groupOf, type Ref } from '../model/ref.ts';
import type { Metadata } from '../model/resource.ts';

export const RELEASE = 'kube-verdict/release';
export const RELEASE_NAMESPACE = 'kube-verdict/release-namespace';
/** On a hook: the revision and the attempt that made it. */
export const HOOK_RUN = 'kube-verdict/hook-run';
export const HELM_RELEASE = 'meta.helm.sh/release-name';
export const HELM_NAMESPACE = 'meta.helm.sh/release-namespace';
export const ARGO_TRACKING = 'argocd.argoproj.io/tracking-id';
export const ARGO_INSTANCE = 'argocd.argoproj.io/instance';
export const ARGO_MANAGERS = ['argocd-controller', 'argocd-application-controller'];

export interface Manager {
  tool: 'argocd' | 'flux-helm' | 'flux-kustomize' | 'verdict' | 'helm';
  name: string;
  namespace?: string;
}

type Marked = Ref & { metadata: Metadata };

/** An id that does not describe its own object is a copy, which Argo CD disregards too. */
function trackedApplication({ apiVersion, kind, namespace, name, metadata }: Marked): string | undefined {
  const [application, type, ...rest] = (metadata.annotations?.[ARGO_TRACKING] ?? '').split(':');
  const where = rest.join(':');
  // For a cluster-scoped object, the id has the Application's destination.
  const isHere = namespace ? where === `${namespace}/${name}` : where.endsWith(`/${name}`);
  return isHere && type === `${groupOf(apiVersion)}/${kind}` ? application : undefined;
}

/** Every tool that has marked the object. One that keeps restoring it comes before one that it drives or replaced. */
export function managersOf(object: Marked): Manager[] {
  const { labels = {}, annotations = {}, managedFields = [] } = object.metadata;
  const marked = (tool: Manager['tool'], name?: string, namespace?: string): Manager[] =>
    name ? [{ tool, name, namespace }] : [];
  const flux = (tool: Manager['tool'], group: string): Manager[] =>
    marked(tool, labels[`${group}/name`], labels[`${group}/namespace`]);
  const argoWroteIt = managedFields.some(({ manager = '' }) => ARGO_MANAGERS.includes(manager));
  const application =
    trackedApplication(object) ?? labels[ARGO_INSTANCE] ?? (argoWroteIt ? labels['app.kubernetes.io/instance'] : '');
  // An Application outside Argo CD's own namespace is written `namespace_name`.
  const [name, namespace] = (application ?? '').split('_').reverse();
  return [
    ...marked('argocd', name, namespace),
    ...flux('flux-helm', 'helm.toolkit.fluxcd.io'),
    ...flux('flux-kustomize', 'kustomize.toolkit.fluxcd.io'),
    ...marked('verdict', annotations[RELEASE], annotations[RELEASE_NAMESPACE]),
    ...marked('helm', annotations[HELM_RELEASE], annotations[HELM_NAMESPACE]),
  ];
}

/** Whether a release wrote the object, as part of itself and not as a hook. */
export function isMemberOf(object: Marked, { tool, name, namespace }: Manager): boolean {
  const { annotations = {}, ownerReferences = [] } = object.metadata;
  // A Deployment copies its annotations to its ReplicaSets.
  if (ownerReferences.length > 0 || annotations[HOOK_RUN] !== undefined) return false;
  return managersOf(object).some((it) => it.tool === tool && it.name === name && it.namespace === namespace);
}

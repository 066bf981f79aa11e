/** Who manages a live object, by the marks that deploy tools leave on it. */

import { type ApiObject, refOfObject } from '../../kube/api-object.ts';
import { groupOf, type Ref } from '../../model/ref.ts';
import { at, listAt, textAt, textMapAt } from '../../model/untrusted.ts';
import type { ReleaseName } from '../../releases/record.ts';

export const RELEASE = 'kube-verdict/release';
export const RELEASE_NAMESPACE = 'kube-verdict/release-namespace';
/** On a hook: the revision and the attempt that made it. */
export const HOOK_RUN = 'kube-verdict/hook-run';
export const HELM_RELEASE = 'meta.helm.sh/release-name';
export const HELM_NAMESPACE = 'meta.helm.sh/release-namespace';
export const ARGO_TRACKING = 'argocd.argoproj.io/tracking-id';
export const ARGO_INSTANCE = 'argocd.argoproj.io/instance';
export const ARGO_MANAGERS = ['argocd-controller', 'argocd-application-controller'];

export interface Owner {
  tool: 'verdict' | 'helm' | 'argocd';
  name: string;
  namespace?: string;
}

/** Each release has its own, so that the server itself keeps two releases off one field. */
export function managerOf({ name, namespace }: ReleaseName): string {
  return `verdict/${namespace}/${name}`.slice(0, 128);
}

export function marksOf({ name, namespace }: ReleaseName): Record<string, string> {
  return { [RELEASE]: name, [RELEASE_NAMESPACE]: namespace };
}

export function isMarkedAs(live: ApiObject, { name, namespace }: ReleaseName): boolean {
  const annotations = textMapAt(live, 'metadata', 'annotations');
  return annotations[RELEASE] === name && annotations[RELEASE_NAMESPACE] === namespace;
}

/** The other release or tool that manages the object. */
export function otherOwnerOf(live: ApiObject, release: ReleaseName): Owner | undefined {
  const entries = listAt(live, 'metadata', 'managedFields');
  const ours = entries.find((entry) => textAt(entry, 'manager') === managerOf(release));
  // A mark that came with our own source, as in an exported manifest, is no claim by another tool.
  const mark = (field: string, key: string): string | undefined =>
    at(ours, 'fieldsV1', 'f:metadata', `f:${field}`, `f:${key}`) ? undefined : textAt(live, 'metadata', field, key);

  const helm = mark('annotations', HELM_RELEASE);
  if (helm) return { tool: 'helm', name: helm, namespace: mark('annotations', HELM_NAMESPACE) };

  const wroteIt = entries.some((entry) => ARGO_MANAGERS.includes(textAt(entry, 'manager') ?? ''));
  const application =
    trackingApplication(refOfObject(live), mark('annotations', ARGO_TRACKING)) ??
    mark('labels', ARGO_INSTANCE) ??
    (wroteIt ? mark('labels', 'app.kubernetes.io/instance') : undefined);
  if (application) return { tool: 'argocd', name: application };

  const { [RELEASE]: name, [RELEASE_NAMESPACE]: namespace } = textMapAt(live, 'metadata', 'annotations');
  return name === undefined || isMarkedAs(live, release) ? undefined : { tool: 'verdict', name, namespace };
}

/** An id that does not describe its own object is a copy, which Argo CD disregards too. */
export function trackingApplication({ apiVersion, kind, namespace, name }: Ref, id = ''): string | undefined {
  const [application, type, ...place] = id.split(':');
  const where = place.join(':');
  // For a cluster-scoped object, the id has the Application's destination.
  const isHere = namespace ? where === `${namespace}/${name}` : where.endsWith(`/${name}`);
  const describesIt = isHere && type === `${groupOf(apiVersion)}/${kind}`;
  return describesIt ? application : undefined;
}

export function describeOwner({ tool, name, namespace }: Owner): string {
  const what = { verdict: 'release', helm: 'Helm release', argocd: 'Argo CD Application' }[tool];
  return `${what} ${name}${namespace ? ` in namespace ${namespace}` : ''}`;
}

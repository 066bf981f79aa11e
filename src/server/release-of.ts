import type { Resource } from '../model/resource.ts';
import type { Release } from '../report/live.ts';

/** `app:apps/Deployment:shop/web`. One that does not describe its own object is a copy, which Argo CD disregards. */
function trackingApplication({ group, kind, name, metadata }: Resource): string | undefined {
  const [application, type, ...place] = metadata.annotations?.['argocd.argoproj.io/tracking-id']?.split(':') ?? [];
  const describesIt = type === `${group}/${kind}` && place.join(':').endsWith(`/${name}`);
  // An Application outside Argo CD's own namespace is written `namespace_name`.
  return describesIt ? application?.split('_').at(-1) : undefined;
}

/** The release that an object belongs to, by the annotations that deploy tools leave. */
export function releaseOf(resource: Resource): Release | undefined {
  const annotations = resource.metadata.annotations ?? {};
  const marked = (tool: Release['tool'], nameKey: string, namespaceKey: string): Release | undefined => {
    const name = annotations[nameKey];
    const namespace = annotations[namespaceKey] ?? resource.namespace;
    return typeof name === 'string' && name !== '' ? { tool, namespace, name } : undefined;
  };
  const isApplication = resource.group === 'argoproj.io' && resource.kind === 'Application';
  const application = isApplication ? resource.name : trackingApplication(resource);
  return (
    marked('verdict', 'kube-verdict/release', 'kube-verdict/release-namespace') ??
    (application ? { tool: 'argocd', name: application } : undefined) ??
    marked('helm', 'meta.helm.sh/release-name', 'meta.helm.sh/release-namespace')
  );
}

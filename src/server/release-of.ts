import {
  ARGO_TRACKING,
  HELM_NAMESPACE,
  HELM_RELEASE,
  RELEASE,
  RELEASE_NAMESPACE,
  trackingApplication,
} from '../deploy/write/ownership.ts';
import type { Resource } from '../model/resource.ts';
import { textAt } from '../model/untrusted.ts';
import type { Release } from '../wire/served.ts';

/** The release that an object belongs to, by the annotations that deploy tools leave. */
export function releaseOf(resource: Resource): Release | undefined {
  const annotation = (key: string): string | undefined => textAt(resource.metadata.annotations, key);
  const marked = (tool: Release['tool'], nameKey: string, namespaceKey: string): Release | undefined => {
    const name = annotation(nameKey);
    return name ? { tool, namespace: annotation(namespaceKey) ?? resource.namespace, name } : undefined;
  };
  const isApplication = resource.group === 'argoproj.io' && resource.kind === 'Application';
  // An Application outside Argo CD's own namespace is written `namespace_name`.
  const application = isApplication
    ? resource.name
    : trackingApplication(resource, annotation(ARGO_TRACKING))?.split('_').at(-1);
  return (
    marked('verdict', RELEASE, RELEASE_NAMESPACE) ??
    (application ? { tool: 'argocd', name: application } : undefined) ??
    marked('helm', HELM_RELEASE, HELM_NAMESPACE)
  );
}

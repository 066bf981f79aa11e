import { HELM_RELEASE, isRecordKind } from '../graph/record-kinds.ts';
import { isApplication } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import { managersOf, RELEASE } from '../objects/managed-by.ts';
import type { Release } from '../wire/served.ts';

/** The release that an object belongs to. A record belongs to itself, and so does an Application that Verdict did not deploy. */
export function releaseOf(resource: Resource): Release | undefined {
  if (isRecordKind(resource)) {
    const tool = resource.kind === HELM_RELEASE.kind ? 'helm' : 'verdict';
    return { tool, namespace: resource.namespace, name: resource.name };
  }
  if (isApplication(resource) && !resource.metadata.annotations?.[RELEASE])
    return { tool: 'argocd', name: resource.name };
  for (const { tool, name, namespace = resource.namespace } of managersOf(resource)) {
    if (tool === 'argocd') return { tool, name };
    if (tool === 'verdict' || tool === 'helm') return { tool, namespace, name };
  }
  return undefined;
}

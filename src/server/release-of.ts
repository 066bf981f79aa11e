import type { Resource } from '../model/resource.ts';
import { managersOf, RELEASE } from '../objects/managed-by.ts';
import type { Release } from '../wire/served.ts';

/** The release that an object belongs to. An Application belongs to itself, unless Verdict deployed it. */
export function releaseOf(resource: Resource): Release | undefined {
  if (resource.group === 'argoproj.io' && resource.kind === 'Application') {
    if (!resource.metadata.annotations?.[RELEASE]) return { tool: 'argocd', name: resource.name };
  }
  for (const { tool, name, namespace = resource.namespace } of managersOf(resource)) {
    if (tool === 'argocd') return { tool, name };
    if (tool === 'verdict' || tool === 'helm') return { tool, namespace, name };
  }
  return undefined;
}

import { kindOf } from '../../../graph/kind.ts';
import { labelOf } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { timeOf } from '../../../model/time.ts';
import { at, textAt } from '../../../model/untrusted.ts';
import type { Finding } from '../../finding.ts';
import { operatorFix } from '../../generic/build-finding.ts';
import type { Context } from '../../rule.ts';
import { chartOf, sourcesOf } from './sources.ts';

/** The hash in `main@sha1:hash`, or in the older `main/hash`. A chart's version stays whole. */
const lastPart = (revision: string): string | undefined => revision.split(/[:/]/).at(-1);

/** The revision of that source that it last acted on. */
function usedRevision({ kind, body: { status } }: Resource, source: Resource): string | undefined {
  if (kind === 'Kustomization') return textAt(status, 'lastAppliedRevision');
  if (source.kind === 'HelmChart') return textAt(status, 'lastAttemptedRevision');
  const hasDigest = source.kind === 'OCIRepository' || source.kind === 'ExternalArtifact';
  return hasDigest ? textAt(status, 'lastAttemptedRevisionDigest') : undefined;
}

/** Ready is about the revision that was last applied, and the source may already hold a newer one. */
export function readNewerSource(resource: Resource, context: Context): Finding | undefined {
  for (const { apiVersion, kind, name, namespace } of [...chartOf(resource), ...sourcesOf(resource)]) {
    const source = context.get(kindOf(apiVersion, kind), name, namespace);
    const artifact = at(source?.body, 'status', 'artifact');
    const fetched = textAt(artifact, 'revision');
    const used = source && usedRevision(resource, source);
    if (!fetched || !used || lastPart(fetched) === lastPart(used)) continue;
    return {
      state: 'slow',
      reason: 'NotObserved',
      message: `Has not yet applied revision ${fetched} of ${labelOf(source)}`,
      since: timeOf(at(artifact, 'lastUpdateTime')),
      evidence: [`Ready is about revision ${used}`],
      fix: operatorFix(resource, context),
    };
  }
  return undefined;
}

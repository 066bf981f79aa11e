import { groupOf, type Ref, refKey } from '../model/ref.ts';
import type { Finding } from '../rules/finding.ts';
import { hasDelivered } from '../rules/operators/argo-cd/revision.ts';
import type { JudgeInputs } from './recording-context.ts';

/** The revision that this Argo CD Application must sync, for as long as it has not. */
export function awaitedRevision(ref: Ref, { graph, settings: { revision } }: JudgeInputs): string | undefined {
  if (!revision?.applications.includes(ref.name)) return undefined;
  if (ref.kind !== 'Application' || groupOf(ref.apiVersion) !== 'argoproj.io') return undefined;
  const application = graph.resource(refKey(ref));
  return application && hasDelivered(application, revision.wanted) ? undefined : revision.wanted;
}

/** A pause or a user's rule can vouch for an Application's health, but not for the revision that was asked for. */
export function heldToRevision(finding: Finding, revision: string | undefined): Finding {
  const { state, message, links } = finding;
  if (revision === undefined || !['working', 'suspended', 'silent'].includes(state)) return finding;
  return {
    state: 'running',
    reason: 'OutOfSync',
    message: `Has not been synced to revision ${revision}`,
    notes: [message],
    links,
  };
}

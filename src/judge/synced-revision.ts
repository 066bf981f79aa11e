import { isApplication, type Ref, refKey } from '../model/ref.ts';
import type { Finding } from '../rules/finding.ts';
import { hasDelivered } from '../rules/operators/argo-cd/revision.ts';
import { hasApplied, wantedByFlux } from '../rules/operators/flux/revision.ts';
import type { JudgeInputs } from './recording-context.ts';

/** The revision that this object of Argo CD or Flux must deliver, for as long as it has not. */
export function awaitedRevision(ref: Ref, { graph, settings }: JudgeInputs): string | undefined {
  const { revision } = settings;
  if (!revision) return undefined;
  const isHeld = isApplication(ref)
    ? revision.applications.includes(ref.name)
    : wantedByFlux(ref, settings) !== undefined;
  if (!isHeld) return undefined;
  const resource = graph.resource(refKey(ref));
  const isDelivered = isApplication(ref) ? hasDelivered : hasApplied;
  return resource && isDelivered(resource, revision.wanted) ? undefined : revision.wanted;
}

/** A pause or a user's rule can vouch for an object's health, but not for the revision that was asked for. */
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

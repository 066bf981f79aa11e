import type { Graph } from '../graph/graph.ts';
import type { Judgement } from '../judge/judgement.ts';
import { isHealthyOrSuspended } from '../model/status.ts';
import { hasDelivered } from '../rules/operators/argo-cd/revision.ts';
import type { Settings } from '../rules/settings.ts';

/** A pause, a waiver or a user's rule can excuse an Application's health, but not the revision that was asked for. */
export function heldToRevision(judgement: Judgement, graph: Graph, { revision }: Settings): Judgement {
  const { ref, key, status, ignored } = judgement;
  if (ref.kind !== 'Application' || !revision?.applications.includes(ref.name)) return judgement;
  const application = graph.resource(key);
  if (application && hasDelivered(application, revision.wanted)) return judgement;
  if (!isHealthyOrSuspended(status) && judgement.reason !== 'NoStatus')
    return ignored ? { ...judgement, ignored: false } : judgement;
  const message = `Has not been synced to revision ${revision.wanted}`;
  const notes = [judgement.message];
  return { ...judgement, status: 'Progressing', reason: 'OutOfSync', message, notes, ignored: false };
}

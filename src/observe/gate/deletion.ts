import type { Graph } from '../../graph/graph.ts';
import type { Judgement } from '../../judge/judgement.ts';

/** The judgement of an object that is meant to go. One that is going keeps its own, which names what holds it. */
export function asDeletion(judgement: Judgement, graph: Graph): Judgement {
  const { ref, key, rule, status } = judgement;
  const resource = graph.resource(key);
  const plain = { ref, key, rule, children: [] };
  if (!resource) {
    return status === 'Missing'
      ? { ...plain, status: 'Healthy', reason: 'Deleted', message: 'Is gone' }
      : { ...judgement, ignored: false };
  }
  const isGoing =
    resource.metadata.deletionTimestamp !== undefined && (status === 'Progressing' || status === 'Degraded');
  if (isGoing) return { ...judgement, ignored: false };
  const message = resource.metadata.deletionTimestamp ? 'Is being deleted' : 'Still exists, and is not being deleted';
  return { ...plain, status: 'Progressing', reason: 'Exists', message };
}

import type { Graph } from '../graph/graph.ts';
import { isRecordKind } from '../graph/record-kinds.ts';
import { flagAt } from '../model/untrusted.ts';
import type { Judgement } from './judgement.ts';

/** The judgement of an object that is meant to go. One that is going keeps its own, which names what holds it. */
export function judgeDeletion(judgement: Judgement, graph: Graph): Judgement {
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
  // It only stands in for a release whose records cannot be read, and of which nothing is left in sight.
  const isUnseen = status === 'Unknown' && isRecordKind(resource) && flagAt(resource.body, 'status', 'isInferred');
  if (isGoing || isUnseen) return { ...judgement, ignored: false };
  const message = resource.metadata.deletionTimestamp ? 'Is being deleted' : 'Still exists, and is not being deleted';
  return { ...plain, status: 'Progressing', reason: 'Exists', message };
}

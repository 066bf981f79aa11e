import type { Graph } from '../graph/graph.ts';
import { RELEASE_STEP } from '../graph/record-kinds.ts';
import { buildVerdict } from '../judge/build-report.ts';
import type { Judgement } from '../judge/judgement.ts';
import { groupKindOf, kindKey, type Ref, refKey, refOf } from '../model/ref.ts';
import { groupByCause } from '../model/root-causes.ts';
import { isFailure } from '../model/status.ts';
import { formatTime } from '../model/time.ts';
import type { TracedCause } from '../wire/served.ts';

export const MOST_CAUSES = 20;

/** Pods and ReplicaSets come and go, so their workload stands for them. */
function workloadOf(graph: Graph, ref: Ref): Ref {
  let resource = graph.resource(refKey(ref));
  for (const kind of ['Pod', 'ReplicaSet']) {
    const reference = resource?.metadata.ownerReferences?.find(({ controller }) => controller);
    if (resource?.kind === kind && reference && reference.kind !== 'Node')
      resource = graph.ownerNamedBy(resource, reference) ?? resource;
  }
  return refOf(resource ?? ref);
}

/** The distinct root causes of a failure, each with the objects that lie between. */
export function traceCauses(graph: Graph, judgement: Judgement, now: number): TracedCause[] | undefined {
  if (!isFailure(judgement.status)) return undefined;
  const groups = groupByCause({ resources: [buildVerdict(judgement)], now: formatTime(now) });
  const failures = groups.filter(({ severity }) => severity === 'failure').slice(0, MOST_CAUSES);
  const causes = failures.map(({ cause, blocked }) => {
    const hops = (blocked[0]?.chain ?? [])
      .filter((hop) => kindKey(groupKindOf(hop)) !== kindKey(RELEASE_STEP))
      .map((hop) => workloadOf(graph, hop));
    const via = new Map(hops.map((hop) => [refKey(hop), hop]));
    for (const end of [judgement.key, refKey(cause)]) via.delete(end);
    return { ...cause, via: [...via.values()] };
  });
  return causes.length > 0 ? causes : undefined;
}

import type { ListFact } from '../graph/facts.ts';
import type { Graph } from '../graph/graph.ts';
import type { ServedTypes } from '../kube/served-types.ts';
import { kindKey } from '../model/ref.ts';
import { brief, listing } from '../model/wording.ts';
import { recordFormatOf } from './record-formats.ts';

/** The refusal of a list that RBAC forbids. */
export const FORBIDDEN = 'forbidden';

export function refusalsIn(graph: Graph): ListFact[] {
  return [...graph.facts()]
    .filter((fact) => fact.fact === 'list')
    .filter((fact) => fact.refusal !== undefined && !graph.isListed(fact));
}

/** Says what could not be listed, a line for each place. */
export function blindSpots(graph: Graph): string[] {
  const forbidden = new Map<string, string[]>();
  const failed: string[] = [];
  for (const fact of refusalsIn(graph)) {
    const where = fact.namespace === undefined ? 'across the cluster' : `in namespace ${fact.namespace}`;
    const format = recordFormatOf(fact);
    if (fact.refusal === FORBIDDEN)
      forbidden.set(where, [
        ...(forbidden.get(where) ?? []),
        format ? `the ${format.storage ?? 'Secret'}s of ${format.kind.toLowerCase()}/NAME` : fact.kind,
      ]);
    else failed.push(`Could not list ${kindKey(fact)} ${where}: ${brief(fact.refusal ?? '')}`);
  }
  const lines = [...forbidden].map(([where, kinds]) => `Not allowed to see ${listing(kinds.sort(), 12)} ${where}`);
  return [...lines, ...failed].sort();
}

export function silentApis({ failed }: ServedTypes): string[] {
  return failed.map(({ apiVersion }) => `The API ${apiVersion} does not answer, so its objects were not seen`);
}

import { factKey } from '../graph/facts.ts';
import type { Graph } from '../graph/graph.ts';
import { HELM_RELEASE } from '../graph/record-kinds.ts';
import type { Judgement } from '../judge/judgement.ts';
import { listAll } from '../kube/list.ts';
import { isFailure } from '../model/status.ts';
import { textAt } from '../model/untrusted.ts';
import { CONFIG_MAPS, SECRETS } from '../objects/core-types.ts';
import { compareRecords, revisionsToCompare } from '../releases/helm-change.ts';
import type { EvidenceRequest } from './evidence.ts';

/** Superseded records are many and large, so the one before is fetched only once its release is in trouble. */
export function helmEvidence({ ref, key, status, patience, root }: Judgement, graph: Graph): EvidenceRequest[] {
  if (ref.kind !== HELM_RELEASE.kind) return [];
  const isInTrouble = isFailure(status) || (status === 'Progressing' && (patience !== 'slow' || root?.change));
  const release = isInTrouble ? graph.resource(key) : undefined;
  const revisions = release?.group === HELM_RELEASE.group ? revisionsToCompare(release) : undefined;
  if (!release || !revisions) return [];
  const labelSelector = `owner=helm,name=${ref.name},version in (${revisions.join()})`;
  const storage = textAt(release.body, 'status', 'storage') === CONFIG_MAPS.kind ? CONFIG_MAPS : SECRETS;
  return [
    {
      key: factKey({ fact: 'change', subject: key, revision: 0, previous: 0, fields: [] }),
      subject: key,
      version: revisions.join(),
      alike: key,
      source: "Helm's earlier revision",
      fetch: async (client, signal) =>
        compareRecords(release, await listAll(client, storage, { namespace: ref.namespace, labelSelector, signal })),
    },
  ];
}

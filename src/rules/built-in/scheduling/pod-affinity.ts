/** Which other pods keep a pod off the nodes that it could use, or are lacking there. */

import type { ClusterNode } from '../../../graph/kinds/cluster.ts';
import type { AffinityTerm } from '../../../graph/kinds/pod-needs.ts';
import { POD, type Pod } from '../../../graph/kinds/pods.ts';
import { formatRequirement, requirementsOf, selects } from '../../../model/selector.ts';
import { numberAt } from '../../../model/untrusted.ts';
import { count, listing } from '../../../model/wording.ts';
import { editFix } from '../../fixes.ts';
import { type Context, EVERYWHERE } from '../../rule.ts';
import { hasEnded } from '../pod/containers.ts';
import type { Explanation } from './explanation.ts';

const HOSTNAME = 'kubernetes.io/hostname';

const describeTerm = ({ labelSelector }: AffinityTerm): string =>
  requirementsOf(labelSelector).map(formatRequirement).join(', ') || 'any labels';

const domainOf = ({ metadata }: ClusterNode, { topologyKey = '' }: AffinityTerm): string | undefined =>
  metadata.labels?.[topologyKey];

const ownerOf = ({ metadata }: Pod): string | undefined => metadata.ownerReferences?.[0]?.name;

function antiAffinityOf({ body }: Pod): AffinityTerm[] {
  return body.spec?.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
}

/** One pod that the term selects on each node. A namespace selector is taken to select every namespace. */
function partnersByNode(term: AffinityTerm, pod: Pod, context: Context): Map<string, Pod> {
  const named = term.namespaces?.length ? term.namespaces : [pod.namespace];
  const found = (term.namespaceSelector ? [EVERYWHERE] : named).map((namespace) =>
    context.memo(POD, `partners ${JSON.stringify(term.labelSelector)}`, namespace, () => {
      const selected = term.labelSelector ? context.select(POD, term.labelSelector, namespace) : [];
      const placed = selected.filter((one) => one.body.spec?.nodeName && !hasEnded(one));
      return new Map(placed.map((one) => [one.body.spec?.nodeName ?? '', one]));
    }),
  );
  return found.length === 1 && found[0] ? found[0] : new Map(found.flatMap((partners) => [...partners]));
}

export interface Placement {
  pod: Pod;
  nodes: readonly ClusterNode[];
  usable: readonly ClusterNode[];
}

/** One partner for each node or zone that the pod could use. Undefined unless the term closes them all. */
function blockers(term: AffinityTerm, { pod, nodes, usable }: Placement, context: Context): Pod[] | undefined {
  const partners = partnersByNode(term, pod, context);
  const byDomain = new Map<string | undefined, Pod>();
  for (const node of nodes) {
    const partner = partners.get(node.name);
    if (partner && domainOf(node, term) !== undefined) byDomain.set(domainOf(node, term), partner);
  }
  const domains = [...new Set(usable.map((node) => domainOf(node, term)))];
  const found = domains.flatMap((domain) => byDomain.get(domain) ?? []);
  return found.length > 0 && found.length === domains.length ? found : undefined;
}

function explainBlockers(term: AffinityTerm, partners: Pod[], pod: Pod, context: Context): Explanation {
  const unit = term.topologyKey === HOSTNAME ? 'node' : `${term.topologyKey?.split('/').at(-1)}`;
  const evidence = [`In the way: ${listing(partners.map(({ name, body }) => `${name} on ${body.spec?.nodeName}`))}`];
  const [controller, workload] = context.owners();
  const diagnosis = 'AntiAffinityConflict';
  if (ownerOf(pod) !== undefined && partners.every((partner) => ownerOf(partner) === ownerOf(pod))) {
    const replicas = Math.max(numberAt(controller?.body, 'spec', 'replicas') ?? 0, partners.length + 1);
    const remedy = `Add ${count(replicas - partners.length, unit)}, or run ${count(partners.length, 'replica')}, or make the anti-affinity preferred`;
    return {
      diagnosis,
      why: `its required anti-affinity allows one replica for each ${unit}, so it needs ${count(replicas, unit)} and can use ${partners.length}`,
      evidence,
      fix: editFix(remedy, pod, context),
      // The pods of a Job end, and so does one that is being deleted.
      isPermanent: controller?.kind !== 'Job' && partners.every(({ metadata }) => !metadata.deletionTimestamp),
    };
  }
  const isOwnRevision = (partner: Pod): boolean => context.owners(partner)[1] === workload;
  if (workload?.kind === 'Deployment' && partners.every(isOwnRevision)) {
    return {
      diagnosis: 'AntiAffinityBlocksRollout',
      why: `its required anti-affinity keeps it away from the pods that it should replace, and they are on every ${unit} that it could use`,
      evidence,
      fix: editFix('Let an old pod go first: set maxUnavailable to 1 and maxSurge to 0', pod, context),
    };
  }
  return {
    diagnosis,
    why: `its required anti-affinity keeps it away from pods with ${describeTerm(term)}, and they are on every ${unit} that it could use`,
    evidence,
    fix: editFix(`Add a ${unit}, or make the anti-affinity preferred`, pod, context),
  };
}

export function explainAntiAffinity(placement: Placement, context: Context): Explanation | undefined {
  for (const term of antiAffinityOf(placement.pod)) {
    const partners = blockers(term, placement, context);
    if (partners) return explainBlockers(term, partners, placement.pod, context);
  }
  return undefined;
}

/** Another pod's anti-affinity works both ways. Only those of the pod's own namespace are looked at. */
export function explainOthersAntiAffinity({ pod }: Placement, context: Context): Explanation | undefined {
  const repelling = context.memo(POD, 'repelling', pod.namespace, () =>
    context.all(POD).filter((one) => one.body.spec?.nodeName && !hasEnded(one) && antiAffinityOf(one).length > 0),
  );
  const other = context.memo(POD, `repelling ${JSON.stringify(pod.metadata.labels)}`, pod.namespace, () =>
    repelling.find((one) =>
      antiAffinityOf(one).some(({ labelSelector }) => labelSelector && selects(labelSelector, pod.metadata.labels)),
    ),
  );
  if (!other) return undefined;
  return {
    diagnosis: 'AntiAffinityConflict',
    why: `the required anti-affinity of pod ${other.name} keeps it away`,
    fix: editFix('Add a node, or make the anti-affinity preferred', other, context),
  };
}

export function explainAffinity({ pod }: Placement, context: Context): Explanation | undefined {
  const terms = pod.body.spec?.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const lonely = terms.find((term) => partnersByNode(term, pod, context).size === 0);
  if (!lonely || !context.isListed(POD)) return undefined;
  return {
    diagnosis: 'AffinityPartnerMissing',
    why: `its required pod affinity asks to be near a pod with ${describeTerm(lonely)}, and none is on a node`,
    fix: editFix('Start those pods, or correct the pod affinity', pod, context),
  };
}

/** Whether a pod spec can run on any of some nodes, whatever else runs there. */

import type { ClusterNode, Taint } from '../graph/kinds/cluster.ts';
import type { PodSpec } from '../graph/kinds/pods.ts';
import { maxBy } from '../model/order.ts';
import { parseQuantity } from '../model/quantity.ts';
import { type LabelRequirement, meets, requirementsOf } from '../model/selector.ts';
import { type Amounts, podResources } from './requests.ts';

export type NodeObstacle =
  | { kind: 'no-nodes' }
  /** No node meets these requirements together. `nodes` are those that were compared. */
  | { kind: 'nodeSelector' | 'nodeAffinity'; requirements: LabelRequirement[]; nodes: ClusterNode[] }
  | { kind: 'too-large'; resource: string; requested: number; largest: number; isNarrowed: boolean }
  | ClosedNodes;

/** Nodes that would fit the pod, and why they do not take it. */
export type ClosedNodes = { nodes: ClusterNode[] } & (
  | { kind: 'down' | 'cordoned' }
  | { kind: 'tainted'; taint: Taint }
);

export interface NodeFit {
  /** The nodes that would take the pod if nothing else ran there. */
  usable: ClusterNode[];
  /** Present when there is none. */
  obstacle?: NodeObstacle;
  /** The other nodes that have the right labels and size, the largest group first. */
  closed: ClosedNodes[];
}

const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };
/** The node controller sets these from a node's conditions. */
const CONDITION_TAINT =
  /^node\.kubernetes\.io\/(not-ready|unreachable|network-unavailable|(memory|disk|pid)-pressure)$/;
const CONTROL_PLANE = /^node-role\.kubernetes\.io\/(control-plane|controlplane|master)$/;
/** A requirement on one of these picks a node on purpose. */
const NAMES_NODE = /^(node-role\.kubernetes\.io\/|kubernetes\.io\/(role|hostname)$|metadata\.name$)/;

/** See `ToleratesTaint` in https://github.com/kubernetes/api/blob/10b39a39bc/core/v1/toleration.go */
function tolerates({ tolerations = [] }: PodSpec, taint: Taint): boolean {
  return tolerations.some(({ key, operator, value = '', effect }) => {
    if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
    if (operator === 'Gt') return Number(taint.value) > Number(value);
    if (operator === 'Lt') return Number(taint.value) < Number(value);
    return operator === 'Exists' || value === (taint.value ?? '');
  });
}

/** `dedicated=gpu:NoSchedule`, as kubectl writes it. */
export function formatTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}

function whyClosed(spec: PodSpec, node: ClusterNode): ClosedNodes | undefined {
  const { taints = [], unschedulable } = node.body.spec ?? {};
  if (taints.length === 0 && !unschedulable) return undefined;
  const untolerated = [...taints, ...(unschedulable ? [CORDON] : [])].filter(
    (taint) => taint.effect !== 'PreferNoSchedule' && !tolerates(spec, taint),
  );
  if (untolerated.length === 0) return undefined;
  const taint = untolerated.find(({ key = '' }) => key !== CORDON.key && !CONDITION_TAINT.test(key));
  if (taint) return { kind: 'tainted', taint, nodes: [node] };
  return { kind: untolerated.every(({ key }) => key === CORDON.key) ? 'cordoned' : 'down', nodes: [node] };
}

/** Among groups of one size, what passes by itself is more likely to be the news than a taint. */
const CLOSED_ORDER = ['down', 'cordoned', 'tainted'];

function groupClosed(spec: PodSpec, nodes: readonly ClusterNode[]): ClosedNodes[] {
  const groups = new Map<string, ClosedNodes>();
  for (const node of nodes) {
    const closed = whyClosed(spec, node);
    if (!closed) continue;
    const key = closed.kind === 'tainted' ? formatTaint(closed.taint) : closed.kind;
    if (groups.has(key)) groups.get(key)?.nodes.push(node);
    else groups.set(key, closed);
  }
  return [...groups.values()].sort(
    (a, b) => b.nodes.length - a.nodes.length || CLOSED_ORDER.indexOf(a.kind) - CLOSED_ORDER.indexOf(b.kind),
  );
}

function isControlPlane({ metadata: { labels = {} }, body }: ClusterNode): boolean {
  const keys = [...Object.keys(labels), ...(body.spec?.taints ?? []).map(({ key = '' }) => key)];
  return labels['kubernetes.io/role'] === 'master' || keys.some((key) => CONTROL_PLANE.test(key));
}

function nodeMeets({ name, metadata }: ClusterNode, requirement: LabelRequirement): boolean {
  return meets(requirement, requirement.key === 'metadata.name' ? { 'metadata.name': name } : (metadata.labels ?? {}));
}

/** Alternatives, each of which is requirements that must all be met. */
function affinityTerms({ affinity }: PodSpec): LabelRequirement[][] {
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  return terms
    .map(({ matchExpressions = [], matchFields = [] }) => [...matchExpressions, ...matchFields])
    .filter((term) => term.length > 0);
}

const meetsAll = (node: ClusterNode, term: LabelRequirement[]): boolean => term.every((one) => nodeMeets(node, one));

/** The one requirement that no node meets, or else all of them, which no node meets together. */
function unmet(term: LabelRequirement[], nodes: readonly ClusterNode[]): LabelRequirement[] {
  const alone = term.find((requirement) => !nodes.some((node) => nodeMeets(node, requirement)));
  return alone ? [alone] : term;
}

function selectNodes(spec: PodSpec, nodes: ClusterNode[]): ClusterNode[] | NodeObstacle {
  const selector = requirementsOf({ matchLabels: spec.nodeSelector });
  const selected = nodes.filter((node) => meetsAll(node, selector));
  if (selected.length === 0) return { kind: 'nodeSelector', requirements: unmet(selector, nodes), nodes };
  const terms = affinityTerms(spec);
  const [first] = terms;
  const matching = selected.filter((node) => terms.some((term) => meetsAll(node, term)));
  if (!first) return selected;
  return matching.length > 0
    ? matching
    : { kind: 'nodeAffinity', requirements: unmet(first, selected), nodes: selected };
}

/** Every pod that cannot be scheduled is compared with every node. */
const sizes = new WeakMap<ClusterNode, Map<string, number | undefined>>();

function allocatable(node: ClusterNode, resource: string): number {
  let size = sizes.get(node);
  if (!size) {
    const amounts = Object.entries(node.body.status?.allocatable ?? {});
    size = new Map(amounts.map(([name, amount]) => [name, parseQuantity(amount)]));
    sizes.set(node, size);
  }
  return size.get(resource) ?? 0;
}

/** Narrows by one resource after another, as each may fit a different node. */
function largeEnough(requests: Amounts, nodes: ClusterNode[], total: number): ClusterNode[] | NodeObstacle {
  let remaining = nodes;
  for (const [resource, requested] of requests) {
    const fitting = remaining.filter((node) => allocatable(node, resource) >= requested);
    const largest = fitting.length === 0 && maxBy(remaining, (node) => allocatable(node, resource));
    if (largest) {
      const isNarrowed = remaining.length < total;
      return { kind: 'too-large', resource, requested, largest: allocatable(largest, resource), isNarrowed };
    }
    remaining = fitting;
  }
  return remaining;
}

/** Nearly every cluster has a control plane that takes no pods. It is no answer, unless the pod asks for it. */
function withoutControlPlane(spec: PodSpec, nodes: readonly ClusterNode[]): ClusterNode[] {
  const asked = [...requirementsOf({ matchLabels: spec.nodeSelector }), ...affinityTerms(spec).flat()].filter(
    ({ key = '', operator }) => NAMES_NODE.test(key) && (operator === 'In' || operator === 'Exists'),
  );
  const workers = nodes.filter(
    (node) => !whyClosed(spec, node) || !isControlPlane(node) || asked.some((one) => nodeMeets(node, one)),
  );
  return workers.length > 0 ? workers : [...nodes];
}

/** Follows the nodes that the pod could use: those with its labels, of these the large enough, of these the open. */
export function fitOnNodes(spec: PodSpec, allNodes: readonly ClusterNode[]): NodeFit {
  if (allNodes.length === 0) return { usable: [], closed: [], obstacle: { kind: 'no-nodes' } };
  const nodes = withoutControlPlane(spec, allNodes);
  const selected = selectNodes(spec, nodes);
  const fitting = Array.isArray(selected)
    ? largeEnough(podResources(spec, 'requests'), selected, nodes.length)
    : selected;
  if (!Array.isArray(fitting)) return { usable: [], closed: [], obstacle: fitting };
  const usable = fitting.filter((node) => !whyClosed(spec, node));
  const closed = groupClosed(spec, fitting);
  return usable.length > 0 ? { usable, closed } : { usable, obstacle: closed[0], closed: closed.slice(1) };
}

/** The same for pods that `fitOnNodes` cannot tell apart. */
export function fitKey(spec: PodSpec): string {
  const requests = [...podResources(spec, 'requests')];
  return `fit ${JSON.stringify([spec.nodeSelector, spec.affinity?.nodeAffinity, spec.tolerations, requests])}`;
}

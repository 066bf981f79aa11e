// https://github.com/argoproj/argo-cd/blob/37ee0097cf/controller/appcontroller.go (getResourceTree)
import { byKey } from '../model/order.ts';
import { groupOf, type Ref, refKey } from '../model/ref.ts';
import { listAt, textAt } from '../model/untrusted.ts';
import { refOfEntry } from '../rules/operators/argo-cd/resources.ts';

/** An object that Argo CD has seen in the destination cluster. */
export interface TreeNode {
  key: string;
  ref: Ref;
  group: string;
  version: string;
  uid: string;
  /** Argo CD passes over most changes of status, so this can be behind the object's own. */
  resourceVersion: string | undefined;
  createdAt: string | undefined;
  parentUid: string | undefined;
  /** Argo CD's word, where it has one. */
  health: string | undefined;
  /** Argo CD does not call it Healthy, or it is a pod that has restarted. */
  isSuspect: boolean;
}

function nodeOf(entry: unknown): TreeNode[] {
  const [ref] = refOfEntry(entry);
  const uid = textAt(entry, 'uid');
  // A resource that has not been created has a node too, with no uid.
  if (!ref || !uid) return [];
  const hasRestarted = listAt(entry, 'info').some((item) => textAt(item, 'name') === 'Restart Count');
  const health = textAt(entry, 'health', 'status');
  const node = {
    key: refKey(ref),
    ref,
    group: groupOf(ref.apiVersion),
    version: textAt(entry, 'version') ?? 'v1',
    uid,
    resourceVersion: textAt(entry, 'resourceVersion'),
    createdAt: textAt(entry, 'createdAt'),
    parentUid: textAt(listAt(entry, 'parentRefs')[0], 'uid'),
    health,
    isSuspect: hasRestarted || (health ?? 'Healthy') !== 'Healthy',
  };
  return [node];
}

/** The Application's own nodes, and those of its orphans that are asked for by key. */
export function nodesOf(tree: unknown, asked: ReadonlySet<string>): TreeNode[] {
  const orphans = listAt(tree, 'orphanedNodes').flatMap(nodeOf);
  const nodes = [...listAt(tree, 'nodes').flatMap(nodeOf), ...orphans.filter(({ key }) => asked.has(key))];
  return [...new Map(nodes.map((node) => [node.key, node])).values()];
}

/** Replicas mostly say the same, so a few of each workload go before the rest of any. */
const FEW = 3;
const HISTORY = new Set(['ReplicaSet', 'ControllerRevision', 'ReplicationController']);

/**
 * The nodes worth a request, the most telling first: what is asked for, what is unhealthy with all above it, and then
 * the rest from the top down. `asked` and `unhealthy` hold keys.
 */
export function inReadingOrder(
  nodes: readonly TreeNode[],
  asked: ReadonlySet<string>,
  unhealthy: ReadonlySet<string>,
): TreeNode[] {
  const byUid = new Map(nodes.map((node) => [node.uid, node]));
  const parentOf = (node: TreeNode): TreeNode | undefined => byUid.get(node.parentUid ?? '');
  const withAncestors = (some: readonly TreeNode[]): Set<TreeNode | undefined> => {
    const found = new Set<TreeNode | undefined>(some);
    for (const node of found) if (node) found.add(parentOf(node));
    found.delete(undefined);
    return found;
  };
  const troubled = withAncestors(nodes.filter(({ key, isSuspect }) => isSuspect || unhealthy.has(key)));
  const wanted = withAncestors(nodes.filter(({ key }) => asked.has(key)));
  const parents = new Set(nodes.map(parentOf));
  const isIdleHistory = (node: TreeNode): boolean =>
    HISTORY.has(node.ref.kind) && parentOf(node) !== undefined && !parents.has(node) && !troubled.has(parentOf(node));

  const isUnhealthy = ({ key, health = 'Healthy' }: TreeNode): boolean => health !== 'Healthy' || unhealthy.has(key);
  // Among siblings: the unhealthy, then the rest of the troubled, then those with children, then the newest.
  const siblingOrder = (one: TreeNode, other: TreeNode): number =>
    Number(isUnhealthy(other)) - Number(isUnhealthy(one)) ||
    Number(troubled.has(other)) - Number(troubled.has(one)) ||
    Number(parents.has(other)) - Number(parents.has(one)) ||
    Date.parse(other.createdAt ?? '') - Date.parse(one.createdAt ?? '') ||
    byKey(one, other);
  const counts = new Map<string, number>();
  const ranked = nodes
    .filter((node) => wanted.has(node) || !isIdleHistory(node))
    .sort(siblingOrder)
    .map((node) => {
      const line = [...withAncestors([node])];
      const siblings = `${parentOf(node)?.uid ?? node.uid}/${node.ref.kind}/${troubled.has(node)}`;
      const place = counts.get(siblings) ?? 0;
      counts.set(siblings, place + 1);
      const isAsked = wanted.has(node) || line.some((above) => asked.has(above?.key ?? ''));
      const isBesideTrouble = troubled.has(node) || troubled.has(parentOf(node));
      if (place >= FEW && !wanted.has(node)) return { node, tier: troubled.has(node) ? 4 : 5, order: place };
      if (isAsked) return { node, tier: 0, order: line.length };
      // Each troubled workload is read down to its pods, so that the limit never leaves all of them without a cause.
      if (isBesideTrouble) return { node, tier: troubled.has(node) ? 1 : 2, order: 0, top: line.at(-1) };
      return { node, tier: 3, order: line.length };
    });
  return ranked
    .sort(
      (one, other) =>
        one.tier - other.tier || one.order - other.order || (one.top && other.top ? byKey(one.top, other.top) : 0),
    )
    .map(({ node }) => node);
}

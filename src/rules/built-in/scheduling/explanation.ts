import type { ClusterNode } from '../../../graph/kinds/cluster.ts';
import { listing } from '../../../model/wording.ts';
import type { Finding } from '../../finding.ts';

/** Why a pod has no node. */
export interface Explanation extends Pick<Finding, 'diagnosis' | 'evidence' | 'fix' | 'links'> {
  /** Continues "No node fits it: …". */
  why: string;
  /** No pod that ends and no node that recovers will change it. */
  isPermanent?: boolean;
}

/** `Node/a, Node/b and 4 more`. */
export function listNodes(nodes: readonly ClusterNode[]): string {
  return listing(nodes.map(({ name }) => `Node/${name}`));
}

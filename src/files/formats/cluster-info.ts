/** `kubectl cluster-info dump`, as a folder or as one stream. See pkg/cmd/clusterinfo in kubernetes/kubectl. */

import type { ReadList } from '../object-sink.ts';
import type { BundleFormat, FileRole, LogSource } from './format.ts';

const LIST =
  /\/(?:nodes|(?<namespace>[^/]+)\/(?:events|replication-controllers|services|daemonsets|deployments|replicasets|pods))\.(?:json|yaml)$/;
const LOG_HEADING = /^==== START logs for container (\S+) of pod ([^\s/]+)\/(\S+) ====/;
const ORDER = ['Event', 'ReplicationController', 'Service', 'DaemonSet', 'Deployment', 'ReplicaSet', 'Pod'];

export const CLUSTER_INFO: BundleFormat = {
  name: 'cluster-info dump',
  marker: /\/[^/]+\/replication-controllers\.(?:json|yaml)$/,
  roleOf(path): FileRole | undefined {
    // Each log in it has a heading, as in the stream.
    if (path.endsWith('/logs.txt')) return { holds: 'objects' };
    const list = LIST.exec(path);
    return list ? { holds: 'objects', listOf: { namespace: list.groups?.namespace } } : undefined;
  },
};

export function parseLogHeading(line: string): LogSource | undefined {
  const [, container, namespace, pod] = LOG_HEADING.exec(line) ?? [];
  return container && namespace && pod ? { namespace, pod, container, isPrevious: false } : undefined;
}

/**
 * The stream has the nodes, and then the same seven lists for each namespace. An empty list does not name its
 * namespace, so the others of the seven do. Undefined if these lists are not such a stream.
 */
export function scopesInStream([nodes, ...lists]: readonly ReadList[]): [ReadList, string | undefined][] | undefined {
  const isInOrder = lists.every(({ type }, index) => type?.kind === ORDER[index % ORDER.length]);
  if (nodes?.type?.kind !== 'Node' || lists.length < ORDER.length || !isInOrder) return undefined;
  const scopes: [ReadList, string | undefined][] = [[nodes, undefined]];
  for (let first = 0; first < lists.length; first += ORDER.length) {
    const group = lists.slice(first, first + ORDER.length);
    const [namespace, ...others] = new Set(group.flatMap(({ namespaces }) => [...namespaces]));
    if (namespace !== undefined && others.length === 0) for (const list of group) scopes.push([list, namespace]);
  }
  return scopes;
}

/** The NetworkPolicies around a pod, and whether they are the whole story. */

import { kindOf } from '../../graph/kind.ts';
import { NAMESPACE } from '../../graph/kinds/cluster.ts';
import { NETWORK_POLICY } from '../../graph/kinds/network.ts';
import type { Pod } from '../../graph/kinds/pods.ts';
import { SetIndex } from '../../graph/set-index.ts';
import { byKey, maxBy } from '../../model/order.ts';
import type { Service } from '../built-in/network/backends.ts';
import { declaredPorts } from '../built-in/pod/containers.ts';
import { type Context, EVERYWHERE } from '../rule.ts';
import { allows, type Endpoint, isolating, type NetworkPolicy, type Port } from './evaluate.ts';

/** These can allow what NetworkPolicies deny. */
const PLUGIN_POLICIES = Object.entries({
  'cilium.io/v2': ['CiliumNetworkPolicy', 'CiliumClusterwideNetworkPolicy'],
  'crd.projectcalico.org/v1': ['NetworkPolicy', 'GlobalNetworkPolicy'],
  'projectcalico.org/v3': ['NetworkPolicy', 'GlobalNetworkPolicy'],
  'crd.antrea.io/v1beta1': ['NetworkPolicy', 'ClusterNetworkPolicy'],
  'policy.networking.k8s.io/v1alpha1': ['AdminNetworkPolicy', 'ClusterNetworkPolicy'],
  'networking.gke.io/v1alpha1': ['FQDNNetworkPolicy'],
  'networking.k8s.aws/v1alpha1': ['ApplicationNetworkPolicy', 'ClusterNetworkPolicy'],
}).flatMap(([apiVersion, kinds]) => kinds.map((kind) => kindOf(apiVersion, kind)));

const CLUSTER_WIDE = /^(?:Admin|Global)|Cluster/;

/** Ask only when about to make a claim: on a cluster with such a plugin it costs requests. */
export function pluginMayAllow(namespace: string | undefined, context: Context): boolean {
  const view = context.ifAllowed();
  // Files prove no absence, of NetworkPolicies either. There, what they hold is all there is to go by.
  const needsProof = view.isListed(NETWORK_POLICY, namespace);
  const present = PLUGIN_POLICIES.filter((kind) => {
    const where = CLUSTER_WIDE.test(kind.kind) ? EVERYWHERE : namespace;
    return view.all(kind, where).length > 0 || (needsProof && !view.isListed(kind, where));
  });
  return present.length > 0;
}

/** The policies that may select a pod. They are found by label, as a namespace may have one for each workload. */
export function policiesNear({ namespace, labels = {} }: Endpoint, context: Context): NetworkPolicy[] {
  const byLabel = context.memo(NETWORK_POLICY, 'by label', namespace, () => {
    const index = new SetIndex<NetworkPolicy>();
    for (const policy of context.all(NETWORK_POLICY, namespace)) {
      const pairs = Object.entries(policy.body.spec?.podSelector?.matchLabels ?? {}).map((pair) => pair.join('='));
      index.add(maxBy(pairs, (pair) => -index.get(pair).size) ?? '', policy);
    }
    return index;
  });
  if (byLabel.isEmpty) return [];
  const pairs = Object.entries(labels).map((pair) => pair.join('='));
  return ['', ...pairs].flatMap((pair) => [...byLabel.get(pair)]).sort(byKey);
}

export function namespaceEndpoint(namespace: string | undefined, context: Context): Endpoint {
  const found = context.get(NAMESPACE, namespace ?? '');
  return { namespace, namespaceLabels: found && (found.metadata.labels ?? {}) };
}

export function endpointOf(pod: Pod): Endpoint {
  return { namespace: pod.namespace, labels: pod.metadata.labels ?? {}, ports: declaredPorts(pod) };
}

/** The ports of a pod that a Service sends to: for one of its ports, or for all. */
export function targetPortsOf(service: Service, pod: Pod, only?: number): Port[] {
  const ports = (service.body.spec?.ports ?? []).filter(({ port }) => only === undefined || port === only);
  return ports.flatMap(({ port, targetPort = String(port), protocol = 'TCP' }) => {
    const named = declaredPorts(pod).find(({ name }) => name === targetPort);
    const number = named?.number ?? Number(targetPort);
    return number ? { number, protocol } : [];
  });
}

/** A policy sees the port of the DNS pod, which on OpenShift is not 53. */
const DNS_SERVERS = [
  { namespace: 'kube-system', number: 53 },
  { namespace: 'openshift-dns', number: 5353 },
];

/** The policies that leave a pod no way to the cluster's DNS. None, if it may have one. */
export function policiesWithoutDns(policies: readonly NetworkPolicy[], pod: Endpoint): NetworkPolicy[] {
  if (policies.length === 0) return [];
  const mayResolve = DNS_SERVERS.some(({ namespace, number }) => {
    const port = { number, protocol: 'UDP' };
    return allows(policies, { pod, direction: 'Egress', other: { namespace }, port }) !== 'no';
  });
  return mayResolve ? [] : isolating(policies, pod, 'Egress');
}

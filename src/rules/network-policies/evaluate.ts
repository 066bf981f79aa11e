/** What NetworkPolicies allow: https://kubernetes.io/docs/concepts/services-networking/network-policies/ */

import type { BodyOf } from '../../graph/kind.ts';
import type { NETWORK_POLICY } from '../../graph/kinds/network.ts';
import type { Resource } from '../../model/resource.ts';
import { type LabelSelector, type Labels, selects } from '../../model/selector.ts';

export type NetworkPolicy = Resource<BodyOf<typeof NETWORK_POLICY>>;
export type Direction = 'Ingress' | 'Egress';

type Spec = NonNullable<NetworkPolicy['body']['spec']>;
type EgressRule = NonNullable<Spec['egress']>[number];
type Peer = NonNullable<EgressRule['to']>[number];
type PolicyPort = NonNullable<EgressRule['ports']>[number];

/** One end of a connection. What is undefined is not known. */
export interface Endpoint {
  namespace: string | undefined;
  namespaceLabels?: Labels;
  labels?: Labels;
  ports?: readonly { name?: string; number: number; protocol: string }[];
}

export interface Port {
  number: number;
  protocol: string;
}

/** `maybe` rests on what cannot be seen, or on what the spec leaves to the network plugin. */
export type Answer = 'yes' | 'maybe' | 'no';

const answer = (holds: boolean): Answer => (holds ? 'yes' : 'no');

function anyOf(answers: readonly Answer[]): Answer {
  if (answers.includes('yes')) return 'yes';
  return answers.includes('maybe') ? 'maybe' : 'no';
}

function both(one: Answer, other: Answer): Answer {
  if (one === 'no' || other === 'no') return 'no';
  return one === 'yes' ? other : one;
}

function typesOf({ policyTypes = [], egress = [] }: Spec): string[] {
  if (policyTypes.length > 0) return policyTypes;
  return egress.length > 0 ? ['Ingress', 'Egress'] : ['Ingress'];
}

export function appliesTo({ body: { spec } }: NetworkPolicy, direction: Direction): boolean {
  return spec !== undefined && typesOf(spec).includes(direction);
}

/** The policies that isolate a pod. With none, everything is allowed. */
export function isolating(policies: readonly NetworkPolicy[], pod: Endpoint, direction: Direction): NetworkPolicy[] {
  return policies.filter(
    (policy) =>
      policy.namespace === pod.namespace &&
      appliesTo(policy, direction) &&
      selects(policy.body.spec?.podSelector ?? {}, pod.labels),
  );
}

/** A rule with no peers is for all peers, and one with no ports for all ports. */
export function rulesOf(
  { body: { spec } }: NetworkPolicy,
  direction: Direction,
): { peers: Peer[]; ports: PolicyPort[] }[] {
  if (direction === 'Egress') return (spec?.egress ?? []).map(({ to = [], ports = [] }) => ({ peers: to, ports }));
  return (spec?.ingress ?? []).map(({ from = [], ports = [] }) => ({ peers: from, ports }));
}

const keysOf = ({ matchLabels = {}, matchExpressions = [] }: LabelSelector): (string | undefined)[] => [
  ...Object.keys(matchLabels),
  ...matchExpressions.map(({ key }) => key),
];

/** The API server gives every namespace this label. */
const NAME_LABEL = 'kubernetes.io/metadata.name';

function selectsNamespace(selector: LabelSelector, { namespace = '', namespaceLabels }: Endpoint): Answer {
  if (!namespaceLabels && keysOf(selector).some((key) => key !== NAME_LABEL)) return 'maybe';
  return answer(selects(selector, { ...namespaceLabels, [NAME_LABEL]: namespace }));
}

function matchesPeer(
  { ipBlock, namespaceSelector, podSelector = {} }: Peer,
  policy: NetworkPolicy,
  end: Endpoint,
): Answer {
  // Some plugins match pods by their addresses, and others never do.
  if (ipBlock) return 'maybe';
  const isThere = namespaceSelector
    ? selectsNamespace(namespaceSelector, end)
    : answer(end.namespace === policy.namespace);
  const isUnsure = !end.labels && keysOf(podSelector).length > 0;
  return both(isThere, isUnsure ? 'maybe' : answer(selects(podSelector, end.labels)));
}

/** A named port is looked up on the pod that is connected to. */
function matchesPort(
  { protocol = 'TCP', port, endPort }: PolicyPort,
  wanted: Port,
  server: Endpoint | undefined,
): Answer {
  if (protocol !== wanted.protocol) return 'no';
  if (port === undefined) return 'yes';
  if (/^\d+$/.test(port)) return answer(wanted.number >= Number(port) && wanted.number <= (endPort ?? Number(port)));
  if (!server?.ports) return 'maybe';
  return answer(
    server.ports.some((own) => own.name === port && own.protocol === protocol && own.number === wanted.number),
  );
}

/** `anyone` asks whether there is some peer that is allowed. `outside` is an address that is no pod's. */
export type Other = Endpoint | 'anyone' | 'outside';

function matchesOther(peers: readonly Peer[], policy: NetworkPolicy, other: Other): Answer {
  if (peers.length === 0 || other === 'anyone') return 'yes';
  if (other === 'outside') return peers.some(({ ipBlock }) => ipBlock) ? 'maybe' : 'no';
  return anyOf(peers.map((peer) => matchesPeer(peer, policy, other)));
}

/** Whether a pod's own policies let one connection in or out. Policies add up. With no `port`, it asks about any. */
export function allows(
  policies: readonly NetworkPolicy[],
  { pod, direction, other, port }: { pod: Endpoint; direction: Direction; other: Other; port?: Port },
): Answer {
  const own = isolating(policies, pod, direction);
  if (own.length === 0) return 'yes';
  const remote = typeof other === 'string' ? undefined : other;
  const server = direction === 'Ingress' ? pod : remote;
  const answers = own.flatMap((policy) =>
    rulesOf(policy, direction).map(({ peers, ports }) => {
      const isOpen = !port || ports.length === 0 ? 'yes' : anyOf(ports.map((one) => matchesPort(one, port, server)));
      return both(isOpen, matchesOther(peers, policy, other));
    }),
  );
  return anyOf(answers);
}

/** NetworkPolicies that let nothing reach a Service, or that forget DNS. */

import { NETWORK_POLICY } from '../../graph/kinds/network.ts';
import { POD, type Pod } from '../../graph/kinds/pods.ts';
import { labelOf } from '../../model/ref.ts';
import { listing } from '../../model/wording.ts';
import type { Service } from '../built-in/network/backends.ts';
import { isLive } from '../built-in/pod/containers.ts';
import type { Advisory } from '../finding.ts';
import { editFix } from '../fixes.ts';
import { blameMissingDns, findMisspelledPolicy, policyToExtend } from '../network-policies/blame.ts';
import { allows, isolating, type NetworkPolicy, rulesOf } from '../network-policies/evaluate.ts';
import {
  endpointOf,
  pluginMayAllow,
  policiesNear,
  policiesWithoutDns,
  targetPortsOf,
} from '../network-policies/policies.ts';
import type { Context } from '../rule.ts';
import { podLabelsOf, type Workload } from './workload.ts';

export function findUnreachableService(service: Service, context: Context): Advisory[] {
  const { selector: matchLabels = {}, clusterIP, type } = service.body.spec ?? {};
  // A headless Service is mostly there for its names, and passes on every port.
  if (Object.keys(matchLabels).length === 0 || clusterIP === 'None' || type === 'ExternalName') return [];
  const hasPolicies = context.memo(
    NETWORK_POLICY,
    'any',
    service.namespace,
    () => context.all(NETWORK_POLICY).length > 0,
  );
  const policiesOf = (pod: Pod): NetworkPolicy[] => policiesNear(endpointOf(pod), context);
  const pods = hasPolicies ? context.select(POD, { matchLabels }).filter(isLive) : [];
  const isClosed = (pod: Pod): boolean =>
    !pod.body.spec?.hostNetwork &&
    targetPortsOf(service, pod).every(
      (port) => allows(policiesOf(pod), { pod: endpointOf(pod), direction: 'Ingress', other: 'anyone', port }) === 'no',
    );
  const first = pods.every(isClosed) ? pods.find((pod) => targetPortsOf(service, pod).length > 0) : undefined;
  const policy = first && policyToExtend(isolating(policiesOf(first), endpointOf(first), 'Ingress'), 'Ingress');
  if (!first || !policy || pluginMayAllow(service.namespace, context)) return [];

  const targets = targetPortsOf(service, first).map(({ number }) => number);
  const ports = `port ${listing([...new Set(targets)].map(String))}`;
  const misspelled = findMisspelledPolicy(endpointOf(first), 'Ingress', context);
  const allowed = rulesOf(policy, 'Ingress').flatMap((rule) => rule.ports);
  const others = allowed.map(({ port = 'any port', protocol = 'TCP' }) => `${port} (${protocol})`);
  return [
    {
      reason: 'TrafficBlocked',
      message: `${labelOf(policy)} admits no traffic to its pods on ${ports}, so calls to it will fail${misspelled ? `; ${misspelled.remark}` : ''}`,
      evidence:
        others.length > 0 ? [`It admits only ${listing(others)}; a policy sees the pod's port, not the Service's`] : [],
      fix: misspelled?.fix ?? editFix(`Add an ingress rule for ${ports}`, policy, context),
    },
  ];
}

/** A pod that may call nothing needs no DNS, and nor does one that may only call addresses. */
export function findForgottenDns(workload: Workload, context: Context): Advisory[] {
  const setup = workload.body.derived?.nextPod;
  if (!setup || setup.bypassesClusterDns) return [];
  const pod = { namespace: workload.namespace, labels: podLabelsOf(workload) };
  const blocking = policiesWithoutDns(policiesNear(pod, setup.callsByName ? context : context.atHand()), pod);
  const peers = blocking.flatMap((policy) => rulesOf(policy, 'Egress')).flatMap((rule) => rule.peers);
  const policy = policyToExtend(blocking, 'Egress');
  const needsNames = setup.callsByName || peers.some(({ ipBlock }) => !ipBlock);
  if (!policy || !needsNames || pluginMayAllow(workload.namespace, context)) return [];
  const blame = blameMissingDns(policy, context);
  return [{ reason: 'DnsBlocked', message: `${labelOf(policy)} allows it no DNS`, ...blame }];
}

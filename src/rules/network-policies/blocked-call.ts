/** Where a failing pod's log and the NetworkPolicies agree, the policy is the cause. */

import type { Pod } from '../../graph/kinds/pods.ts';
import { labelOf } from '../../model/ref.ts';
import type { Service } from '../built-in/network/backends.ts';
import type { Explanation } from '../explanation.ts';
import { editFix } from '../fixes.ts';
import type { Context } from '../rule.ts';
import { blameMissingDns, findMisspelledPolicy, policyToExtend } from './blame.ts';
import { allows, type Direction, type Endpoint, isolating, type NetworkPolicy, type Port } from './evaluate.ts';
import {
  endpointOf,
  namespaceEndpoint,
  pluginMayAllow,
  policiesNear,
  policiesWithoutDns,
  targetPortsOf,
} from './policies.ts';

/** What a policy does to a pod on the host's network is up to the plugin. */
function policiesOf(pod: Pod, context: Context): NetworkPolicy[] {
  return pod.body.spec?.hostNetwork ? [] : policiesNear(endpointOf(pod), context.ifAllowed());
}

export function explainBlockedDns(pod: Pod, name: string, context: Context): Explanation | undefined {
  if (/^(?:Default|None)$/.test(pod.body.spec?.dnsPolicy ?? '')) return undefined;
  const policy = policyToExtend(policiesWithoutDns(policiesOf(pod, context), endpointOf(pod)), 'Egress');
  if (!policy || pluginMayAllow(pod.namespace, context)) return undefined;
  return { ...blameMissingDns(policy, context), why: `it cannot resolve ${name}, as ${labelOf(policy)} allows no DNS` };
}

interface Denial {
  /** The pod whose policies deny it. */
  pod: Pod;
  direction: Direction;
  /** `to Service db on port 5432`. */
  traffic: string;
  callee: string;
}

function explainDenial({ pod, direction, traffic, callee }: Denial, context: Context): Explanation | undefined {
  const policies = policiesOf(pod, context);
  const policy = policyToExtend(isolating(policies, endpointOf(pod), direction), direction);
  if (!policy || pluginMayAllow(pod.namespace, context)) return undefined;
  const misspelled = findMisspelledPolicy(endpointOf(pod), direction, context.ifAllowed());
  const word = direction.toLowerCase();
  return {
    diagnosis: 'PolicyBlocksCall',
    why: `it cannot reach ${callee}, as ${labelOf(policy)} does not allow that`,
    evidence: misspelled && [misspelled.remark],
    blames: {
      ref: policy,
      reason: 'TrafficBlocked',
      message: `Allows no ${word} ${traffic}, and no other policy does`,
    },
    fix: misspelled?.fix ?? editFix(`Add an ${word} rule that allows this traffic`, policy, context),
  };
}

function describeCaller({ metadata: { labels = {} }, namespace }: Pod, within: string | undefined): string {
  const label = ['app.kubernetes.io/name', 'app'].find((key) => labels[key] !== undefined);
  const where = namespace === within ? '' : ` in namespace ${namespace}`;
  return `${label ? `pods with ${label}=${labels[label]}` : 'its caller'}${where}`;
}

/** Every pod behind the Service must be out of reach, on every port that the call may be for. */
export function explainBlockedCall(
  caller: Pod,
  { service, pods, port }: { service: Service; pods: readonly Pod[]; port: number | undefined },
  context: Context,
): Explanation | undefined {
  const [first] = pods;
  if (!first || [caller, ...pods].some(({ body }) => body.spec?.hostNetwork)) return undefined;
  if ([caller, first].every((pod) => policiesOf(pod, context).length === 0)) return undefined;
  const whole = (pod: Pod): Endpoint => ({
    ...namespaceEndpoint(pod.namespace, context.ifAllowed()),
    ...endpointOf(pod),
  });
  // A headless Service forwards nothing, so the port that was called is the pod's own.
  const isDirect = service.body.spec?.clusterIP === 'None' && port !== undefined;
  const portsOf = (pod: Pod): Port[] =>
    isDirect ? [{ number: port, protocol: 'TCP' }] : targetPortsOf(service, pod, port);
  const isDenied = (direction: Direction): boolean =>
    pods.every((server) => {
      const [pod, other] = direction === 'Egress' ? [whole(caller), whole(server)] : [whole(server), whole(caller)];
      const policies = policiesNear(pod, context.ifAllowed());
      return portsOf(server).every((one) => allows(policies, { pod, direction, other, port: one }) === 'no');
    });
  const [target] = portsOf(first);
  if (!target) return undefined;
  const callee = `Service ${service.name}`;
  const to = `to the pods of ${callee} on port ${target.number}`;
  if (isDenied('Egress')) return explainDenial({ pod: caller, direction: 'Egress', traffic: to, callee }, context);
  const traffic = `from ${describeCaller(caller, service.namespace)} ${to}`;
  return isDenied('Ingress')
    ? explainDenial({ pod: first, direction: 'Ingress', traffic, callee }, context)
    : undefined;
}

/** For a host that is no Service. An IP address may be a pod's, so then no peer at all may be allowed. */
export function explainBlockedEgress(
  pod: Pod,
  { host, port: number }: { host: string; port?: number },
  context: Context,
): Explanation | undefined {
  const port = number === undefined ? undefined : { number, protocol: 'TCP' };
  const other = /[a-z]/.test(host) ? 'outside' : 'anyone';
  if (allows(policiesOf(pod, context), { pod: endpointOf(pod), direction: 'Egress', other, port }) !== 'no')
    return undefined;
  const callee = `${host}${number ? `:${number}` : ''}`;
  return explainDenial({ pod, direction: 'Egress', traffic: `to ${callee}`, callee }, context);
}

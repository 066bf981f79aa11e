/** With probing on, a Service serves only if something listens on its target ports. See docs/reference/serving.md. */

import { kindOf } from '../../../graph/kind.ts';
import { NETWORK_POLICY } from '../../../graph/kinds/network.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import { maxBy } from '../../../model/order.ts';
import { type Advisory, type Finding, withAdvisories, withNotes } from '../../finding.ts';
import { editFix } from '../../fixes.ts';
import { allows, isolating } from '../../network-policies/evaluate.ts';
import { endpointOf, policiesNear } from '../../network-policies/policies.ts';
import { type Context, EVERYWHERE } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';
import { servesExtension } from '../cluster/serving.ts';
import { isReady, readySince } from '../pod/containers.ts';
import { isTask } from '../pod/lifecycle.ts';
import { type PortState, portNumberIn, portState } from '../pod/ports.ts';
import { type Service, type ServicePort, workloadOf } from './backends.ts';
import { describeUser, isOnlyScraped } from './port-use.ts';
import { readRefusal } from './refusal.ts';
import { withPortCheck } from './service-wiring.ts';

/** The pod that stands for a workload. */
interface Sample {
  pod: Pod;
  /** A newer revision is on its way, for which the Service's ports may be meant. */
  isOutdated: boolean;
}

interface Target extends Sample {
  servicePort: ServicePort;
  port: number;
  state: PortState | undefined;
}

const revisionOf = ({ metadata: { labels } }: Pod): string =>
  labels?.['pod-template-hash'] ?? labels?.['rollouts-pod-template-hash'] ?? labels?.['controller-revision-hash'] ?? '';

/** Of each workload's newest ready revision, the pod that has had the most time to start. */
function samplesOf(pods: readonly Pod[], context: Context): Sample[] {
  const workloads = new Map<string, Pod[]>();
  for (const pod of pods) {
    const key = workloadOf(pod);
    (workloads.get(key) ?? workloads.set(key, []).get(key))?.push(pod);
  }
  const newest = (some: readonly Pod[]): Pod | undefined => maxBy(some, (pod) => createdAt(pod) ?? 0);
  return [...workloads.values()].flatMap((replicas) => {
    const ready = replicas.filter(isReady);
    const [lastReady, last] = [newest(ready), newest(replicas)].map((pod) => pod && revisionOf(pod));
    const current = ready.filter((pod) => revisionOf(pod) === lastReady);
    const pod = maxBy(current, (one) => -(readySince(one) ?? 0));
    return pod && !isTask(pod, context) ? { pod, isOutdated: last !== lastReady } : [];
  });
}

/** These have the action Reject. Cilium's and Calico's own policies drop, which is a timeout and no refusal. */
const ANTREA_POLICY = kindOf('crd.antrea.io/v1beta1', 'NetworkPolicy');
const ANTREA_CLUSTER_POLICY = kindOf('crd.antrea.io/v1beta1', 'ClusterNetworkPolicy');

/** Some network plugins reject what a policy forbids, which looks just like a closed port. */
function whyRefusalMayMislead(pod: Pod, number: number, context: Context): string | undefined {
  const endpoint = endpointOf(pod);
  const policies = policiesNear(endpoint, context);
  if (!context.isListed(NETWORK_POLICY, pod.namespace)) return 'it was refused, but NetworkPolicies cannot be seen';
  const port = { number, protocol: 'TCP' };
  const isOpen = allows(policies, { pod: endpoint, direction: 'Ingress', other: 'outside', port }) === 'yes';
  const [policy] = isOpen
    ? [...context.all(ANTREA_POLICY, pod.namespace), ...context.all(ANTREA_CLUSTER_POLICY, EVERYWHERE)]
    : isolating(policies, endpoint, 'Ingress');
  return policy && `it was refused, but ${policy.kind} ${policy.name} may be the reason`;
}

function targetsOf(service: Service, pods: readonly Pod[], context: Context): Target[] {
  const samples = samplesOf(pods, context);
  const ports = (service.body.spec?.ports ?? []).filter(({ protocol = 'TCP' }) => protocol === 'TCP');
  return ports.flatMap((servicePort) =>
    samples.flatMap((sample) => {
      // A pod that lacks a named port gets no traffic for it.
      const port = portNumberIn(sample.pod, servicePort.targetPort ?? String(servicePort.port));
      if (port === undefined) return [];
      const state = portState(sample.pod, port, context, servicePort);
      const why =
        state?.outcome === 'refused' ? whyRefusalMayMislead(sample.pod, port, context.ifAllowed()) : undefined;
      return { ...sample, servicePort, port, state: why ? { outcome: 'unproven' as const, why } : state };
    }),
  );
}

/** Lines of evidence if the port matters: something uses it, or the Service has nothing else that works. */
function whyItMatters(
  service: Service,
  target: Target,
  all: readonly Target[],
  context: Context,
): string[] | undefined {
  const user = describeUser(service, target.servicePort, context.ifAllowed());
  if (user) return [user];
  const { clusterIP, ports = [] } = service.body.spec ?? {};
  if (clusterIP === 'None' || isOnlyScraped(service, target.servicePort)) return undefined;
  const isRefused = (port: ServicePort): boolean =>
    all.some(
      ({ servicePort, pod, state }) => servicePort === port && pod === target.pod && state?.outcome === 'refused',
    );
  return ports.every((port) => isOnlyScraped(service, port) || isRefused(port)) ? [] : undefined;
}

function closedSidePort(service: Service, { servicePort, pod, port }: Target, context: Context): Advisory {
  const name = servicePort.name ? `${servicePort.port} (${servicePort.name})` : servicePort.port;
  return {
    reason: 'PortClosed',
    message: `Its port ${name} leads to port ${port}, where nothing listens, so whatever uses it is refused`,
    evidence: [`Pod ${pod.name} refused a connection to port ${port}`],
    fix: editFix(
      `Correct its targetPort, turn on what should listen there, or remove port ${servicePort.port},`,
      service,
      context,
    ),
    confirmed: true,
  };
}

const FIRMNESS: readonly Finding['state'][] = ['slow', 'struggling', 'blocked'];

/** Amends the finding of a Service that has ready endpoints. Without probing, only specs and callers' logs can speak. */
export function withListenerCheck(serving: Finding, service: Service, pods: readonly Pod[], context: Context): Finding {
  // An operator is often Ready long before its webhook has a certificate to listen with.
  if (!context.settings.probes || servesExtension(service, context))
    return withPortCheck(serving, service, pods, context);
  const targets = targetsOf(service, pods, context);
  const advisories: Advisory[] = [];
  const faults: Finding[] = [];
  for (const target of targets.filter(({ state }) => state?.outcome === 'refused')) {
    const use = whyItMatters(service, target, targets, context);
    if (!use) {
      advisories.push(closedSidePort(service, target, context));
      continue;
    }
    const othersAnswer = targets.some(
      ({ servicePort, state }) => servicePort === target.servicePort && state?.outcome === 'listening',
    );
    const fault = readRefusal({ ...target, service, othersAnswer }, context);
    const state = target.isOutdated ? 'slow' : fault.state;
    faults.push({ ...fault, state, evidence: [...(fault.evidence ?? []), ...use], links: serving.links });
  }
  const fault = maxBy(faults, ({ state }) => FIRMNESS.indexOf(state));
  if (fault) return withAdvisories(fault, advisories);
  if (targets.some(({ state }) => !state))
    return {
      ...serving,
      state: 'waiting',
      reason: 'NotServing',
      message: 'Has not been probed yet',
      since: context.now,
    };
  const notes = targets.flatMap(({ port, state }) =>
    state?.outcome === 'unproven' ? `Unproven: that anything listens on port ${port}, as ${state.why}` : [],
  );
  const unrefuted =
    advisories.length > 0 ? withAdvisories(serving, advisories) : withPortCheck(serving, service, pods, context);
  return withNotes(unrefuted, [...new Set(notes)]);
}

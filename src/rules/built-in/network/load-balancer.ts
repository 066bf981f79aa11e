import type { BodyOf } from '../../../graph/kind.ts';
import type { INGRESS } from '../../../graph/kinds/network.ts';
import type { Resource } from '../../../model/resource.ts';
import { latest, MINUTE } from '../../../model/time.ts';
import { listing } from '../../../model/wording.ts';
import { conditionsOf, describeCondition } from '../../conditions.ts';
import { describeEvent, firstSeen, warningsSince } from '../../events.ts';
import type { Finding } from '../../finding.ts';
import { editFix } from '../../fixes.ts';
import { readRepeatedWarnings, reportsFailure } from '../../generic/repeated-warnings.ts';
import { changedAt } from '../../generic/since.ts';
import type { Context } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';
import { lastPodChange } from '../workloads/owned-pods.ts';
import { backendsOf, readyCount, type Service } from './backends.ts';

// What the controller of a load balancer reports about a Service or an Ingress.

type Balanced = Resource<{
  status?: { loadBalancer?: { ingress?: { ports?: { port?: number; error?: string }[] }[] } };
}>;

/** Cloud APIs fail a few times while what a load balancer needs is being created. */
const CLOUD_RETRIES = 3 * MINUTE;

const FIX = "Fix what the load balancer's controller reports, or change the settings";

/** Why there is no address, if the controller has said so. */
export function readAddressRefusal(resource: Balanced, context: Context): Finding | undefined {
  const changed = changedAt(resource);
  const failures = warningsSince(context.events(), changed).filter(reportsFailure);
  const event = failures.at(-1);
  // Cilium, for one, writes a condition in place of an event.
  const condition = conditionsOf(resource.body).find(
    ({ type, holds, message }) => message && holds === /Error$/.test(type),
  );
  const why = event?.message ?? condition?.message;
  if (why === undefined) return undefined;
  const repeats = failures.reduce((sum, { count }) => sum + count, 0);
  return {
    state: repeats > 2 ? 'struggling' : 'slow',
    reason: 'NoAddress',
    diagnosis: 'LoadBalancerFails',
    message: `Its load balancer has no address: ${why}`,
    since: latest([firstSeen(failures) ?? condition?.since, changed]),
    tolerance: CLOUD_RETRIES,
    evidence: [...(event ? [describeEvent(event)] : []), ...(condition ? [describeCondition(condition)] : [])],
    fix: editFix(FIX, resource, context),
  };
}

/** A finding, if the controller fails although an address was published. An address is never taken back. */
export function readFailureBehindAddress(resource: Balanced, context: Context): Finding | undefined {
  const ports = (resource.body.status?.loadBalancer?.ingress ?? []).flatMap((address) => address.ports ?? []);
  const refused = ports.find(({ error }) => error);
  if (refused) {
    return {
      state: 'blocked',
      reason: 'ReconcileError',
      diagnosis: 'LoadBalancerFails',
      message: `Its load balancer does not serve port ${refused.port}: ${refused.error}`,
      fix: editFix(FIX, resource, context),
    };
  }
  const failing = readRepeatedWarnings(resource, context);
  return failing && { ...failing, tolerance: CLOUD_RETRIES };
}

/** The controller refreshes its annotation only every ten minutes, so it may lag behind pods that have just become ready. */
const ANNOTATION_LAG = 12 * MINUTE;

/**
 * A finding, if Google's load balancer finds a backend unhealthy although Kubernetes finds its pods ready.
 * https://github.com/kubernetes/ingress-gce/blob/acbcf5d66d/pkg/loadbalancers/l7.go
 */
export function readHealthChecks(
  ingress: Resource<BodyOf<typeof INGRESS>>,
  services: readonly Service[],
  context: Context,
): Finding | undefined {
  const unhealthy = (ingress.body.derived?.unhealthyBackends ?? []).filter(
    (name) => !name.includes('default-http-backend'),
  );
  if (unhealthy.length === 0) return undefined;
  // A backend's name holds that of its Service, unless that is long or is reached through a node port.
  const named = services.filter(({ namespace, name }) =>
    unhealthy.some((backend) => backend.includes(`-${namespace}-${name}-`)),
  );
  const backends = (named.length > 0 ? named : services).map((service) => backendsOf(service, context));
  if (backends.some((found) => readyCount(found) === 0)) return undefined;
  const subject =
    named.length > 0 ? `Service ${listing(named.map(({ name }) => name))}` : `backend ${listing(unhealthy)}`;
  return {
    state: 'struggling',
    reason: 'NotServing',
    diagnosis: 'LoadBalancerHealthCheckFails',
    message: `The load balancer's own health check fails on ${subject}, although the pods are ready`,
    since: latest([createdAt(ingress), ...backends.map(({ pods }) => lastPodChange(pods))]),
    tolerance: ANNOTATION_LAG,
    evidence: unhealthy.map((name) => `The annotation ingress.kubernetes.io/backends calls ${name} UNHEALTHY`),
    fix: "Make the pods answer 200 on the health check's path (/ by default), or set that path in a BackendConfig; the firewall must let the checks in",
  };
}

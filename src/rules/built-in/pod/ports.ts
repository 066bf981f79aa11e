/** Whether anything listens on a port at a pod's address: by the kubelet's probes, or by one of our own. */

import type { PortFact } from '../../../graph/facts.ts';
import type { Probe } from '../../../graph/kinds/container-setup.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import { SECOND } from '../../../model/time.ts';
import type { Context } from '../../rule.ts';
import { type Container, containersOf, declaredPorts, startedAt } from './containers.ts';

export type PortState = Pick<PortFact, 'outcome' | 'why' | 'openedAt'>;

/** What a Service calls a port. */
interface PortHint {
  name?: string;
  port?: number;
  appProtocol?: string;
}

const MESH_PROXY = /^(?:istio-proxy|linkerd-proxy|consul-dataplane|envoy-sidecar|kuma-sidecar)$/;
export const AMBIENT_MESH = 'ambient.istio.io/redirection';

const TLS_NAME = /https|tls|ssl|(?<!in)secure|wss|grpcs|amqps|ldaps|webhook/i;
const PLAIN_PORTS = [80, 3000, 8000, 8080];

/** A port's number, given that or its name. */
export function portNumberIn(pod: Pod, port: string | undefined, protocol = 'TCP'): number | undefined {
  const named = declaredPorts(pod).find(
    (one) => one.name !== undefined && one.name === port && one.protocol === protocol,
  );
  return Number(port) || named?.number;
}

function hasPassed(
  { kind, delay = 0, period = 10, failures = 3, timeout = 1 }: Probe,
  container: Container,
  context: Context,
): boolean {
  if (kind === 'readiness') return container.status.ready === true;
  if (kind === 'startup') return container.status.started === true;
  // A liveness probe shows nothing until it would have killed the container, which takes the grace to stop too.
  const killedBy = (delay + (period + timeout) * (failures + 1) + 30) * SECOND;
  return container.status.started !== false && context.now > (startedAt(container) ?? Infinity) + killedBy;
}

/** The ports that the kubelet has connected to, from outside the pod. */
export function vouchedPorts(pod: Pod, context: Context): { port: number; container: string }[] {
  return containersOf(pod).flatMap((container) =>
    (container.setup.probes ?? []).flatMap((probe) => {
      const port = probe.hasHost ? undefined : portNumberIn(pod, probe.port);
      return port && hasPassed(probe, container, context) ? { port, container: container.name } : [];
    }),
  );
}

/** What the pod says of its port goes first: a load balancer's port 443 often leads to plain HTTP. */
function speaksTls(pod: Pod, port: number, { name = '', port: outer, appProtocol = '' }: PortHint): boolean {
  const probes = (pod.body.derived?.setup ?? []).flatMap(({ probes = [] }) => probes);
  const probe = probes.find((one) => one.action === 'httpGet' && portNumberIn(pod, one.port) === port);
  if (probe) return probe.scheme === 'HTTPS';
  const own = declaredPorts(pod).find(({ number }) => number === port)?.name ?? '';
  if (TLS_NAME.test(own) || port % 1000 === 443) return true;
  if (PLAIN_PORTS.includes(port) || own === 'http') return false;
  return TLS_NAME.test(`${name} ${appProtocol}`) || outer === 443;
}

function isInMesh(pod: Pod): boolean {
  return (
    containersOf(pod).some(({ name }) => MESH_PROXY.test(name)) ||
    pod.metadata.annotations?.[AMBIENT_MESH] === 'enabled'
  );
}

/** Asks for a probe unless the kubelet has made one. Undefined until the answer is in, and always without probing. */
export function portState(pod: Pod, port: number, context: Context, hint: PortHint = {}): PortState | undefined {
  if (vouchedPorts(pod, context).some((one) => one.port === port)) return { outcome: 'listening' };
  if (isInMesh(pod))
    return context.settings.probes ? { outcome: 'unproven', why: 'a service mesh answers for the pod' } : undefined;
  // An answer holds until a container starts again.
  const version = [pod.metadata.uid, ...containersOf(pod).map(({ status }) => status.restartCount ?? 0)].join('/');
  return context.probed({ fact: 'port', subject: pod.key, version, pod, port, speaksTls: speaksTls(pod, port, hint) });
}

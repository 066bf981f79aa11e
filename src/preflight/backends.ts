/** The Services and ports that an Ingress or a route sends traffic to. */

import { groupOf } from '../model/ref.ts';
import { at, listAt, numberAt, textAt } from '../model/untrusted.ts';
import { didYouMean, listing } from '../model/wording.ts';
import { isKind } from '../objects/core-types.ts';
import type { Manifest } from '../plan/plan.ts';
import type { Overlay } from './overlay.ts';
import type { Problem } from './problem.ts';
import { checkPresent } from './references.ts';

export interface Backend {
  namespace?: string;
  name: string;
  /** A port's name or number. */
  port?: string;
}

export function scalarAt(holder: unknown, field: string): string | undefined {
  return textAt(holder, field) ?? numberAt(holder, field)?.toString();
}

function ingressBackends(ingress: Manifest): unknown[] {
  const paths = listAt(ingress, 'spec', 'rules').flatMap((rule) => listAt(rule, 'http', 'paths'));
  return [at(ingress, 'spec', 'defaultBackend'), ...paths.map((path) => at(path, 'backend'))].map((backend) => {
    const port = at(backend, 'service', 'port');
    return { name: at(backend, 'service', 'name'), port: at(port, 'name') ?? at(port, 'number') };
  });
}

/** Each has a `name`, and may have a `kind`, a `group`, a `namespace` and a `port`. */
function targetsOf(manifest: Manifest): unknown[] {
  const group = groupOf(manifest.apiVersion);
  if (isKind(manifest, 'Ingress.networking.k8s.io')) return ingressBackends(manifest);
  if (group === 'gateway.networking.k8s.io')
    return listAt(manifest, 'spec', 'rules').flatMap((rule) => listAt(rule, 'backendRefs'));
  if (/^traefik\.(io|containo\.us)$/.test(group))
    return listAt(manifest, 'spec', 'routes').flatMap((route) => listAt(route, 'services'));
  return isKind(manifest, 'Route.route.openshift.io') ? [at(manifest, 'spec', 'to')] : [];
}

export function backendsOf(manifest: Manifest): Backend[] {
  const backends = targetsOf(manifest).flatMap((target): Backend[] => {
    const [name, port] = [textAt(target, 'name'), scalarAt(target, 'port')];
    const isService = (textAt(target, 'kind') ?? 'Service') === 'Service' && !textAt(target, 'group');
    // `api@internal` is Traefik's own, and `use-annotation` an action of the AWS load balancer controller.
    if (!name || !isService || name.includes('@') || port === 'use-annotation') return [];
    return [{ namespace: textAt(target, 'namespace') ?? manifest.metadata.namespace, name, port }];
  });
  return [...new Map(backends.map((backend) => [JSON.stringify(backend), backend])).values()];
}

async function checkBackend(
  manifest: Manifest,
  { namespace, name, port }: Backend,
  overlay: Overlay,
): Promise<Problem[]> {
  const ref = { apiVersion: 'v1', kind: 'Service', namespace, name };
  const service = await overlay.find(ref);
  if (service === 'absent') return checkPresent(manifest, ref, overlay);
  if (service === 'unseen' || port === undefined || textAt(service, 'spec', 'type') === 'ExternalName') return [];
  const ports = listAt(service, 'spec', 'ports').map((one) => ({
    name: textAt(one, 'name'),
    number: scalarAt(one, 'port'),
  }));
  if (ports.some((one) => one.name === port || one.number === port)) return [];
  const guess = didYouMean(
    port,
    ports.flatMap((one) => one.name ?? []),
  );
  const offered = ports.map((one) => (one.name ? `${one.number} (${one.name})` : `${one.number}`));
  return [
    {
      manifest,
      reason: 'PortMissing',
      message: `Service ${name} has no port ${port}${guess}`,
      evidence: offered.length > 0 ? [`Its ports are ${listing(offered, 8)}`] : [],
      fix: `Name a port of Service ${name} in the source`,
    },
  ];
}

export async function checkBackends(manifest: Manifest, overlay: Overlay): Promise<Problem[]> {
  return (await Promise.all(backendsOf(manifest).map((backend) => checkBackend(manifest, backend, overlay)))).flat();
}

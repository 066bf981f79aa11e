/** Whether a Service is of no use without one of its ports. Stock charts are full of ports that nothing listens on. */

import { kindOf } from '../../../graph/kind.ts';
import { labelOf } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { at, listAt, numberAt, textAt } from '../../../model/untrusted.ts';
import { findDestination } from '../../calls/calls.ts';
import { callersOf } from '../../calls/witness.ts';
import type { Context } from '../../rule.ts';
import type { Service, ServicePort } from './backends.ts';
import { backendsIn, ingressesTo } from './ingress.ts';

const ROUTES = [
  ...['HTTP', 'GRPC', 'TLS', 'TCP'].map((protocol) => kindOf('gateway.networking.k8s.io/v1', `${protocol}Route`)),
  ...['IngressRoute', 'IngressRouteTCP'].map((kind) => kindOf('traefik.io/v1alpha1', kind)),
];

const SCRAPED_PORT = /metric|prom|monitoring|telemetry|exporter|pprof/i;
const SCRAPED_SERVICE = /-metrics(?:-service)?$/;

export function isOnlyScraped(service: Service, { name = '', targetPort = '' }: ServicePort): boolean {
  return SCRAPED_SERVICE.test(service.name) || SCRAPED_PORT.test(`${name} ${targetPort}`);
}

function backendsOfRoute({ body }: Resource): unknown[] {
  return [
    ...listAt(body, 'spec', 'rules').flatMap((rule) => listAt(rule, 'backendRefs')),
    ...listAt(body, 'spec', 'routes').flatMap((route) => listAt(route, 'services')),
  ].filter((backend) => numberAt(backend, 'weight') !== 0);
}

/** The Ingress, route or pod that sends traffic to this port, as a line of evidence. */
export function describeUser(service: Service, { name, port }: ServicePort, context: Context): string | undefined {
  const isThisPort = (wanted: unknown): boolean => wanted !== undefined && (wanted === port || wanted === name);
  const atHand = context.atHand();
  const caller = callersOf(service, context).find(({ pod, container }) =>
    container.setup.calls?.some(
      ({ host = '', port: called, isOff }) =>
        !isOff && isThisPort(called) && findDestination(host, pod.namespace, atHand)?.service === service,
    ),
  );
  const routesHere = (route: Resource): boolean =>
    backendsOfRoute(route).some(
      (backend) =>
        textAt(backend, 'name') === service.name &&
        (textAt(backend, 'namespace') ?? route.namespace) === service.namespace &&
        isThisPort(at(backend, 'port')),
    );
  const user =
    ingressesTo(service.name, context).find((ingress) =>
      backendsIn(ingress, context).some(
        (backend) => backend.name === service.name && isThisPort(backend.port?.name ?? backend.port?.number),
      ),
    ) ??
    ROUTES.flatMap((kind) => context.all(kind)).find(routesHere) ??
    // A headless Service's own pods name each other, also on ports for features that are off.
    (service.body.spec?.clusterIP === 'None' ? undefined : caller?.pod);
  return user && `${labelOf(user)} uses port ${port}`;
}

/** Which workloads carry the traffic of an Ingress or a route. Finding none proves nothing: they may run elsewhere. */

import { kindOf } from '../../graph/kind.ts';
import type { IngressController } from '../../graph/kinds/ingress-controller.ts';
import { DEPLOYMENT } from '../../graph/kinds/workloads.ts';
import type { Resource } from '../../model/resource.ts';
import { numberAt, textAt } from '../../model/untrusted.ts';
import { type Context, EVERYWHERE } from '../rule.ts';

export interface Controller extends IngressController {
  workload: Resource<unknown>;
}

/** By `spec.controller` of an IngressClass. */
const PROGRAMS: [controller: RegExp, program: string][] = [
  [/^traefik\.io\//, 'traefik'],
  [/^k8s\.io\/.*nginx/, 'ingress-nginx'],
  [/^nginx\.org\//, 'nginx-ingress'],
  [/^haproxy\.org\/|^haproxy-ingress\.github\.io\//, 'haproxy'],
  [/^ingress\.k8s\.aws\/alb$/, 'aws-load-balancer'],
];

export function programOf(controllerName: string | undefined): string | undefined {
  return PROGRAMS.find(([pattern]) => pattern.test(controllerName ?? ''))?.[1];
}

/** A class that Helm installed says where its controller is, which saves listing the whole cluster's workloads. */
function controllersNear(
  itsClass: Resource<unknown> | undefined,
  wanted: (one: Controller) => boolean,
  context: Context,
): Controller[] {
  const quiet = context.ifAllowed();
  const findIn = (namespace: string | undefined): Controller[] =>
    quiet
      .ingressControllers(namespace)
      .map((workload) => ({ ...workload.body.derived?.controller, workload }))
      .filter(wanted);
  const home = itsClass?.metadata.annotations?.['meta.helm.sh/release-namespace'];
  const atHome = home === undefined ? [] : findIn(home);
  const isAnswered = atHome.length > 0 || (home !== undefined && !quiet.isListed(DEPLOYMENT, home));
  if (isAnswered) return atHome;
  const anywhere = findIn(EVERYWHERE);
  return anywhere.length > 0 || quiet.isListed(DEPLOYMENT, EVERYWHERE) ? anywhere : findIn(undefined);
}

function watches(
  controller: Controller,
  api: string,
  { namespace = '' }: Resource<unknown>,
  takesClass: (own: string | undefined) => boolean,
): boolean {
  const watch = controller.watches?.find((one) => one.api === api);
  if (!watch) return !controller.isFullyKnown;
  return (!watch.namespaces?.length || watch.namespaces.includes(namespace)) && takesClass(watch.class);
}

export interface ClassOfIngress {
  name: string | undefined;
  program: string | undefined;
  resource?: Resource<{ spec?: { controller?: string } }>;
}

export function controllersOfIngress(
  ingress: Resource<unknown>,
  { name, program, resource }: ClassOfIngress,
  context: Context,
): Controller[] {
  if (program === undefined) return [];
  // ingress-nginx is told the controller of its class, and Traefik the name.
  const wanted = program === 'ingress-nginx' ? resource?.body.spec?.controller : name;
  const fallback = program === 'ingress-nginx' ? 'k8s.io/ingress-nginx' : wanted;
  const takesClass = (own = fallback): boolean => wanted === undefined || own === wanted;
  const isOwn = (one: Controller): boolean => one.program === program && watches(one, 'ingress', ingress, takesClass);
  const standsIn = (one: Controller): boolean => program === 'ingress-nginx' && one.servesNginxIngresses === true;
  // The class may be all that is left of ingress-nginx, so a stand-in is looked for everywhere.
  const found = controllersNear(resource, (one) => isOwn(one) || standsIn(one), context);
  const isOff = program === 'ingress-nginx' && found.length > 0 && found.every(isScaledToZero);
  return isOff ? [...new Set([...found, ...controllersNear(undefined, standsIn, context)])] : found;
}

export function isScaledToZero({ workload: { body } }: Controller): boolean {
  return numberAt(body, 'spec', 'replicas') === 0;
}

/** https://github.com/traefik/traefik/blob/fd5a576df2/pkg/provider/kubernetes/crd/kubernetes.go */
export function controllersOfTraefikRoute(route: Resource, context: Context): Controller[] {
  const named =
    textAt(route.body, 'spec', 'ingressClassName') ?? route.metadata.annotations?.['kubernetes.io/ingress.class'];
  const takesClass = (own: string | undefined): boolean => own === named || (own === undefined && named === 'traefik');
  const found = controllersNear(
    undefined,
    (one) => one.program === 'traefik' && watches(one, 'crd', route, takesClass),
    context,
  );
  // One with a label selector may serve only some other application's routes, so alone it counts for nothing.
  const general = found.filter((one) => !one.watches?.some(({ api, hasSelector }) => api === 'crd' && hasSelector));
  return general.length > 0 ? found : [];
}

export function controllersOfGateway(gateway: Resource, context: Context): Controller[] {
  const className = textAt(gateway.body, 'spec', 'gatewayClassName') ?? '';
  const itsClass = context.ifAllowed().get(kindOf(gateway.apiVersion, 'GatewayClass'), className, EVERYWHERE);
  const isTraefik = programOf(textAt(itsClass?.body, 'spec', 'controllerName')) === 'traefik';
  const isOwn = (one: Controller): boolean =>
    isTraefik
      ? one.program === 'traefik' && watches(one, 'gateway', gateway, () => true)
      : one.gateway === `${gateway.namespace}/${gateway.name}`;
  return controllersNear(isTraefik ? itsClass : undefined, isOwn, context);
}

import { kindOf } from '../../graph/kind.ts';
import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { at, listAt, numberAt } from '../../model/untrusted.ts';
import { refIn } from '../generic/references.ts';
import type { Context } from '../rule.ts';
import { kindsIn } from './parts/declaring.ts';
import { servedThrough } from './parts/linking.ts';
import { operator } from './parts/operator.ts';

const GROUPS = ['traefik.io', 'traefik.containo.us'];

/** Versions that serve both groups let a route in one use an object in the other. */
function inEitherGroup(target: Ref, context: Context): Ref {
  if (target.apiVersion === 'v1') return target;
  const found = GROUPS.map((group) =>
    context.get(kindOf(`${group}/v1alpha1`, target.kind), target.name, target.namespace),
  );
  return found.find((object) => object !== undefined) ?? target;
}

/** A name with `@` belongs to another of Traefik's providers, and is no object. */
function targetsOf({ apiVersion, kind, namespace, body }: Resource, context: Context): Ref[] {
  const routes = listAt(body, 'spec', 'routes');
  const services = routes
    .flatMap((route) => listAt(route, 'services'))
    .filter((service) => numberAt(service, 'weight') !== 0)
    .flatMap((service) =>
      refIn(service, {
        apiVersion: at(service, 'kind') === 'TraefikService' ? apiVersion : 'v1',
        kind: 'Service',
        namespace,
      }),
    );
  const middleware = kind === 'IngressRouteTCP' ? 'MiddlewareTCP' : 'Middleware';
  const middlewares = routes
    .flatMap((route) => listAt(route, 'middlewares'))
    .flatMap((reference) => refIn(reference, { apiVersion, kind: middleware, namespace }));
  return [...services, ...middlewares]
    .filter(({ name }) => !name.includes('@'))
    .map((target) => inEitherGroup(target, context));
}

/** Traefik writes no status: a route that names something absent is dropped, with a line in its log. */
export const traefik = operator('traefik', [
  { kinds: GROUPS.map((group) => `*.${group}`), configuration: true },
  {
    kinds: GROUPS.flatMap((group) => kindsIn(group, 'IngressRoute', 'IngressRouteTCP', 'IngressRouteUDP')),
    configuration: true,
    amend: servedThrough(targetsOf),
  },
]);

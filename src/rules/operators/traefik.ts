/**
 * Traefik writes no status: it drops a route that it cannot build, with a line in its log.
 * https://github.com/traefik/traefik/tree/fd5a576df2/pkg/provider/kubernetes/crd
 */

import { kindOf } from '../../graph/kind.ts';
import { SERVICE } from '../../graph/kinds/network.ts';
import { labelOf, type Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { at, listAt, numberAt, textAt, textsAt } from '../../model/untrusted.ts';
import { nearMatch } from '../../model/wording.ts';
import { readMissingPort } from '../built-in/network/offered-port.ts';
import { type Finding, linksTo, withLinks } from '../finding.ts';
import { editFix } from '../fixes.ts';
import { refIn } from '../generic/references.ts';
import { type Controller, controllersOfTraefikRoute } from '../ingress-controllers/find.ts';
import { withOutageCheck } from '../ingress-controllers/outage.ts';
import { findMiddleware, readEntryPoints, TRAEFIK_GROUPS } from '../ingress-controllers/traefik.ts';
import type { Context } from '../rule.ts';
import { type ServedSecret, withCertificateCheck } from '../served-certificates.ts';
import { editedAt } from '../timestamps.ts';
import { kindsIn } from './parts/declaring.ts';
import { servedThrough } from './parts/linking.ts';
import { operator } from './parts/operator.ts';

/** Those of versions 2 and 3: https://github.com/traefik/traefik/tree/fd5a576df2/pkg/muxer */
const MATCHERS =
  `ALPN ClientIP Header HeaderRegexp Headers HeadersRegexp Host HostHeader HostRegexp HostSNI HostSNIRegexp
  Method Path PathPrefix PathRegexp Query QueryRegexp`.split(/\s+/);

const routesOf = ({ body }: Resource): unknown[] => listAt(body, 'spec', 'routes');

/** Versions that serve both groups let a route in one use an object in the other. */
function inEitherGroup(target: Ref, context: Context): Ref {
  if (target.apiVersion === 'v1') return target;
  const found = TRAEFIK_GROUPS.map((group) =>
    context.get(kindOf(`${group}/v1alpha1`, target.kind), target.name, target.namespace),
  );
  return found.find((object) => object !== undefined) ?? target;
}

/** Where a route or a TraefikService sends its traffic. A mirror or a fallback gets none that a client waits for. */
function backendsOf(resource: Resource): { to: Ref; port: unknown }[] {
  const { apiVersion, namespace, body } = resource;
  const backends = [
    ...routesOf(resource).flatMap((route) => listAt(route, 'services')),
    ...listAt(body, 'spec', 'weighted', 'services'),
    ...listAt(body, 'spec', 'highestRandomWeight', 'services'),
    at(body, 'spec', 'mirroring'),
  ];
  return backends
    .filter((backend) => numberAt(backend, 'weight') !== 0)
    .flatMap((backend) => {
      const defaults = {
        apiVersion: at(backend, 'kind') === 'TraefikService' ? apiVersion : 'v1',
        kind: 'Service',
        namespace,
      };
      return refIn(backend, defaults).map((to) => ({ to, port: at(backend, 'port') }));
    });
}

function middlewaresOf(resource: Resource): Ref[] {
  const { apiVersion, namespace, body } = resource;
  const kind = resource.kind === 'IngressRouteTCP' ? 'MiddlewareTCP' : 'Middleware';
  return [
    ...routesOf(resource).flatMap((route) => listAt(route, 'middlewares')),
    ...listAt(body, 'spec', 'chain', 'middlewares'),
  ].flatMap((reference) => refIn(reference, { apiVersion, kind, namespace }));
}

/** A name with `@` is that of a provider, and not of an object. */
function targetsOf(resource: Resource, context: Context): Ref[] {
  return [...backendsOf(resource).map(({ to }) => to), ...middlewaresOf(resource)]
    .filter(({ name }) => !name.includes('@'))
    .map((target) => inEitherGroup(target, context));
}

function readPorts(resource: Resource, context: Context): Finding | undefined {
  for (const { to, port } of backendsOf(resource)) {
    const service = to.kind === SERVICE.kind ? context.get(SERVICE, to.name, to.namespace) : undefined;
    const wanted = typeof port === 'string' || typeof port === 'number' ? port : undefined;
    const missing = service && readMissingPort(resource, service, wanted, context);
    if (missing) return missing;
  }
  return undefined;
}

function withTargets(finding: Finding, resource: Resource, context: Context): Finding {
  const named = middlewaresOf(resource)
    .filter(({ kind, name }) => kind === 'Middleware' && name.includes('@'))
    .map(({ name }) => findMiddleware(name, resource, context));
  const fault = readPorts(resource, context) ?? named.find(({ absence }) => absence)?.absence;
  const linked = withLinks(
    finding,
    linksTo(
      named.flatMap(({ found }) => found ?? []),
      'needs',
    ),
  );
  return servedThrough(targetsOf)(fault ?? linked, resource, context);
}

function readMatchers(route: Resource, context: Context): Finding | undefined {
  const unquoted = routesOf(route).map((one) =>
    (textAt(one, 'match') ?? '').replace(/`[^`]*`|"(?:[^"\\]|\\.)*"?/g, ''),
  );
  for (const name of unquoted.join(' ').match(/[A-Za-z]+/g) ?? []) {
    if (MATCHERS.some((known) => known.toLowerCase() === name.toLowerCase())) continue;
    // A name that is like none of them may be newer than this list.
    const meant = /^host(?:name|s)$/i.test(name) ? 'Host' : nearMatch(name, MATCHERS);
    if (meant === undefined) continue;
    return {
      state: 'blocked',
      reason: 'RouteInvalid',
      message: `Traefik has no matcher ${name}, so it drops the route; did you mean ${meant}?`,
      since: editedAt(route),
      fix: editFix(`Change ${name} to ${meant}`, route, context),
    };
  }
  return undefined;
}

function readCrossNamespace(
  route: Resource,
  controllers: readonly Controller[],
  context: Context,
): Finding | undefined {
  const isRefused = controllers.length > 0 && controllers.every((one) => one.isFullyKnown && !one.allowsCrossNamespace);
  const foreign = targetsOf(route, context).find(({ namespace }) => namespace !== route.namespace);
  if (!isRefused || !foreign) return undefined;
  return {
    state: 'blocked',
    reason: 'RouteInvalid',
    message: `It names ${labelOf(foreign)} of namespace ${foreign.namespace}, but Traefik allows no other namespace, so it drops the route`,
    since: editedAt(route),
    fix: editFix(`Use a ${foreign.kind} of namespace ${route.namespace}`, route, context),
  };
}

function secretsOf(route: Resource): ServedSecret[] {
  const name = textAt(route.body, 'spec', 'tls', 'secretName');
  if (name === undefined || at(route.body, 'spec', 'tls', 'passthrough') === true) return [];
  const rules = routesOf(route).map((one) => textAt(one, 'match') ?? '');
  const hosts = [...rules.join(' ').matchAll(/(?<!!)\bHost(?:SNI)?\(`([\w.-]+)`/g)].flatMap(([, host]) => host ?? []);
  return [{ name, namespace: route.namespace, hosts: [...new Set(hosts)] }];
}

function amendRoute(finding: Finding, route: Resource, context: Context): Finding {
  const built = withTargets(finding, route, context);
  if (built.state !== 'working') return built;
  const controllers = controllersOfTraefikRoute(route, context);
  const dropped =
    readMatchers(route, context) ??
    readEntryPoints(textsAt(route.body, 'spec', 'entryPoints'), route, controllers, context) ??
    readCrossNamespace(route, controllers, context);
  const served = dropped ?? withOutageCheck(built, controllers, 'Traefik', context);
  return withCertificateCheck(served, route, secretsOf(route), context);
}

const inBothGroups = (...kinds: string[]): string[] => TRAEFIK_GROUPS.flatMap((group) => kindsIn(group, ...kinds));

export const traefik = operator('traefik', [
  { kinds: TRAEFIK_GROUPS.map((group) => `*.${group}`), configuration: true },
  { kinds: inBothGroups('TraefikService', 'Middleware'), configuration: true, amend: withTargets },
  { kinds: inBothGroups('IngressRoute', 'IngressRouteTCP', 'IngressRouteUDP'), configuration: true, amend: amendRoute },
]);

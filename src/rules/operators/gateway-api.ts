import { kindOf } from '../../graph/kind.ts';
import { SECRET } from '../../graph/kinds/configuration.ts';
import { labelOf, type Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { MINUTE } from '../../model/time.ts';
import { at, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import { conditionOf } from '../conditions.ts';
import { type Finding, type Link, linksTo } from '../finding.ts';
import { conditionSignals, conditionsIn } from '../generic/condition-signals.ts';
import { isCurrent } from '../generic/generation.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { changedAt } from '../generic/since.ts';
import { controllersOfGateway } from '../ingress-controllers/find.ts';
import { withOutageCheck } from '../ingress-controllers/outage.ts';
import type { Context } from '../rule.ts';
import { type ServedSecret, withCertificateCheck } from '../served-certificates.ts';
import { fixIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const GROUP = 'gateway.networking.k8s.io';
const GATEWAY = kindOf(`${GROUP}/v1`, 'Gateway');

const parentIn = (reference: unknown, { namespace }: Resource): Ref[] =>
  refIn(reference, {
    apiVersion:
      textAt(reference, 'group') === undefined && textAt(reference, 'kind') === 'Service' ? 'v1' : GATEWAY.apiVersion,
    kind: GATEWAY.kind,
    namespace,
  });

function nameOf(reference: unknown, route: Resource): string {
  const [parent] = parentIn(reference, route);
  return parent ? `${parent.kind} ${parent.namespace ? `${parent.namespace}/` : ''}${parent.name}` : 'its parent';
}

/** What one controller says of a route or policy, for this generation. */
function signalsFrom(entry: unknown, name: string, resource: Resource): Signal[] {
  const conditions = conditionsIn(entry).filter((condition) => isCurrent(condition, resource));
  const signals = conditionSignals(conditions, {}).map((signal) => ({
    ...signal,
    source: `${signal.source} at ${name}`,
  }));
  if (conditions.length === 0) return [{ level: 'unready', source: `no status from ${name} yet` }];
  const isDecided = conditions.some(({ type }) => type === 'Accepted' || type === 'Admitted');
  return isDecided ? signals : [...signals, { level: 'unready', source: `not accepted by ${name} yet` }];
}

/** A controller that is gone never takes its entry back, so only the parents that the spec names count. */
function routeSignals(route: Resource): Signal[] {
  const entries = listAt(route.body, 'status', 'parents');
  const isFresh = (entry: unknown): boolean => conditionsIn(entry).some((condition) => isCurrent(condition, route));
  const names = new Set(listAt(route.body, 'spec', 'parentRefs').map((parent) => nameOf(parent, route)));
  const named = (entry: unknown): string => nameOf(at(entry, 'parentRef'), route);
  // What another parent says of this very generation stands in for a name that is written differently.
  const isDated = (entry: unknown): boolean => conditionsIn(entry).some(({ generation }) => generation);
  const others = entries.filter(
    (entry) => isFresh(entry) && (isDated(entry) || names.size === 0 || (route.metadata.generation ?? 1) === 1),
  );
  if (!entries.some((entry) => names.has(named(entry))) && (others.length > 0 || entries.length === 0)) {
    return others.flatMap((entry) => signalsFrom(entry, named(entry), route));
  }
  return [...names].flatMap((name) => {
    const answers = entries.filter((entry) => named(entry) === name && isFresh(entry));
    return (answers.length > 0 ? answers : [undefined]).flatMap((entry) => signalsFrom(entry, name, route));
  });
}

/** A policy does not name its ancestors, so one that is still silent a minute after a change is taken to be gone. */
function policySignals(policy: Resource, context: Context): Signal[] {
  const signals = listAt(policy.body, 'status', 'ancestors').flatMap((entry) =>
    signalsFrom(entry, nameOf(at(entry, 'ancestorRef'), policy), policy),
  );
  const answers = signals.filter(({ source }) => !source.startsWith('no status'));
  return answers.length > 0 && context.hasPassed((changedAt(policy) ?? Infinity) + MINUTE) ? answers : signals;
}

const gatewaysOf = (route: Resource): Ref[] =>
  listAt(route.body, 'spec', 'parentRefs')
    .flatMap((parent) => parentIn(parent, route))
    .filter(({ kind }) => kind === GATEWAY.kind);

function backendsOf({ body, namespace }: Resource): Ref[] {
  const backends = listAt(body, 'spec', 'rules')
    .flatMap((rule) => listAt(rule, 'backendRefs'))
    .filter((backend) => numberAt(backend, 'weight') !== 0)
    .flatMap((backend) => refIn(backend, { apiVersion: 'v1', kind: 'Service', namespace }));
  return [...new Map(backends.map((backend) => [`${backend.namespace}/${labelOf(backend)}`, backend])).values()];
}

/** A Gateway with one broken listener still serves the others, so a listener counts only for a route that names it. */
function isServing({ body }: Resource, sectionName: string | undefined): boolean {
  const listener = listAt(body, 'status', 'listeners').find((one) => sectionName && at(one, 'name') === sectionName);
  const isDown = conditionsIn(listener).some(({ type, holds }) => type === 'Programmed' && !holds);
  return !isDown && (conditionOf(body, 'Programmed') ?? conditionOf(body, 'Ready'))?.holds === true;
}

function routeLinks(route: Resource, context: Context, { state }: Finding): Link[] {
  const idle = listAt(route.body, 'spec', 'parentRefs').flatMap((reference) =>
    parentIn(reference, route)
      .flatMap(({ kind, name, namespace }) => (kind === GATEWAY.kind && context.get(GATEWAY, name, namespace)) || [])
      .filter((gateway) => !isServing(gateway, textAt(reference, 'sectionName'))),
  );
  return [...linksTo(idle, state === 'working' ? 'needs' : 'explains'), ...linksTo(backendsOf(route), 'needs')];
}

/** To be accepted is not yet to carry traffic. Before version 0.6 of the API, `Ready` stood for `Programmed`. */
function programmingSignals(gateway: Resource): Signal[] {
  const conditions = conditionsIn(gateway.body.status).filter((condition) => isCurrent(condition, gateway));
  const isAwaited = conditions.length > 0 && !conditions.some(({ type }) => type === 'Programmed' || type === 'Ready');
  return isAwaited ? [{ level: 'unready', source: 'no Programmed condition yet' }] : [];
}

function certificateMakers({ body, namespace }: Resource, context: Context, { state }: Finding): Link[] {
  if (state === 'working') return [];
  const secrets = listAt(body, 'spec', 'listeners').flatMap((listener) => listAt(listener, 'tls', 'certificateRefs'));
  const makers = secrets.flatMap((secret) =>
    context.producersOf(SECRET, textAt(secret, 'name') ?? '', textAt(secret, 'namespace') ?? namespace),
  );
  return linksTo(makers, 'explains');
}

/** A status stays as it is when the pods that wrote it, or that carry the traffic, are gone. */
function withGatewayPods(finding: Finding, gateway: Resource, context: Context): Finding {
  const isUnexplained = finding.state === 'working' || finding.reason === 'NotReconciled';
  if (!isUnexplained) return finding;
  return withOutageCheck(
    finding,
    controllersOfGateway(gateway, context),
    `The proxy of Gateway ${gateway.name}`,
    context,
  );
}

function amendRoute(finding: Finding, route: Resource, context: Context): Finding {
  return gatewaysOf(route)
    .flatMap(({ name, namespace }) => context.get(GATEWAY, name, namespace) ?? [])
    .reduce((amended, gateway) => withGatewayPods(amended, gateway, context), finding);
}

function secretsOf({ body, namespace }: Resource): ServedSecret[] {
  return listAt(body, 'spec', 'listeners').flatMap((listener) => {
    const hosts = [textAt(listener, 'hostname') ?? []].flat();
    const references = at(listener, 'tls', 'mode') === 'Passthrough' ? [] : listAt(listener, 'tls', 'certificateRefs');
    return references
      .flatMap((reference) => refIn(reference, { apiVersion: 'v1', kind: SECRET.kind, namespace }))
      .filter(({ kind }) => kind === SECRET.kind)
      .map((secret) => ({ name: secret.name, namespace: secret.namespace, hosts }));
  });
}

function amendGateway(finding: Finding, gateway: Resource, context: Context): Finding {
  return withCertificateCheck(withGatewayPods(finding, gateway, context), gateway, secretsOf(gateway), context);
}

export const gatewayApi = operator('gateway-api', [
  // https://github.com/kubernetes-sigs/gateway-api/blob/4564255ac2/apis/v1/shared_types.go
  {
    kinds: ['HTTP', 'GRPC', 'TLS', 'TCP', 'UDP'].map((protocol) => `${protocol}Route.${GROUP}`),
    fields: {},
    signals: routeSignals,
    owns: false,
    dependencies: (route, context) =>
      gatewaysOf(route).filter(({ name, namespace }) => !context.get(GATEWAY, name, namespace)),
    links: routeLinks,
    amend: amendRoute,
    fix: fixIn('Allow it on the Gateway, or correct parentRefs or backendRefs'),
  },
  // https://github.com/kubernetes-sigs/gateway-api/blob/4564255ac2/apis/v1/gateway_types.go
  {
    kinds: [`Gateway.${GROUP}`],
    conditions: { 'Programmed=False/AddressNotAssigned': 'unready', 'Programmed=False/NoResources': 'unready' },
    dependencies: ({ body, apiVersion }) =>
      refIn({ name: at(body, 'spec', 'gatewayClassName') }, { apiVersion, kind: 'GatewayClass' }),
    signals: programmingSignals,
    links: certificateMakers,
    amend: amendGateway,
  },
  // https://github.com/kubernetes-sigs/gateway-api/blob/4564255ac2/apis/v1/listenerset_types.go
  {
    kinds: [`ListenerSet.${GROUP}`],
    signals: programmingSignals,
    owns: false,
    dependencies: (set) => parentIn(at(set.body, 'spec', 'parentRef'), set),
    links: certificateMakers,
  },
  // https://github.com/kubernetes-sigs/gateway-api/blob/4564255ac2/apis/v1/gatewayclass_types.go
  {
    kinds: [`GatewayClass.${GROUP}`],
    // A controller may serve a newer version of the API as best it can. If it does not, Accepted is False.
    conditions: { SupportedVersion: 'ignore' },
    owns: false,
  },
  // https://github.com/kubernetes-sigs/gateway-api/blob/4564255ac2/apis/v1/policy_types.go
  { kinds: [`BackendTLSPolicy.${GROUP}`], fields: {}, signals: policySignals, owns: false },
  { kinds: [`ReferenceGrant.${GROUP}`], configuration: true },
]);

import type { Graph } from '../graph/graph.ts';
import { API_SERVICE, CRD, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from '../graph/kinds/cluster.ts';
import { SERVICE } from '../graph/kinds/network.ts';
import { POD } from '../graph/kinds/pods.ts';
import type { Judge } from '../judge/judge.ts';
import { countedUnder, type Judgement } from '../judge/judgement.ts';
import { type GroupKind, kindKey } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import { at, listAt, textAt, textMapAt } from '../model/untrusted.ts';
import type { View } from '../observe/view.ts';
import { serviceReferencesOf } from '../rules/built-in/cluster/serving.ts';

const EXTENSIONS = new Set([VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS, API_SERVICE, CRD].map(kindKey));

export function servicesOf(subject: Resource, graph: Graph): Resource[] {
  if (subject.kind === SERVICE.kind) return [subject];
  return serviceReferencesOf(subject).flatMap(
    (one) => graph.find(SERVICE, textAt(one, 'namespace'), textAt(one, 'name') ?? '') ?? [],
  );
}

export function podsBehind({ namespace, body }: Resource, graph: Graph): Resource[] {
  const matchLabels = textMapAt(body, 'spec', 'selector');
  return Object.keys(matchLabels).length === 0 ? [] : graph.select({ ...POD, namespace }, { matchLabels });
}

/** The port of a Service that, by convention, is a webhook's. */
export function webhookPortOf({ name, body }: Resource): unknown {
  return listAt(body, 'spec', 'ports').find((port) => {
    const words = `${name} ${textAt(port, 'name')} ${at(port, 'targetPort')}`;
    return /webhook|admission|conver|\b9443\b/.test(words) && /\b\d?443\b/.test(`${at(port, 'port')}`);
  });
}

/** The judgements of the extensions that the targets serve, and that are not beneath them already. */
export function judgeServed(judge: Judge, subjects: readonly Resource[], targets: readonly Judgement[]): Judgement[] {
  const counted = new Set(countedUnder(targets).map(({ key }) => key));
  return subjects.filter(({ key }) => !counted.has(key)).map((subject) => judge.of(subject));
}

/** The API extensions that are among these objects, or that their Services and pods serve. */
export function subjectsOf(view: View, targets: readonly Judgement[]): Resource[] {
  const { graph } = view;
  const held = countedUnder(targets).flatMap(({ key }) => graph.resource(key) ?? []);
  const own = held.filter(
    (resource) =>
      EXTENSIONS.has(kindKey(resource)) && (resource.kind !== API_SERVICE.kind || at(resource.body, 'spec', 'service')),
  );
  const servers = held.filter((resource) => [POD.kind, SERVICE.kind].includes(kindKey(resource)));
  if (servers.length === 0) return own;

  const all = (kind: GroupKind, namespace?: string): Resource[] => {
    const scope = { group: kind.group, kind: kind.kind, namespace };
    view.demand(scope);
    return graph.inScope(scope);
  };
  const keys = new Set(servers.map(({ key }) => key));
  const services = [...new Set(servers.map(({ namespace }) => namespace))]
    .flatMap((namespace) => all(SERVICE, namespace))
    .filter((service) => keys.has(service.key) || podsBehind(service, graph).some(({ key }) => keys.has(key)));
  if (services.length === 0) return own;
  const isBacked = (subject: Resource): boolean =>
    servicesOf(subject, graph).some((service) => services.includes(service));
  const backed = [VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS, API_SERVICE].flatMap((kind) => all(kind)).filter(isBacked);
  // Definitions can come to tens of megabytes, so they are listed only where one of the Services could be converting.
  const mayConvert =
    backed.length > 0 ||
    services.some(
      (service) =>
        webhookPortOf(service) || listAt(service.body, 'spec', 'ports').some((port) => at(port, 'port') === 443),
    );
  const converted = mayConvert ? all(CRD).filter(isBacked) : [];
  const guessed = isRefused(graph) ? services.filter(webhookPortOf) : [];
  return [...new Set([...own, ...backed, ...converted, ...guessed])];
}

/** Without the configurations, only a Service's name and ports suggest that it serves a webhook. */
function isRefused(graph: Graph): boolean {
  return graph.listKeys(VALIDATING_WEBHOOKS).some((key) => at(graph.fact(key), 'refusal') !== undefined);
}

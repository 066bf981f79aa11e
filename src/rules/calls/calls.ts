/** What a container calls, and which Service that is. */

import { CONFIG_MAP, RESOURCE_QUOTA } from '../../graph/kinds/configuration.ts';
import type { Call } from '../../graph/kinds/container-setup.ts';
import { SERVICE } from '../../graph/kinds/network.ts';
import type { Pod } from '../../graph/kinds/pods.ts';
import type { LogLine } from '../../logs/log-line.ts';
import { addressesIn } from '../../logs/mentions.ts';
import type { Resource } from '../../model/resource.ts';
import type { Service } from '../built-in/network/backends.ts';
import type { Container } from '../built-in/pod/containers.ts';
import { indexOf } from '../look-ups.ts';
import type { Context } from '../rule.ts';

export interface KnownCall extends Call {
  host: string;
  /** The ConfigMap that holds the setting. Otherwise it is in the pod's spec, or only in its log. */
  configMap?: Resource<unknown>;
  /** A file holds many addresses, most of them for features that may be off. */
  isInFile?: boolean;
}

/** The ConfigMaps and Secrets that are mounted into the container. */
export function mountedConfiguration(pod: Pod, { setup }: Container): { kind: string; name: string }[] {
  const mounted = (pod.body.spec?.volumes ?? []).filter(({ name }) =>
    setup.mounts?.some(({ volume }) => volume === name),
  );
  return mounted.flatMap(({ configMap, secret }) => {
    if (configMap?.name) return { kind: 'ConfigMap', name: configMap.name };
    return secret?.secretName ? { kind: 'Secret', name: secret.secretName } : [];
  });
}

export function callsOf(pod: Pod, container: Container, context: Context): KnownCall[] {
  const { calls = [], envSources = [] } = container.setup;
  const inMap = (name: string, more?: Partial<KnownCall>): (Call & Partial<KnownCall>)[] => {
    const configMap = context.get(CONFIG_MAP, name, pod.namespace);
    return (configMap?.body.derived?.calls ?? []).map((call) => ({ ...call, configMap, ...more }));
  };
  const fromEnv = envSources.flatMap(({ kind, name = '', key }) =>
    kind === 'ConfigMap' ? inMap(name).filter(({ setting }) => key === undefined || setting === key) : [],
  );
  const fromFiles = mountedConfiguration(pod, container).flatMap(({ kind, name }) =>
    kind === 'ConfigMap' ? inMap(name, { isInFile: true }) : [],
  );
  const aliases = (pod.body.spec?.hostAliases ?? []).flatMap(({ hostnames = [] }) => hostnames);
  return [...calls, ...fromEnv, ...fromFiles].filter(
    (call): call is KnownCall => call.host !== undefined && !aliases.includes(call.host),
  );
}

export interface Destination {
  name: string;
  namespace: string | undefined;
  service?: Service;
  /** The host can only be a Service, and there is provably none. */
  isAbsent: boolean;
}

const IP_ADDRESS = /^\d{1,3}(?:\.\d{1,3}){3}$/;
/** `example.com` and `main.go` have the form of a Service in another namespace. */
const NO_NAMESPACE = /^(?:[a-z]{2}|com|org|net|edu|gov|info|cloud|local|internal|lan|java|php|cpp|mjs|cjs)$/;

const servicesAt = indexOf(SERVICE, 'IP', ({ body }) => [body.spec?.clusterIP]);

/** https://kubernetes.io/docs/concepts/services-networking/dns-pod-service/ */
export function findDestination(host: string, from: string | undefined, context: Context): Destination | undefined {
  if (IP_ADDRESS.test(host)) {
    const [service] = servicesAt(host, context, from);
    return service && { name: service.name, namespace: from, service, isAbsent: false };
  }
  const look = (name: string, namespace: string | undefined): Destination => {
    const service = context.get(SERVICE, name, namespace);
    return { name, namespace, service, isAbsent: !service && context.isListed(SERVICE, namespace) };
  };
  const labels = host.split('.');
  const [first = '', second, third] = labels;
  const end = labels.indexOf('svc', 2);
  if (end === 2 || end === 3) return look(labels[end - 2] ?? '', labels[end - 1]);
  if (second === undefined) return look(first, from);
  if (labels.length > 3) return undefined;
  if (third === undefined && second === from) return look(first, from);
  // One pod of a headless Service.
  const headless = third === undefined || third === from ? look(second, from) : undefined;
  if (headless?.service) return headless;
  if (third !== undefined) return undefined;
  const elsewhere = (NO_NAMESPACE.test(second) ? context.atHand() : context).get(SERVICE, first, second);
  return elsewhere && { name: first, namespace: second, service: elsewhere, isAbsent: false };
}

/** A headless Service and an alias pass every port through. */
export function offersPort({ body: { spec } }: Service, port: number | undefined): boolean {
  const ports = spec?.ports ?? [];
  const passesAll = spec?.clusterIP === 'None' || spec?.type === 'ExternalName' || ports.length === 0;
  return port === undefined || passesAll || ports.some((offered) => offered.port === port);
}

/** The place in a log line that names this Service, by name or by IP. */
export function mentionOf(
  line: LogLine,
  { name, service }: Pick<Destination, 'name' | 'service'>,
): { port?: number } | undefined {
  const mentions = addressesIn(line).filter(
    ({ host }) => host === name || host.startsWith(`${name}.`) || host === service?.body.spec?.clusterIP,
  );
  return mentions.find(({ port }) => port) ?? mentions[0];
}

/** `DB_HOST`, `DB_HOST in ConfigMap api`. */
export function describeSetting({ setting, configMap }: KnownCall): string | undefined {
  return configMap ? `${setting} in ConfigMap ${configMap.name}` : setting;
}

/** A quota that has no room for one more Service. */
export function fullServiceQuota(
  namespace: string | undefined,
  context: Context,
): { quota: Resource<unknown>; limit: string } | undefined {
  for (const quota of context.all(RESOURCE_QUOTA, namespace)) {
    const { hard = {}, used = {} } = quota.body.status ?? {};
    const full = ['services', 'count/services'].find((name) => Number(used[name]) >= Number(hard[name]));
    if (full) return { quota, limit: `${used[full]} of ${hard[full]} ${full}` };
  }
  return undefined;
}

import { type BodyOf, kindOf } from '../../../graph/kind.ts';
import { INGRESS, INGRESS_CLASS, SERVICE } from '../../../graph/kinds/network.ts';
import type { Resource } from '../../../model/resource.ts';
import { textAt } from '../../../model/untrusted.ts';
import { count, didYouMean } from '../../../model/wording.ts';
import { describeEvent, warningsSince } from '../../events.ts';
import { type Finding, linksTo, withLinks } from '../../finding.ts';
import { editFix, kubectl } from '../../fixes.ts';
import { explainNoAddress } from '../../ingress-controllers/address.ts';
import {
  type ClassOfIngress,
  type Controller,
  controllersOfIngress,
  programOf,
} from '../../ingress-controllers/find.ts';
import { withOutageCheck } from '../../ingress-controllers/outage.ts';
import {
  ENTRY_POINTS,
  findMiddleware,
  listIn,
  MIDDLEWARES,
  readEntryPoints,
} from '../../ingress-controllers/traefik.ts';
import { indexOf, type LookUp, nameHint } from '../../look-ups.ts';
import type { Context, Rule } from '../../rule.ts';
import { type ServedSecret, withCertificateCheck } from '../../served-certificates.ts';
import { editedAt } from '../../timestamps.ts';
import { backendsOf, readyCount, type Service } from './backends.ts';
import { readAddressRefusal, readFailureBehindAddress, readHealthChecks } from './load-balancer.ts';
import { readMissingPort } from './offered-port.ts';

type Ingress = Resource<BodyOf<typeof INGRESS>>;

interface Backend {
  name: string;
  port?: { name?: string; number?: number };
  service?: Service;
}

const CERTIFICATE = kindOf('cert-manager.io/v1', 'Certificate');

function parsePort(text: string | undefined): Backend['port'] {
  if (text === undefined) return undefined;
  return /^\d+$/.test(text) ? { number: Number(text) } : { name: text };
}

function backendsNamedIn({ body: { spec } }: Ingress): Pick<Backend, 'name' | 'port'>[] {
  const paths = (spec?.rules ?? []).flatMap(({ http }) => http?.paths ?? []);
  return [spec?.defaultBackend, spec?.backend, ...paths.map(({ backend }) => backend)].flatMap((backend) => {
    const { name = backend?.serviceName, port = parsePort(backend?.servicePort) } = backend?.service ?? {};
    // The AWS controller's way to name an action in place of a Service.
    return name === undefined || port?.name === 'use-annotation' ? [] : { name, port };
  });
}

export function backendsIn(ingress: Ingress, context: Context): Backend[] {
  return backendsNamedIn(ingress).map((backend) => ({ ...backend, service: context.get(SERVICE, backend.name) }));
}

/** The Ingresses that send traffic to the Service of this name. */
export const ingressesTo: LookUp<Ingress['body']> = indexOf(INGRESS, 'backend', (ingress) =>
  backendsNamedIn(ingress).map(({ name }) => name),
);

function readBackend(ingress: Ingress, { name, port, service }: Backend, context: Context): Finding | undefined {
  if (!service) {
    if (!context.isListed(SERVICE)) return undefined;
    const fix = editFix(`Create Service ${name}, or correct the backend`, ingress, context);
    return {
      state: 'blocked',
      reason: 'ServiceMissing',
      message: `Service ${name} does not exist${nameHint(SERVICE, name, context)}`,
      fix,
    };
  }
  return readMissingPort(ingress, service, port?.name ?? port?.number, context);
}

function describeBackends(services: readonly Service[], context: Context): { summary: string; evidence: string[] } {
  const counts = services.map((service) => readyCount(backendsOf(service, context)));
  const evidence = services.flatMap(({ name }, index) =>
    counts[index] === undefined ? [] : `Service ${name} has ${count(counts[index], 'ready endpoint')}`,
  );
  if (counts.includes(0)) return { summary: ', and its backend is not ready', evidence };
  const isReady = counts.length > 0 && !counts.includes(undefined);
  return { summary: isReady ? ', though its backend is ready' : '; its backend could not be seen', evidence };
}

function classOf({ body, metadata }: Ingress, context: Context): ClassOfIngress {
  const named = body.spec?.ingressClassName ?? metadata.annotations?.['kubernetes.io/ingress.class'];
  const resource = context
    .ifAllowed()
    .all(INGRESS_CLASS)
    .find(({ name, metadata: { annotations } }) =>
      named ? name === named : annotations?.['ingressclass.kubernetes.io/is-default-class'] === 'true',
    );
  // Without the class, only its name suggests the controller.
  const guess = named?.includes('traefik') ? 'traefik' : named?.includes('nginx') ? 'ingress-nginx' : undefined;
  return {
    name: named ?? resource?.name,
    resource,
    program: resource ? programOf(resource.body.spec?.controller) : guess,
  };
}

interface Controlled extends ClassOfIngress {
  controllers: Controller[];
}

function withControllerCheck(finding: Finding, { name, controllers }: Controlled, context: Context): Finding {
  return withOutageCheck(finding, controllers, `The controller for class ${name}`, context);
}

function readAddress(ingress: Ingress, services: readonly Service[], itsClass: Controlled, context: Context): Finding {
  const named = ingress.body.spec?.ingressClassName;
  const classes = context.all(INGRESS_CLASS);
  const { name: className, resource: ingressClass, program, controllers } = itsClass;
  const backends = describeBackends(services, context);
  const since = editedAt(ingress);
  if (named && !ingressClass && context.isListed(INGRESS_CLASS)) {
    const hint = didYouMean(
      named,
      classes.map(({ name }) => name),
    );
    return {
      state: 'blocked',
      reason: 'NoAddress',
      message: `Has no address${backends.summary}: IngressClass ${named} does not exist${hint}`,
      since,
      evidence: backends.evidence,
      fix: {
        text: `Install the controller for class ${named}, or name one of the cluster's classes`,
        command: kubectl(context, ['get', 'ingressclass']),
      },
    };
  }
  const refusal = readAddressRefusal(ingress, context);
  if (refusal) return refusal;
  const fallback = className
    ? `Check that the controller for class ${className} runs and publishes addresses`
    : 'Set ingressClassName, or make an IngressClass the default';
  const unpublished: Finding = {
    state: 'slow',
    reason: 'NoAddress',
    message: `${className ? `The controller for class ${className} has published no` : 'No controller has published an'} address${backends.summary}`,
    since,
    evidence: [...warningsSince(context.events(), since).slice(-1).map(describeEvent), ...backends.evidence],
    fix: fallback,
  };
  const checked = withControllerCheck(unpublished, itsClass, context);
  return checked.reason === 'NoAddress' ? explainNoAddress(checked, program, controllers, context) : checked;
}

/** Another controller ignores Traefik's annotations. */
function readTraefikAnnotations(
  ingress: Ingress,
  { program, controllers }: Controlled,
  context: Context,
): { fault?: Finding; middlewares: Resource[] } {
  if (program !== 'traefik') return { middlewares: [] };
  const { annotations = {} } = ingress.metadata;
  const named = listIn(annotations[MIDDLEWARES]).map((reference) => findMiddleware(reference, ingress, context));
  const fault =
    named.find(({ absence }) => absence)?.absence ??
    readEntryPoints(listIn(annotations[ENTRY_POINTS]), ingress, controllers, context);
  return { fault, middlewares: named.flatMap(({ found }) => found ?? []) };
}

function servedSecretsOf({ body: { spec }, namespace }: Ingress): ServedSecret[] {
  const routed = (spec?.rules ?? []).map(({ host }) => host);
  const routesAnyHost = routed.length === 0 || routed.some((host) => host === undefined || host.startsWith('*'));
  return (spec?.tls ?? []).flatMap(({ secretName: name, hosts = [] }) => {
    const isUsed =
      routesAnyHost || hosts.length === 0 || hosts.some((host) => host.startsWith('*') || routed.includes(host));
    return name ? { name, namespace, hosts, isUnused: !isUsed } : [];
  });
}

const certificatesFor = indexOf(CERTIFICATE, 'Secret', ({ body }) => [textAt(body, 'spec', 'secretName')]);

/** The Secrets themselves are not looked for: controllers fall back on a default, or keep them in a namespace of their own. */
function certificatesOf({ body, metadata }: Ingress, context: Context): Resource[] {
  const secrets = (body.spec?.tls ?? []).flatMap(({ secretName }) => secretName ?? []);
  const named = secrets.flatMap((secret) => certificatesFor(secret, context));
  const isIssued = Object.keys(metadata.annotations ?? {}).some((key) => key.startsWith('cert-manager.io/'));
  return [...new Set([...named, ...(isIssued ? context.owned(CERTIFICATE) : [])])];
}

/** The controllers that program a cloud's load balancer, which can fail at any time. Only for those are events worth a request. */
function isCloudBalanced({ body, metadata }: Ingress): boolean {
  const className = body.spec?.ingressClassName ?? metadata.annotations?.['kubernetes.io/ingress.class'] ?? '';
  return /\b(alb|aws|gce|azure|appgw|oci)\b/.test(className) || body.derived?.unhealthyBackends !== undefined;
}

function readServed(ingress: Ingress, services: readonly Service[], itsClass: Controlled, context: Context): Finding {
  const [address] = ingress.body.status?.loadBalancer?.ingress ?? [];
  if (!address) return readAddress(ingress, services, itsClass, context);
  const failure =
    readHealthChecks(ingress, services, context) ??
    readFailureBehindAddress(ingress, isCloudBalanced(ingress) ? context : context.atHand());
  if (failure) return failure;
  const at = address.ip ?? address.hostname;
  const served: Finding = { state: 'working', reason: 'Ready', message: at ? `Is served at ${at}` : 'Is served' };
  // A cloud's load balancer goes on serving without the controller that set it up.
  return itsClass.program === 'aws-load-balancer' ? served : withControllerCheck(served, itsClass, context);
}

function read(ingress: Ingress, context: Context): Finding {
  const backends = backendsIn(ingress, context);
  const services = [...new Set(backends.flatMap(({ service }) => service ?? []))];
  const named = classOf(ingress, context);
  const itsClass = { ...named, controllers: controllersOfIngress(ingress, named, context) };
  const { fault, middlewares } = readTraefikAnnotations(ingress, itsClass, context);
  const broken =
    backends.map((backend) => readBackend(ingress, backend, context)).find((found) => found !== undefined) ?? fault;
  const finding = broken ? { ...broken, since: editedAt(ingress) } : readServed(ingress, services, itsClass, context);
  const links = linksTo([...services, ...certificatesOf(ingress, context), ...middlewares], 'needs');
  return withCertificateCheck(withLinks(finding, links), ingress, servedSecretsOf(ingress), context);
}

export const ingressRule: Rule<Ingress['body']> = {
  name: 'ingress',
  kinds: [INGRESS],
  read,
  keeps: { annotations: [MIDDLEWARES, ENTRY_POINTS] },
};

import { type BodyOf, kindOf } from '../../../graph/kind.ts';
import { INGRESS, INGRESS_CLASS, SERVICE } from '../../../graph/kinds/network.ts';
import type { Resource } from '../../../model/resource.ts';
import { textAt } from '../../../model/untrusted.ts';
import { count, didYouMean } from '../../../model/wording.ts';
import { describeEvent, warningsSince } from '../../events.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { editFix, kubectl } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';
import { editedAt } from '../../timestamps.ts';
import { backendsOf, readyCount, type Service } from './backends.ts';
import { readAddressRefusal, readFailureBehindAddress, readHealthChecks } from './load-balancer.ts';

type Ingress = Resource<BodyOf<typeof INGRESS>>;

interface Backend {
  name: string;
  port?: { name?: string; number?: number };
  service?: Service;
}

const CERTIFICATE = kindOf('cert-manager.io/v1', 'Certificate');

const PUBLISHING: [controller: RegExp, how: string][] = [
  [
    /traefik/,
    'Tell Traefik to publish an address: set providers.kubernetesIngress.publishedService.enabled=true in its Helm values, or pass --providers.kubernetesingress.ingressendpoint.publishedservice=NAMESPACE/SERVICE',
  ],
  [
    /nginx/,
    'Check that ingress-nginx runs and publishes an address: controller.publishService.enabled=true in its Helm values (--publish-service), or --report-node-internal-ip-address where its Service has none',
  ],
];

function parsePort(text: string | undefined): Backend['port'] {
  if (text === undefined) return undefined;
  return /^\d+$/.test(text) ? { number: Number(text) } : { name: text };
}

export function backendsIn({ body: { spec } }: Ingress, context: Context): Backend[] {
  const paths = (spec?.rules ?? []).flatMap(({ http }) => http?.paths ?? []);
  return [spec?.defaultBackend, spec?.backend, ...paths.map(({ backend }) => backend)].flatMap((backend) => {
    const { name = backend?.serviceName, port = parsePort(backend?.servicePort) } = backend?.service ?? {};
    // The AWS controller's way to name an action in place of a Service.
    return name === undefined || port?.name === 'use-annotation'
      ? []
      : { name, port, service: context.get(SERVICE, name) };
  });
}

function readBackend(ingress: Ingress, { name, port, service }: Backend, context: Context): Finding | undefined {
  if (!service) {
    if (!context.isListed(SERVICE)) return undefined;
    const others = context.all(SERVICE).map((other) => other.name);
    const fix = editFix(`Create Service ${name}, or correct the backend`, ingress, context);
    return {
      state: 'blocked',
      reason: 'ServiceMissing',
      message: `Service ${name} does not exist${didYouMean(name, others)}`,
      fix,
    };
  }
  const { ports = [], type } = service.body.spec ?? {};
  const isOffered = ports.some((offered) => (port?.name ? offered.name === port.name : offered.port === port?.number));
  if (isOffered || !port || ports.length === 0 || type === 'ExternalName') return undefined;
  return {
    state: 'blocked',
    reason: 'PortMissing',
    message: `Service ${name} has no port ${port.name ?? port.number}`,
    evidence: [
      `Its ports are ${ports.map((offered) => (offered.name ? `${offered.port} (${offered.name})` : offered.port)).join(', ')}`,
    ],
    fix: editFix("Correct the backend's port", ingress, context),
  };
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

function readAddress(ingress: Ingress, services: readonly Service[], context: Context): Finding {
  const named = ingress.body.spec?.ingressClassName;
  const classes = context.all(INGRESS_CLASS);
  const className = named ?? ingress.metadata.annotations?.['kubernetes.io/ingress.class'];
  const ingressClass = classes.find(({ name, metadata }) =>
    className ? name === className : metadata.annotations?.['ingressclass.kubernetes.io/is-default-class'] === 'true',
  );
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
  const controller = ingressClass?.body.spec?.controller ?? className ?? '';
  const how = PUBLISHING.find(([pattern]) => pattern.test(controller))?.[1];
  const fallback = className
    ? `Check that the controller for class ${className} runs and publishes addresses`
    : 'Set ingressClassName, or make an IngressClass the default';
  return {
    state: 'slow',
    reason: 'NoAddress',
    message: `${className ? `The controller for class ${className} has published no` : 'No controller has published an'} address${backends.summary}`,
    since,
    evidence: [...warningsSince(context.events(), since).slice(-1).map(describeEvent), ...backends.evidence],
    fix: `${how ?? fallback}. If traffic works without one, pass --ignore reason=NoAddress`,
  };
}

/** The Secrets themselves are not looked for: controllers fall back on a default, or keep them in a namespace of their own. */
function certificatesOf({ body, metadata }: Ingress, context: Context): Resource[] {
  const secrets = (body.spec?.tls ?? []).flatMap(({ secretName }) => secretName ?? []);
  const makesOne = (certificate: Resource): boolean =>
    secrets.includes(textAt(certificate.body, 'spec', 'secretName') ?? '');
  const named = secrets.length === 0 ? [] : context.all(CERTIFICATE).filter(makesOne);
  const isIssued = Object.keys(metadata.annotations ?? {}).some((key) => key.startsWith('cert-manager.io/'));
  return [...new Set([...named, ...(isIssued ? context.owned(CERTIFICATE) : [])])];
}

/** The controllers that program a cloud's load balancer, which can fail at any time. Only for those are events worth a request. */
function isCloudBalanced({ body, metadata }: Ingress): boolean {
  const className = body.spec?.ingressClassName ?? metadata.annotations?.['kubernetes.io/ingress.class'] ?? '';
  return /\b(alb|aws|gce|azure|appgw|oci)\b/.test(className) || body.derived?.unhealthyBackends !== undefined;
}

function read(ingress: Ingress, context: Context): Finding {
  const backends = backendsIn(ingress, context);
  const services = [...new Set(backends.flatMap(({ service }) => service ?? []))];
  const links = linksTo([...services, ...certificatesOf(ingress, context)], 'needs');
  const broken = backends.map((backend) => readBackend(ingress, backend, context)).find((found) => found !== undefined);
  if (broken) return { ...broken, since: editedAt(ingress), links };
  const [address] = ingress.body.status?.loadBalancer?.ingress ?? [];
  if (!address) return { ...readAddress(ingress, services, context), links };
  const failure =
    readHealthChecks(ingress, services, context) ??
    readFailureBehindAddress(ingress, isCloudBalanced(ingress) ? context : context.atHand());
  if (failure) return { ...failure, links };
  const at = address.ip ?? address.hostname;
  return { state: 'working', reason: 'Ready', message: at ? `Is served at ${at}` : 'Is served', links };
}

export const ingressRule: Rule<Ingress['body']> = { name: 'ingress', kinds: [INGRESS], read };

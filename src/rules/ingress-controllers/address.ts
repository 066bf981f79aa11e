/**
 * Why a running controller has published no address. Most copy that of their own Service:
 * https://github.com/traefik/traefik/blob/fd5a576df2/pkg/provider/kubernetes/ingress/kubernetes.go (updateIngressStatus)
 */

import { SERVICE } from '../../graph/kinds/network.ts';
import { labelOf } from '../../model/ref.ts';
import type { FixStep } from '../../model/report.ts';
import { selects } from '../../model/selector.ts';
import { latest, timeOf } from '../../model/time.ts';
import { textMapAt } from '../../model/untrusted.ts';
import type { Service } from '../built-in/network/backends.ts';
import { type Finding, linksTo, withLinks } from '../finding.ts';
import { editFix, fixSteps, kubectl, kubectlOn } from '../fixes.ts';
import { nameHint } from '../look-ups.ts';
import type { Context } from '../rule.ts';
import type { Controller } from './find.ts';
import { lastChangeOf } from './outage.ts';

type Reading = Pick<Finding, 'state' | 'diagnosis' | 'evidence' | 'fix' | 'blames' | 'since' | 'links'> & {
  why?: string;
};

const FLAG = '--providers.kubernetesingress.ingressendpoint';
const VALUES = 'providers.kubernetesIngress';

const WAIVER: FixStep = { text: 'If traffic works without an address, pass --ignore reason=NoAddress' };

function hasAddress({ body: { spec, status } }: Service): boolean {
  if (spec?.type === 'LoadBalancer') return Boolean(status?.loadBalancer?.ingress?.length);
  return spec?.type === 'ExternalName' || (spec?.type !== 'NodePort' && Boolean(spec?.externalIPs?.length));
}

function servicesOf({ workload }: Controller, context: Context): Service[] {
  const labels = textMapAt(workload.body, 'spec', 'template', 'metadata', 'labels');
  return context
    .all(SERVICE, workload.namespace)
    .filter(
      ({ body: { spec } }) =>
        Object.keys(spec?.selector ?? {}).length > 0 && selects({ matchLabels: spec?.selector }, labels),
    );
}

/** Sets one of Traefik's flags, in place of the published Service if it has one: in its Helm values, or with a patch. */
function setFlag(controller: Controller, purpose: string, flag: string, values: string, context: Context): FixStep {
  const { workload, publishedService, publishingArgument: path } = controller;
  const isChart = workload.metadata.labels?.['helm.sh/chart']?.includes('traefik') ?? false;
  const change = isChart ? `set ${values}` : `pass ${flag}${publishedService ? ' in place of publishedservice' : ''}`;
  const step = editFix(`${purpose}: ${change}`, workload, context);
  if (!step.command || !path) return step;
  const patch = JSON.stringify([{ op: publishedService ? 'replace' : 'add', path, value: flag }]);
  return { ...step, command: kubectlOn(context, 'patch', workload, '--type=json', '-p', patch) };
}

function publishFixedAddress(
  controller: Controller,
  opening: string,
  service: Service | undefined,
  context: Context,
): FixStep {
  const { externalIPs = [], clusterIP } = service?.body.spec ?? {};
  const known = externalIPs[0] ?? (clusterIP === 'None' ? undefined : clusterIP);
  const ip = known ?? 'ADDRESS';
  const caution =
    known && externalIPs.length === 0 ? ` (${ip} works only inside the cluster, so change it if they are outside)` : '';
  const values = `${VALUES}.publishedService.enabled=false and ${VALUES}.ingressEndpoint.ip=${ip}`;
  const purpose = `${opening} Traefik publish the address at which clients reach it${caution}`;
  return setFlag(controller, purpose, `${FLAG}.ip=${ip}`, values, context);
}

/** For a Traefik that publishes nothing, or the address of a Service that does not exist. */
function publishSomething(controller: Controller, context: Context): FixStep {
  const services = servicesOf(controller, context);
  const addressed = services.find(hasAddress);
  if (!addressed) {
    const web = services.find(({ body }) => body.spec?.ports?.some(({ port }) => port === 80 || port === 443));
    return publishFixedAddress(controller, 'Make', web ?? services[0], context);
  }
  const name = `${addressed.namespace}/${addressed.name}`;
  const values = `${VALUES}.publishedService.enabled=true and ${VALUES}.publishedService.pathOverride=${name}`;
  return setFlag(
    controller,
    `Make Traefik publish the address of Service ${name}`,
    `${FLAG}.publishedservice=${name}`,
    values,
    context,
  );
}

function readAbsentService(controller: Controller, namespace: string, name: string, context: Context): Reading {
  const { workload, program } = controller;
  const hint = nameHint(SERVICE, name, context, namespace);
  const message = `Publishes the address of Service ${namespace}/${name}, which does not exist${hint}`;
  return {
    state: 'blocked',
    diagnosis: 'PublishedServiceMissing',
    why: `it copies that of Service ${namespace}/${name}, which does not exist`,
    blames: { ref: workload, reason: 'NoAddress', message },
    fix:
      program === 'traefik'
        ? publishSomething(controller, context)
        : editFix('Correct --publish-service', workload, context),
  };
}

function readPublishedService(controller: Controller, service: Service, context: Context): Reading | undefined {
  const { workload, program } = controller;
  const type = service.body.spec?.type ?? 'ClusterIP';
  const since = latest((service.metadata.managedFields ?? []).map(({ time }) => timeOf(time)));
  // ingress-nginx publishes a cluster IP too.
  if (hasAddress(service) || (program !== 'traefik' && type !== 'LoadBalancer')) return { state: 'slow', since };
  const isBalancer = type === 'LoadBalancer';
  const otherWay =
    program === 'traefik'
      ? publishFixedAddress(controller, isBalancer ? 'Or make' : 'Make', service, context)
      : editFix('Or pass --publish-status-address=ADDRESS in place of --publish-service', workload, context);
  const balancer = {
    text: 'Give the Service an address: see what its load balancer reports, or install one (a cloud provider, MetalLB)',
    command: kubectlOn(context, 'describe', service),
  };
  const lack = {
    NodePort: 'Is a NodePort Service, and no node has an external IP',
    LoadBalancer: 'Its load balancer has no address',
  }[type];
  return {
    // A load balancer or a node's address may yet come.
    state: lack ? 'slow' : 'blocked',
    diagnosis: 'PublishedServiceHasNoAddress',
    why: `it copies that of its own Service ${service.namespace}/${service.name}, which has none`,
    since,
    blames: { ref: service, reason: 'NoAddress', message: lack ?? 'Is a ClusterIP Service with no external IP' },
    evidence: [`${labelOf(workload)} copies this Service's address to its Ingresses`],
    fix: isBalancer ? [balancer, otherWay] : otherWay,
  };
}

function readController(controller: Controller, context: Context): Reading | undefined {
  const { workload, publishedService, isFullyKnown, hasOwnAddress } = controller;
  if (publishedService === undefined) {
    if (!isFullyKnown || hasOwnAddress) return undefined;
    return {
      state: 'blocked',
      diagnosis: 'AddressNotPublished',
      why: 'it is not told to publish one',
      blames: {
        ref: workload,
        reason: 'NoAddress',
        message: 'Is not told to publish an address, so its Ingresses get none',
      },
      fix: publishSomething(controller, context),
    };
  }
  const [namespace = '', name = ''] = publishedService.split('/');
  if (name === '') return undefined;
  const service = context.get(SERVICE, name, namespace);
  if (service) return readPublishedService(controller, service, context);
  return context.isListed(SERVICE, namespace) ? readAbsentService(controller, namespace, name, context) : undefined;
}

/** For a controller whose settings cannot be seen. Both charts publish their Service's address by default. */
function adviceFor(program: string | undefined, context: Context): FixStep[] | undefined {
  const lookAt = (name: string, title: string): FixStep => ({
    text: `Check that ${title} runs, and that its own Service has an external address: that is what it copies to Ingresses`,
    command: kubectl(context, ['get', 'pods,services', '-A', '-l', `app.kubernetes.io/name=${name}`]),
  });
  if (program === 'traefik')
    return [
      lookAt('traefik', 'Traefik'),
      {
        text: `If it has none, set ${VALUES}.publishedService.enabled=false and ${VALUES}.ingressEndpoint.ip=ADDRESS in its Helm values`,
      },
      { text: `If it has one, pass ${FLAG}.publishedservice=NAMESPACE/SERVICE, as charts before version 33 do not` },
    ];
  if (program !== 'ingress-nginx') return undefined;
  return [
    lookAt('ingress-nginx', 'ingress-nginx'),
    { text: 'If it has none, pass --publish-status-address=ADDRESS in place of --publish-service' },
  ];
}

/** Adds what is known of the controllers to a finding of no address. It blames one only if none of them can publish. */
export function explainNoAddress(
  finding: Finding,
  program: string | undefined,
  controllers: readonly Controller[],
  context: Context,
): Finding {
  if (program === 'ingress-nginx' && controllers.some(({ servesNginxIngresses }) => servesNginxIngresses)) {
    const text = `Traefik serves this class: set ${VALUES}NGINX.publishService.enabled=true in its Helm values, and check that its own Service has an external address`;
    return { ...finding, fix: [{ text }, WAIVER] };
  }
  const readings = controllers.map((controller) => readController(controller, context.ifAllowed()));
  const since = latest([finding.since, lastChangeOf(controllers, context), ...readings.map((one) => one?.since)]);
  const [first] = controllers;
  const reading = readings.find((one) => one?.state === 'slow') ?? readings[0];
  if (reading?.why && readings.every((one) => one?.why)) {
    const { why, evidence = [], fix = [], ...rest } = reading;
    const message = `${finding.message}: ${why}`;
    return {
      ...finding,
      ...rest,
      since,
      message,
      evidence: [...evidence, ...(finding.evidence ?? [])],
      fix: [...fixSteps(fix), WAIVER],
    };
  }
  const readLog = first && {
    text: `See in the log of ${labelOf(first.workload)} why it does not write the Ingress's status`,
    command: kubectlOn(context, 'logs', first.workload),
  };
  const isSetUp = readings.some((one) => one && !one.why) || controllers.some(({ hasOwnAddress }) => hasOwnAddress);
  const steps =
    (isSetUp ? undefined : adviceFor(program, context)) ?? (readLog ? [readLog] : fixSteps(finding.fix ?? []));
  const links = linksTo(
    controllers.map(({ workload }) => workload),
    'shows',
  );
  return withLinks({ ...finding, since, fix: [...steps, WAIVER] }, links);
}

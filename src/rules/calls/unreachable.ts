/** Explains a container that fails because it cannot reach something: which Service, and whose fault that is. */

import { SERVICE } from '../../graph/kinds/network.ts';
import type { Pod } from '../../graph/kinds/pods.ts';
import type { LogLine } from '../../logs/log-line.ts';
import { connectionErrors } from '../../logs/read-log.ts';
import { labelOf } from '../../model/ref.ts';
import { selects } from '../../model/selector.ts';
import { earliest, latest } from '../../model/time.ts';
import { listing } from '../../model/wording.ts';
import { backendsOf, readyCount, type Service } from '../built-in/network/backends.ts';
import { blameScaledToZero, findPortMismatch, scaledToZero } from '../built-in/network/service-wiring.ts';
import type { LoggedFault } from '../built-in/pod/container-log.ts';
import { containersOf, isReady, readySince } from '../built-in/pod/containers.ts';
import type { Explanation } from '../explanation.ts';
import { linksTo } from '../finding.ts';
import { editFix, kubectl, kubectlOn } from '../fixes.ts';
import type { Context } from '../rule.ts';
import { createdAt, editedAt } from '../timestamps.ts';
import {
  addressesIn,
  callsOf,
  type Destination,
  describeSetting,
  findDestination,
  type KnownCall,
  mentionOf,
} from './calls.ts';
import { correctSetting, explainWrongAddress } from './wrong-address.ts';

interface Callee {
  call: KnownCall;
  destination?: Destination;
}

const LOOPBACK = /^(?:localhost|127\.0\.0\.1)$/;
const NEARBY_ERRORS = 5;

const hasNoBackend = (service: Service, context: Context): boolean =>
  service.body.spec?.type !== 'ExternalName' && readyCount(backendsOf(service, context)) === 0;

/** Its peers' Service is down because it is, not the other way round. */
function isOwnService({ metadata, namespace }: Pod, service: Service): boolean {
  const matchLabels = service.body.spec?.selector ?? {};
  return (
    namespace === service.namespace && Object.keys(matchLabels).length > 0 && selects({ matchLabels }, metadata.labels)
  );
}

/** What one line names: a host of the container's settings, or else any host with a port. */
function calleeIn(line: LogLine, known: readonly Callee[], { pod, context }: LoggedFault): Callee | undefined {
  const addresses = addressesIn(line);
  const named = line.signature?.host;
  const mentioned = known.flatMap(({ call, destination }) => {
    const mention = destination ? mentionOf(line, destination) : addresses.find(({ host }) => host === call.host);
    const isOther =
      named !== undefined &&
      line.signature?.code === 'NameNotResolved' &&
      named.split('.')[0] !== call.host.split('.')[0];
    return mention && !isOther
      ? { call: { ...call, port: mention.port ?? call.port }, destination, hasPort: mention.port !== undefined }
      : [];
  });
  const set = mentioned.find(({ hasPort }) => hasPort) ?? mentioned[0];
  if (set) return set;
  // Times, and places in source files, look like a host and a port too.
  const isHost = ({ host }: { host: string }): boolean =>
    !/^\d{1,4}$|\dt\d\d$|\.(?:go|py|js|ts|java|rb|rs|cs|c|cc|php)$/.test(host);
  const call =
    named === undefined
      ? addresses.find((one) => one.port && isHost(one))
      : (addresses.find(({ host, port }) => host === named && port) ?? { host: named });
  if (!call) return undefined;
  const destination = LOOPBACK.test(call.host) ? undefined : findDestination(call.host, pod.namespace, context);
  // "Waiting for connections" names no host.
  const isGuess = line.signature?.code === 'ConnectionFailed' && !('port' in call) && !destination?.service;
  return isGuess ? undefined : { call, destination };
}

function findCallee(fault: LoggedFault): Callee | undefined {
  const { pod, container, log, line, signature, context } = fault;
  const known = callsOf(pod, container, context).map((call) => ({
    call,
    destination: findDestination(call.host, pod.namespace, context),
  }));
  const nearby = connectionErrors(log)
    .filter(({ index }) => index !== line.index)
    .slice(-NEARBY_ERRORS)
    .reverse();
  for (const candidate of [line, ...nearby]) {
    const callee = calleeIn(candidate, known, fault);
    if (callee) return callee;
  }
  if (signature.host !== undefined) return undefined;
  // The log names no address. If only one of the Services that it calls cannot answer, that is the one.
  const broken = known.filter(({ call, destination }) => {
    if (call.isOff || call.isInFile || !destination) return false;
    if (!destination.service) return destination.isAbsent && signature.code !== 'ConnectionRefused';
    const isDown = hasNoBackend(destination.service, context) && !isOwnService(pod, destination.service);
    return (
      signature.code !== 'NameNotResolved' &&
      (isDown || explainWrongAddress(pod, call, destination, context) !== undefined)
    );
  });
  return new Set(broken.map(({ destination }) => destination?.name)).size === 1 ? broken[0] : undefined;
}

function explainBypassedDns({ pod, context }: LoggedFault, isInCluster: boolean): Explanation | undefined {
  const { dnsPolicy = 'ClusterFirst', hostNetwork, dnsConfig } = pod.body.spec ?? {};
  const bypass = (why: string, policy: string): Explanation => ({
    diagnosis: 'DnsBypassed',
    why,
    fix: editFix(`Set dnsPolicy to ${policy}`, pod, context),
  });
  const right = hostNetwork ? 'ClusterFirstWithHostNet' : 'ClusterFirst';
  if (dnsPolicy === 'None') {
    const servers = dnsConfig?.nameservers ?? [];
    const clusterDns = context.get(SERVICE, 'kube-dns', 'kube-system')?.body.spec?.clusterIP ?? '';
    return servers.includes(clusterDns)
      ? undefined
      : bypass(
          `its dnsPolicy is None, so it asks ${listing(servers) || 'its own name servers'} and not the cluster's DNS`,
          right,
        );
  }
  if (!isInCluster) return undefined;
  if (dnsPolicy === 'Default')
    return bypass("its dnsPolicy is Default, so it asks the node's name servers and not the cluster's DNS", right);
  return hostNetwork && dnsPolicy === 'ClusterFirst'
    ? bypass("with hostNetwork it asks the node's name servers and not the cluster's DNS", right)
    : undefined;
}

function explainDns(fault: LoggedFault, callee: Callee | undefined): Explanation {
  const { pod, context } = fault;
  const lookUp = `it cannot resolve ${callee?.call.host ?? 'a name'}`;
  const bypassed = explainBypassedDns(fault, callee?.destination !== undefined);
  if (bypassed) return { ...bypassed, why: `${lookUp}, as ${bypassed.why}` };
  const dns = context.get(SERVICE, 'kube-dns', 'kube-system');
  const check = {
    text: "Check the cluster's DNS pods",
    command: kubectl(context, ['get', 'pods', '-l', 'k8s-app=kube-dns'], 'kube-system'),
  };
  if (dns && hasNoBackend(dns, context) && !isOwnService(pod, dns)) {
    const why = `${lookUp}, as the cluster's DNS has no ready pod`;
    const idle = scaledToZero(dns, context);
    if (idle) return { ...blameScaledToZero(dns, idle, context), why };
    return { diagnosis: 'DnsDown', why, fix: check, links: linksTo([dns], 'explains'), isVictim: true };
  }
  if (callee?.destination?.service)
    return {
      diagnosis: 'NameNotResolved',
      why: `${lookUp}, although that Service exists`,
      fix: check,
      fixedAt: { time: createdAt(callee.destination.service), what: `Service ${callee.destination.name} was created` },
    };
  const call = callee?.call ?? { host: '' };
  const setting = describeSetting(call);
  const fix = correctSetting(`Correct the host name${call.setting ? ` in ${call.setting},` : ''}`, pod, call, context);
  return { diagnosis: 'NameNotResolved', why: setting ? `${lookUp}, which ${setting} names` : lookUp, fix };
}

function explainService(
  { pod, signature, context }: LoggedFault,
  call: KnownCall,
  service: Service,
): Explanation | undefined {
  if (isOwnService(pod, service) || service.body.spec?.type === 'ExternalName') return undefined;
  const setting = describeSetting(call);
  const unreachable = `it cannot reach Service ${service.name}`;
  const evidence = setting ? [`${setting} names Service ${service.name}`] : [];
  const look = { text: `Fix what is behind Service ${service.name}`, command: kubectlOn(context, 'describe', service) };
  const victim = {
    diagnosis: 'DependencyDown',
    evidence,
    fix: look,
    links: linksTo([service], 'explains'),
    isVictim: true,
  } as const;
  const { pods } = backendsOf(service, context);
  if (hasNoBackend(service, context)) {
    const idle = scaledToZero(service, context);
    if (idle)
      return {
        ...blameScaledToZero(service, idle, context),
        why: `${unreachable}, as ${labelOf(idle)} is scaled to zero`,
        evidence,
      };
    return { ...victim, why: `${unreachable}, which has no ready pod` };
  }
  if (signature.code === 'NameNotResolved') return undefined;
  const mismatch = findPortMismatch(service, pods, call.port, context);
  if (mismatch) {
    const { reason, message, diagnosis, fix } = mismatch;
    return {
      diagnosis,
      why: `${unreachable}, whose ports do not fit its pods`,
      evidence,
      fix,
      blames: { ref: service, reason, message },
    };
  }
  const isRestarting =
    pods.length > 0 && pods.every((behind) => containersOf(behind).some(({ status }) => status.restartCount));
  const from = `Check that its pods listen on the target port, and that no NetworkPolicy blocks pod ${pod.name}`;
  return {
    diagnosis: signature.code === 'ConnectionTimedOut' ? 'ConnectionTimedOut' : 'ConnectionRefused',
    why: `${unreachable}, although that has ready pods`,
    evidence,
    fix: { text: from, command: look.command },
    links: isRestarting && service.body.spec?.type !== 'LoadBalancer' ? victim.links : [],
    fixedAt: {
      time: latest([earliest(pods.filter(isReady).map(readySince)), editedAt(service)]),
      what: `Service ${service.name} came up`,
    },
  };
}

/** Its address is outside the cluster, or is not known. */
function explainUnknown(
  { pod, container, signature, context }: LoggedFault,
  callee: Callee | undefined,
): Explanation | undefined {
  const isRefused = signature.code === 'ConnectionRefused';
  if (!callee && signature.code === 'ConnectionFailed') return undefined;
  const call = callee?.call ?? { host: '' };
  const to = callee ? ` to ${call.host}${call.port ? `:${call.port}` : ''}` : '';
  const outcome =
    { ConnectionRefused: 'is refused', ConnectionTimedOut: 'times out' }[signature.code as string] ?? 'fails';
  const diagnosis = signature.code === 'ConnectionTimedOut' ? 'ConnectionTimedOut' : 'ConnectionRefused';
  if (LOOPBACK.test(call.host)) {
    const why = `its connection${to} ${outcome}, and that address is its own pod`;
    const isAlone = (pod.body.spec?.containers?.length ?? 0) + (pod.body.spec?.initContainers?.length ?? 0) <= 1;
    return {
      diagnosis,
      why,
      fix: editFix(
        isAlone
          ? 'Set the address of the server that it needs'
          : 'Start the container that should listen there, or set another address',
        pod,
        context,
      ),
    };
  }
  const sources = (container.setup.envSources ?? []).map(({ kind, name }) => `${kind} ${name}`);
  const where =
    describeSetting(call) ??
    (sources.length > 0 ? `its settings (it reads ${listing([...new Set(sources)])})` : 'its settings');
  return {
    diagnosis,
    why: `its connection${to} ${outcome}${isRefused ? ', so nothing listens at that host and port' : ''}`,
    fix: `Check the host and port in ${where}, and that ${isRefused ? 'the server is up' : 'no firewall or NetworkPolicy is in the way'}`,
  };
}

export function explainUnreachable(fault: LoggedFault): Explanation | undefined {
  const { pod, signature, context } = fault;
  const callee = findCallee(fault);
  const { call, destination } = callee ?? {};
  // A name that was refused did resolve, to something that is no Service.
  const hasResolved = signature.code === 'ConnectionRefused' && destination?.isAbsent;
  const isAboutPort = signature.code === 'NameNotResolved' && !destination?.isAbsent;
  const wrong =
    call && destination && !hasResolved && !isAboutPort
      ? explainWrongAddress(pod, call, destination, context)
      : undefined;
  if (wrong) return wrong;
  const service = destination?.service;
  // Only a headless Service loses its name with its last pod.
  const needsDns = signature.code === 'NameNotResolved' && service?.body.spec?.clusterIP !== 'None';
  const behind = call && service && !needsDns ? explainService(fault, call, service) : undefined;
  if (behind) return behind;
  return signature.code === 'NameNotResolved' ? explainDns(fault, callee) : explainUnknown(fault, callee);
}

/** Explains a container that fails because it cannot reach something: which Service, and whose fault that is. */

import { SERVICE } from '../../graph/kinds/network.ts';
import { labelOf } from '../../model/ref.ts';
import { earliest, latest } from '../../model/time.ts';
import { listing } from '../../model/wording.ts';
import { backendsOf, type Service } from '../built-in/network/backends.ts';
import { blameScaledToZero, findPortMismatch, scaledToZero } from '../built-in/network/service-wiring.ts';
import type { LoggedFault } from '../built-in/pod/container-log.ts';
import { containersOf, isReady, readySince } from '../built-in/pod/containers.ts';
import type { Explanation } from '../explanation.ts';
import { linksTo } from '../finding.ts';
import { editFix, kubectlOn } from '../fixes.ts';
import { explainBlockedCall, explainBlockedDns, explainBlockedEgress } from '../network-policies/blocked-call.ts';
import { EVERYWHERE } from '../rule.ts';
import { editedAt } from '../timestamps.ts';
import { type Callee, findCallee, hasNoBackend, isOwnService, LOOPBACK } from './callee.ts';
import { describeSetting, type KnownCall } from './calls.ts';
import { explainDns } from './dns.ts';
import { explainWrongAddress } from './wrong-address.ts';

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
  const blocked = explainBlockedCall(pod, { service, pods, port: call.port }, context);
  if (blocked) return { ...blocked, evidence: [...evidence, ...(blocked.evidence ?? [])] };
  const isRestarting =
    pods.length > 0 && pods.every((behind) => containersOf(behind).some(({ status }) => status.restartCount));
  // With no readiness probe, a server is Ready before it listens. Only a probe of the Service shows that.
  const mayBeDown = isRestarting || context.settings.probes;
  const from = `Check that its pods listen on the target port, and that no NetworkPolicy blocks pod ${pod.name}`;
  return {
    diagnosis: signature.code === 'ConnectionTimedOut' ? 'ConnectionTimedOut' : 'ConnectionRefused',
    why: `${unreachable}, although that has ready pods`,
    evidence,
    fix: { text: from, command: look.command },
    links: mayBeDown && service.body.spec?.type !== 'LoadBalancer' ? victim.links : [],
    fixedAt: {
      time: latest([earliest(pods.filter(isReady).map(readySince)), editedAt(service)]),
      what: `Service ${service.name} came up`,
    },
  };
}

/** Its address is outside the cluster, or is not known. */
function explainUnknown(
  { pod, container, line, signature, context }: LoggedFault,
  callee: Callee | undefined,
): Explanation | undefined {
  const isRefused = signature.code === 'ConnectionRefused';
  if (!callee && signature.code === 'ConnectionFailed') return undefined;
  const call = callee?.call ?? { host: '' };
  const to = callee ? ` to ${call.host}${call.port ? `:${call.port}` : ''}` : '';
  const outcome =
    { ConnectionRefused: 'is refused', ConnectionTimedOut: 'times out' }[signature.code as string] ?? 'fails';
  const diagnosis = signature.code === 'ConnectionTimedOut' ? 'ConnectionTimedOut' : 'ConnectionRefused';
  // With no port beside it, the address names no callee.
  if (callee ? LOOPBACK.test(call.host) : line.text.includes('(127.0.0.1)')) {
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

/** A name server has said that there is no such name, so the question did reach it. */
const NO_SUCH_NAME = /no such host|NXDOMAIN|ENOTFOUND|Name or service not known|Name does not resolve/i;

/** A look-up that got no answer, or a connection to the outside that was dropped. */
function explainByPolicy(
  { pod, line, signature, context }: LoggedFault,
  callee: Callee | undefined,
): Explanation | undefined {
  if (signature.code === 'NameNotResolved') {
    const isAnswered = !callee?.destination?.service && NO_SUCH_NAME.test(line.text);
    return isAnswered ? undefined : explainBlockedDns(pod, callee?.call.host ?? 'a name', context);
  }
  const isOutside = callee && !callee.destination && !LOOPBACK.test(callee.call.host);
  return isOutside && signature.code === 'ConnectionTimedOut'
    ? explainBlockedEgress(pod, callee.call, context)
    : undefined;
}

export function explainUnreachable(fault: LoggedFault): Explanation | undefined {
  const { pod, signature, context } = fault;
  const callee = findCallee(fault);
  const { call, destination } = callee ?? {};
  const blocked = explainByPolicy(fault, callee);
  if (blocked) return blocked;
  // A name that was refused did resolve, to something that is no Service.
  const hasResolved = signature.code === 'ConnectionRefused' && destination?.isAbsent;
  const isAboutPort = signature.code === 'NameNotResolved' && !destination?.isAbsent;
  // The Service may be in another namespace. That is worth a list only now that the container fails.
  if (destination?.isAbsent && !hasResolved) context.ifAllowed().isListed(SERVICE, EVERYWHERE);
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

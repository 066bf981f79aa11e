/** What is wrong with a Service although nothing in it fails: ports that do not fit its pods, or pods that were scaled away. */

import type { Pod } from '../../../graph/kinds/pods.ts';
import { HPA } from '../../../graph/kinds/workloads.ts';
import { labelOf } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { earliest, formatTime, latest, MINUTE, SECOND, timeOf } from '../../../model/time.ts';
import { listing } from '../../../model/wording.ts';
import { callersOf, complaintAbout } from '../../calls/witness.ts';
import { withReason } from '../../events.ts';
import { type Advisory, type Finding, withAdvisories } from '../../finding.ts';
import { editFix, kubectlOn } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { editedAt } from '../../timestamps.ts';
import { declaredPorts, isReady, readySince } from '../pod/containers.ts';
import { portState } from '../pod/ports.ts';
import { type Service, type ServicePort, workloadsBehind } from './backends.ts';

/** For this long after someone scaled a workload to zero, that is news. */
const RECENTLY = 60 * MINUTE;
/** kube-proxy needs a moment to send traffic to a pod that has become ready. */
const ROUTING_LAG = 10 * SECOND;

function readPort(
  service: Service,
  { port, targetPort = String(port), protocol = 'TCP' }: ServicePort,
  pod: Pod,
  context: Context,
): Advisory | undefined {
  const declared = declaredPorts(pod);
  const same = declared.filter(({ name, number }) => targetPort === name || targetPort === String(number));
  if (declared.length === 0 || same.some((one) => one.protocol === protocol)) return undefined;
  const [other] = same;
  if (other) {
    const hasBoth = service.body.spec?.ports?.some(
      (twin) => twin.port === port && (twin.protocol ?? 'TCP') === other.protocol,
    );
    const message = `Its port ${port} is ${protocol}, but its pods declare port ${other.number} as ${other.protocol}`;
    const fix = editFix(`Change the protocol of port ${port} to ${other.protocol}`, service, context);
    return hasBoth ? undefined : { reason: 'PortMismatch', diagnosis: 'ServiceProtocolWrong', message, fix };
  }
  const probes = (pod.body.derived?.setup ?? []).flatMap(({ probes = [] }) => probes);
  if (!/^\d+$/.test(targetPort) || probes.some((probe) => probe.port === targetPort)) return undefined;
  if (protocol === 'TCP' && portState(pod, Number(targetPort), context.atHand())?.outcome === 'listening')
    return undefined;
  const numbers = [...new Set(declared.map(({ number }) => String(number)))];
  const probed = declared.find(({ name, number }) =>
    probes.some((probe) => probe.port === name || probe.port === String(number)),
  );
  const meant = numbers.length === 1 ? numbers[0] : probed?.number;
  return {
    reason: 'PortMismatch',
    diagnosis: 'TargetPortWrong',
    message: `Its port ${port} has targetPort ${targetPort}, but its pods declare only ${listing(numbers)}${meant ? `; did you mean ${meant}?` : ''}`,
    fix: editFix(`Change targetPort ${targetPort} to ${meant ?? 'the port that the pods listen on'}`, service, context),
  };
}

/** Declaring ports is optional, so this alone proves nothing. With no `port` given, every port must be wrong. */
export function findPortMismatch(
  service: Service,
  pods: readonly Pod[],
  port: number | undefined,
  context: Context,
): Advisory | undefined {
  const { clusterIP, ports = [] } = service.body.spec ?? {};
  // A headless Service forwards nothing.
  if (clusterIP === 'None' || pods.length === 0) return undefined;
  let first: Advisory | undefined;
  for (const servicePort of ports.filter((one) => port === undefined || one.port === port)) {
    for (const pod of pods) {
      const mismatch = readPort(service, servicePort, pod, context);
      if (!mismatch) return undefined;
      first ??= mismatch;
    }
  }
  return first;
}

/** A port that does not fit is an advisory, and a failure once a caller keeps being refused. */
export function withPortCheck(serving: Finding, service: Service, pods: readonly Pod[], context: Context): Finding {
  const ports = service.body.spec?.ports ?? [];
  const suspicious = ports.filter(({ port }) => findPortMismatch(service, pods, port, context.atHand()));
  if (suspicious.length === 0) return serving;
  const ready = earliest(pods.filter(isReady).map(readySince));
  const since = latest([ready && ready + ROUTING_LAG, editedAt(service)]);
  for (const { port } of suspicious) {
    const complaint = complaintAbout(service, { port, since }, context);
    const mismatch = complaint && findPortMismatch(service, pods, port, context);
    if (!mismatch) continue;
    const confirmed: Advisory = { ...mismatch, evidence: complaint.evidence, confirmed: true };
    return complaint.isSerious ? { ...confirmed, state: 'blocked', since } : withAdvisories(serving, [confirmed]);
  }
  const mismatch = findPortMismatch(service, pods, undefined, context);
  return mismatch ? withAdvisories(serving, [mismatch]) : serving;
}

/** The workload behind a Service, if it is scaled to zero. */
export function scaledToZero(service: Service, context: Context): Resource<unknown> | undefined {
  const selector = service.body.spec?.selector ?? {};
  const behind = Object.keys(selector).length > 0 ? workloadsBehind(selector, context, service.namespace) : [];
  if (!behind.every(({ isIdle }) => isIdle)) return undefined;
  return behind.find(({ workload }) => workload.kind === 'Deployment' || workload.kind === 'StatefulSet')?.workload;
}

export function blameScaledToZero(
  service: Service,
  workload: Resource<unknown>,
  context: Context,
): Pick<Advisory, 'diagnosis' | 'blames' | 'fix'> {
  return {
    diagnosis: 'ScaledToZero',
    blames: {
      ref: workload,
      reason: 'ScaledToZero',
      message: `Is scaled to zero, so nothing answers at Service ${service.name}`,
    },
    fix: {
      text: `Scale ${labelOf(workload)} up, unless it is meant to be off`,
      command: kubectlOn(context, 'scale', workload, '--replicas=1'),
    },
  };
}

/** Idle is healthy. It is worth a word if something still calls it, or if someone has just turned it off. */
export function withIdleCheck(idle: Finding, service: Service, context: Context): Finding {
  const workload = scaledToZero(service, context);
  if (!workload || workload.metadata.ownerReferences?.length) return idle;
  const atHand = context.atHand();
  const autoscaled = atHand.memo(
    HPA,
    'target names',
    undefined,
    () => new Set(atHand.all(HPA).map(({ body }) => body.spec?.scaleTargetRef?.name)),
  );
  if (autoscaled.has(workload.name)) return idle;
  const scalings = withReason(atHand.events(workload as Resource), 'ScalingReplicaSet').filter(({ message }) =>
    message.startsWith('Scaled down'),
  );
  const scaleWrites = (workload.metadata.managedFields ?? []).filter(({ subresource }) => subresource === 'scale');
  const scaledAt = latest([...scalings.map(({ last }) => last), ...scaleWrites.map(({ time }) => timeOf(time))]);
  const isNews = scaledAt !== undefined && !context.hasPassed(scaledAt + RECENTLY);
  const complaint = complaintAbout(service, { since: scaledAt }, context);
  const [caller] = callersOf(service, context);
  if (!complaint && !caller && !isNews) return idle;
  const evidence = [
    ...(scaledAt === undefined ? [] : [`It was scaled down at ${formatTime(scaledAt)}`]),
    ...(complaint?.evidence ?? (caller ? [`Pod ${caller.pod.name} has its address`] : [])),
  ];
  return withAdvisories(idle, [
    {
      reason: 'ScaledToZero',
      message: '',
      evidence,
      confirmed: complaint && true,
      ...blameScaledToZero(service, workload, context),
    },
  ]);
}

/**
 * Tells a probe's wrong port from a wrong protocol, a wrong path and a start that is too early. The messages are the
 * kubelet's: https://github.com/kubernetes/kubernetes/tree/v1.34.3/pkg/probe
 */

import type { KubeEvent } from '../../../graph/event.ts';
import type { Probe } from '../../../graph/kinds/container-setup.ts';
import type { Pod, Termination } from '../../../graph/kinds/pods.ts';
import type { LogReading } from '../../../logs/read-log.ts';
import { formatDuration, SECOND, timeOf } from '../../../model/time.ts';
import { listing } from '../../../model/wording.ts';
import { eventsSince, textOf, withReason } from '../../events.ts';
import { type Explanation, quoteLog } from '../../explanation.ts';
import { editFix } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { type Container, declaredPorts, eventsOf, lengthOf, startedAt } from './containers.ts';

export type ProbeKind = 'liveness' | 'readiness' | 'startup';

export interface FailingProbe {
  kind: ProbeKind;
  /** Absent once the events have expired. */
  failure?: KubeEvent;
}

const NO_ANSWER = /connection refused|failed to connect service|dial tcp [^ ]{1,60} i\/o timeout/;
const TIMED_OUT = /deadline exceeded|Client\.Timeout|timed out|timeout/i;

export function probeFailures(container: Container, kind: ProbeKind, context: Context): KubeEvent[] {
  const events = withReason(eventsOf(container, context.events()), 'Unhealthy');
  return events.filter((event) => textOf(event).slice(0, kind.length).toLowerCase() === kind);
}

function probeOf({ setup }: Container, kind: ProbeKind): Probe {
  return setup.probes?.find((probe) => probe.kind === kind) ?? {};
}

/** The earliest time after its start at which a probe that never passes kills a container. */
function timeToKill({ delay = 0, period = 10, failures = 3 }: Probe): number {
  return (delay + period * (failures - 1)) * SECOND;
}

function fitsKill(pod: Pod, probe: Probe, ending: Termination): boolean {
  const { period = 10, timeout = 1, failures = 3 } = probe;
  const slack = (2 * period + failures * timeout + (pod.body.spec?.terminationGracePeriodSeconds ?? 30)) * SECOND;
  return lengthOf(ending) >= timeToKill(probe) - period * SECOND && lengthOf(ending) <= timeToKill(probe) + slack;
}

/** The probe that ended this run, and how many runs it is known to have ended. */
export function findProbeKill(
  pod: Pod,
  container: Container,
  ending: Termination,
  context: Context,
): (FailingProbe & { kills: number }) | undefined {
  const { exitCode = 0, reason } = ending;
  if (reason === 'OOMKilled') return undefined;
  // A process that is stopped from outside ends with one of these, unless it handles the signal in its own way.
  const wasSignalled = exitCode === 137 || exitCode === 143;
  const started = timeOf(ending.startedAt);
  const killings = withReason(eventsOf(container, context.events()), 'Killing');
  for (const kind of ['liveness', 'startup'] as const) {
    const probe = probeOf(container, kind);
    // The kubelet discards a probe that it could not run, as when the container has just ended.
    const failures = probeFailures(container, kind, context).filter((one) => !/^\w+ probe errored/.test(textOf(one)));
    const kills = killings.filter(({ message }) => message.includes(`failed ${kind} probe`));
    const isOfRun =
      eventsSince(kills, started && started + 2 * SECOND).length > 0 ||
      ((wasSignalled || exitCode === 0) && eventsSince(failures, started).length > 0);
    // The kubelet soon stops repeating its events. A run that ends in the same way and at the same age has the same cause.
    const isAlike =
      probe.kind !== undefined &&
      fitsKill(pod, probe, ending) &&
      (kills.length > 0 ? wasSignalled || exitCode === 0 : wasSignalled && failures.length > 0);
    if (isOfRun || isAlike)
      return { kind, failure: failures.at(-1), kills: kills.reduce((sum, { count }) => sum + count, 0) };
  }
  const liveness = probeOf(container, 'liveness');
  const isLikely =
    (wasSignalled || exitCode === 0) &&
    liveness.kind !== undefined &&
    fitsKill(pod, liveness, ending) &&
    (container.status.restartCount ?? 0) > 1;
  return isLikely ? { kind: 'liveness', kills: 0 } : undefined;
}

export interface ProbeSubject extends FailingProbe {
  pod: Pod;
  container: Container;
  log: LogReading;
  context: Context;
}

function portNumber(pod: Pod, { port }: Probe): number | undefined {
  return Number(port) || declaredPorts(pod).find(({ name }) => name !== undefined && name === port)?.number;
}

function explainPort(
  { pod, container, kind, failure, log, context }: ProbeSubject,
  probe: Probe,
): Explanation | undefined {
  // A mesh sends the probe through its own agent.
  if (probe.port === undefined || probe.path?.startsWith('/app-health/')) return undefined;
  const port = portNumber(pod, probe);
  if (port !== undefined && failure && !NO_ANSWER.test(failure.message)) return undefined;
  const listeners = log.listeners.filter((listener) => listener.port === port);
  const [loopback] = listeners;
  if (loopback && failure && listeners.every(({ isLoopback }) => isLoopback)) {
    const why = `it listens on loopback only, where its ${kind} probe and its callers cannot reach it`;
    const fix = editFix(`Make container ${container.name} listen on 0.0.0.0:${port}`, pod, context);
    return { diagnosis: 'ListensOnLoopback', why, evidence: [quoteLog(loopback.line)], fix, confirmed: true };
  }
  const declared = declaredPorts(pod);
  if (listeners.length > 0 || declared.some(({ number }) => number === port)) return undefined;
  const own = declared.filter((one) => one.container === container.name).map(({ number }) => number);
  const heard = log.listeners.find(
    (listener) => !listener.isLoopback && (own.length === 0 || own.includes(listener.port)),
  );
  const ports = heard ? [heard.port] : own;
  if (ports.length === 0) return undefined;
  return {
    diagnosis: 'ProbePortWrong',
    why: `its ${kind} probe asks port ${probe.port}, but the container ${heard ? 'listens on' : 'declares'} ${listing(ports.map(String))}`,
    evidence: heard ? [quoteLog(heard.line)] : [],
    fix: editFix(
      `Change the port of the ${kind} probe to ${ports.length === 1 ? ports[0] : 'one of those'}`,
      pod,
      context,
    ),
    confirmed: heard && true,
  };
}

/** Another probe of the container has had the time to fail, and has not. */
function isPassing({ container, context }: ProbeSubject, probe: Probe): boolean {
  const { ready, lastState } = container.status;
  if (probe.kind === 'readiness' && ready) return true;
  const due = timeToKill(probe) + (probe.period ?? 10) * SECOND;
  const hasHadTime =
    lengthOf(lastState?.terminated ?? {}) > due || context.hasPassed((startedAt(container) ?? Infinity) + due);
  return hasHadTime && probeFailures(container, probe.kind as ProbeKind, context).length === 0;
}

/** What the probe speaks, what the server speaks, and the remedy. */
function findProtocols(subject: ProbeSubject, probe: Probe): [string, string, string] | undefined {
  const { pod, container, failure } = subject;
  const said = failure?.message ?? '';
  const others = (container.setup.probes ?? []).filter(
    (other) => other !== probe && portNumber(pod, other) === portNumber(pod, probe),
  );
  const isAlsoProbedBy = (action: string): boolean => others.some((other) => other.action === action);
  const isGarbled = /malformed HTTP|: EOF$|connection reset by peer|statuscode: (?:400|415|426|505)/.test(said);
  if (/server gave HTTP response to HTTPS client|first record does not look like a TLS/.test(said))
    return ['HTTPS', 'speaks plain HTTP', 'Set the scheme to HTTP in'];
  if (/HTTP request to an HTTPS server|malformed HTTP [a-z ]{1,20}"\\x15\\x03/.test(said))
    return ['plain HTTP', 'speaks HTTPS', 'Set the scheme to HTTPS in'];
  if (probe.action === 'grpc') {
    const isHttp =
      /server preface|does not implement the grpc health/.test(said) ||
      (/failed to connect service/.test(said) &&
        others.some((other) => other.action !== 'grpc' && isPassing(subject, other)));
    return isHttp ? ['gRPC', 'does not answer that protocol', 'Use httpGet or tcpSocket in'] : undefined;
  }
  const usesTls =
    others.some(({ scheme }) => scheme === 'HTTPS') ||
    declaredPorts(pod).some(({ name, number }) => name === 'https' && number === portNumber(pod, probe));
  if (isGarbled && usesTls && probe.scheme !== 'HTTPS')
    return ['plain HTTP', 'speaks HTTPS', 'Set the scheme to HTTPS in'];
  // An HTTP/2 server begins with a SETTINGS frame.
  if (/malformed HTTP [a-z ]{1,20}"\\x00\\x00/.test(said) || (isGarbled && isAlsoProbedBy('grpc')))
    return ['HTTP/1', 'speaks gRPC or HTTP/2', 'Use grpc in place of httpGet in'];
  const isOther =
    /malformed HTTP/.test(said) || (/: EOF$|connection reset by peer/.test(said) && (failure?.count ?? 0) > 2);
  return isOther ? ['HTTP', 'speaks another protocol', 'Use tcpSocket in place of httpGet in'] : undefined;
}

/** What is wrong with the probe itself, where the evidence tells. */
export function explainWrongProbe(subject: ProbeSubject): Explanation | undefined {
  const { pod, container, kind, failure, context } = subject;
  const probe = probeOf(container, kind);
  const [asks, server, remedy] = findProtocols(subject, probe) ?? [];
  if (asks) {
    const why = `its ${kind} probe speaks ${asks}, but the server${probe.port ? ` on port ${probe.port}` : ''} ${server}`;
    return {
      diagnosis: 'ProbeProtocolWrong',
      why,
      fix: editFix(`${remedy} the ${kind} probe,`, pod, context),
      confirmed: true,
    };
  }
  // runc's words, a shell's, and crun's: https://github.com/containers/crun/blob/ba38286f7d/src/libcrun/utils.c
  const absent =
    /exec: \\?"([\w./-]{1,100})\\?": (?:executable file not found|stat )|sh: (?:(?:line )?\d{1,3}: )?([\w./-]{1,100}): (?:command )?not found|executable file `([\w./-]{1,100})` not found/.exec(
      failure?.message ?? '',
    );
  if (absent) {
    const program = absent[1] ?? absent[2] ?? absent[3];
    return {
      diagnosis: 'ProbeCommandMissing',
      why: `its ${kind} probe runs ${program}, which its image does not have`,
      fix: editFix(`Use httpGet, tcpSocket, grpc or a command that the image has in the ${kind} probe,`, pod, context),
      confirmed: true,
    };
  }
  const code = /statuscode: (40[134])/.exec(failure?.message ?? '')?.[1];
  if (code === undefined) return explainPort(subject, probe);
  const remedy404 = code === '404' ? 'one that the server has' : 'one that needs no login';
  const fix = editFix(`Change the path of the ${kind} probe to ${remedy404}`, pod, context);
  return {
    diagnosis: 'ProbePathWrong',
    why: `its ${kind} probe asks ${probe.path ?? 'for a path'}, and gets ${code}`,
    fix,
  };
}

/** A probe that is aimed rightly, and kills the container all the same. With no `ending`, its first kill is due. */
export function explainKill(
  { pod, container, kind, failure, context }: ProbeSubject,
  ending?: Termination,
): Explanation {
  const probe = probeOf(container, kind);
  const said = failure?.message ?? '';
  const isFirstRound = probe.kind === undefined || !ending || fitsKill(pod, probe, ending);
  if (NO_ANSWER.test(said) && isFirstRound) {
    const after =
      probe.kind === undefined ? '' : ` about ${formatDuration(Math.max(SECOND, timeToKill(probe)))} after its start,`;
    const remedy =
      kind === 'startup'
        ? 'Raise failureThreshold of the startupProbe'
        : 'Add a startupProbe, or raise initialDelaySeconds of the liveness probe,';
    return {
      diagnosis: 'ProbeTooEarly',
      why: `its ${kind} probe kills it${after} before it listens`,
      fix: editFix(remedy, pod, context),
    };
  }
  if (TIMED_OUT.test(said)) {
    const fix = editFix(
      `Raise timeoutSeconds of the ${kind} probe${isFirstRound ? ', and add a startupProbe if it is slow only at its start,' : ', or give the container more CPU,'}`,
      pod,
      context,
    );
    return {
      diagnosis: 'ProbeTimesOut',
      why: `its ${kind} probe gets no answer within ${probe.timeout ?? 1}s, and kills it`,
      fix,
    };
  }
  const fix = editFix(`Make container ${container.name} pass its ${kind} probe, or relax the probe`, pod, context);
  const why = failure
    ? `it fails its ${kind} probe, which kills it`
    : `each run ends just when a failing ${kind} probe would kill it`;
  return { diagnosis: 'KilledByProbe', why, fix };
}

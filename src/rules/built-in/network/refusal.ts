/** Why a ready pod refuses the port that its Service sends to, and how long that may be only a slow start. */

import type { Pod } from '../../../graph/kinds/pods.ts';
import { readLog } from '../../../logs/read-log.ts';
import { latest } from '../../../model/time.ts';
import { listing } from '../../../model/wording.ts';
import { findWideSelector } from '../../advisories/wide-selector.ts';
import { runningLog } from '../../calls/witness.ts';
import { quoteLog } from '../../explanation.ts';
import type { Advisory, Finding } from '../../finding.ts';
import { editFix } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { editedAt } from '../../timestamps.ts';
import { containersOf, declaredPorts, readySince, startedAt } from '../pod/containers.ts';
import { portState, vouchedPorts } from '../pod/ports.ts';
import type { Service, ServicePort } from './backends.ts';
import { isOnlyScraped } from './port-use.ts';
import { findPortMismatch } from './service-wiring.ts';

export interface Refusal {
  service: Service;
  servicePort: ServicePort;
  pod: Pod;
  port: number;
  /** Another workload behind the Service does listen there. */
  othersAnswer: boolean;
}

type Reading = Advisory & Pick<Finding, 'state' | 'since'>;

const MOST_OTHER_PORTS = 4;

function readLoopback({ pod, port }: Refusal, context: Context): Reading | undefined {
  const listeners = containersOf(pod).flatMap((container) => {
    const { listeners: all } = readLog(runningLog(pod, container, context)?.lines ?? []);
    return all.filter((listener) => listener.port === port).map((listener) => ({ ...listener, container }));
  });
  const [first] = listeners;
  if (!first || !listeners.every(({ isLoopback }) => isLoopback)) return undefined;
  return {
    state: 'blocked',
    reason: 'PortClosed',
    diagnosis: 'ListensOnLoopback',
    message: `Nothing listens at its pods' address on port ${port}: container ${first.container.name} listens on loopback only`,
    evidence: [quoteLog(first.line, pod.name)],
    fix: editFix(`Make container ${first.container.name} listen on 0.0.0.0:${port}`, pod, context),
  };
}

function readWideSelector({ service, pod, port, othersAnswer }: Refusal, context: Context): Reading | undefined {
  if (!othersAnswer || declaredPorts(pod).some(({ number }) => number === port)) return undefined;
  const [advisory] = findWideSelector(service, context);
  return advisory && { ...advisory, state: 'blocked' };
}

/** The target port is not declared. That is a fault if the pod is up on another port, or may be. */
function readWrongPort(
  { service, servicePort, pod, port, othersAnswer }: Refusal,
  context: Context,
): Reading | undefined {
  const declared = declaredPorts(pod)
    .filter(({ protocol }) => protocol === 'TCP')
    .map(({ number }) => number);
  if (declared.includes(port) || othersAnswer) return undefined;
  const mismatch = findPortMismatch(service, [pod], servicePort.port, context);
  if (mismatch?.diagnosis === 'ServiceProtocolWrong') return { ...mismatch, state: 'blocked' };
  const logged = containersOf(pod)
    .flatMap((container) => readLog(runningLog(pod, container, context)?.lines ?? []).listeners)
    .flatMap((listener) => (listener.isLoopback || listener.port === port ? [] : listener.port));
  const candidates = new Set([...vouchedPorts(pod, context).map((one) => one.port), ...declared, ...logged]);
  // A port for metrics often opens long before the main one, and is not where its traffic should go.
  const scraped = declaredPorts(pod).filter(({ name }) => isOnlyScraped(service, { name }));
  const isBeside = (other: number): boolean =>
    !isOnlyScraped(service, servicePort) && scraped.some(({ number }) => number === other);
  const others = [...candidates]
    .filter((other) => other !== port && !isBeside(other))
    .slice(0, MOST_OTHER_PORTS)
    .map((other) => ({ port: other, ...portState(pod, other, context) }));
  const open = others.filter(({ outcome }) => outcome === 'listening');
  const meant =
    open.length > 0 ? open : others.filter(({ port, outcome }) => outcome === 'unproven' && declared.includes(port));
  // A port that the Service already sends to is not what was meant here.
  const taken = (service.body.spec?.ports ?? []).map(({ port, targetPort = String(port) }) => targetPort);
  const isTaken = (other: number): boolean =>
    taken.includes(String(other)) ||
    declaredPorts(pod).some(({ name = '', number }) => number === other && taken.includes(name));
  if (meant.length === 0) return undefined;
  const free = meant.map((one) => one.port).filter((other) => !isTaken(other));
  const hint = free.length === 1 ? `; did you mean ${free[0]}?` : '';
  const remedy = `Change targetPort ${port} to ${free.length === 1 ? free[0] : 'the port that the pods listen on'}`;
  return {
    state: 'blocked',
    reason: 'PortMismatch',
    diagnosis: 'TargetPortWrong',
    message: `Nothing listens on targetPort ${port}${hint}`,
    since: latest(open.map(({ openedAt }) => openedAt)),
    evidence: [
      `The pod ${open.length > 0 ? 'answers on' : 'declares'} ${listing(meant.map((one) => String(one.port)))}`,
    ],
    fix: editFix(remedy, service, context),
  };
}

function readClosedPort({ pod, port }: Refusal, context: Context): Reading {
  const declarer = declaredPorts(pod).find(({ number }) => number === port)?.container;
  const own = containersOf(pod).filter(({ name, role }) => (declarer ? name === declarer : role === 'main'));
  const other = vouchedPorts(pod, context).find(({ container }) => own.some(({ name }) => name === container));
  // A probe that runs a command inside the pod passes for a server on loopback, but also for one that is not up yet.
  // So does a management port, which may open well before the main one.
  const callsItselfReady = own.every(({ spec }) => spec.readinessProbe);
  const subject = own.length === 1 ? `container ${own[0]?.name}` : 'the server';
  return {
    state: other || callsItselfReady ? 'struggling' : 'slow',
    reason: 'PortClosed',
    diagnosis: other || callsItselfReady ? 'NotListening' : undefined,
    message: `Nothing listens at its pods' address on port ${port}${other || callsItselfReady ? ', although they are ready' : ''}`,
    evidence: other ? [`The pod answers on ${other.port}`] : [],
    fix: editFix(`Make ${subject} listen on 0.0.0.0:${port}, not on 127.0.0.1 or another port,`, pod, context),
  };
}

export function readRefusal(refusal: Refusal, context: Context): Reading {
  const { service, pod, port } = refusal;
  const reading =
    readLoopback(refusal, context) ??
    readWideSelector(refusal, context) ??
    readWrongPort(refusal, context) ??
    readClosedPort(refusal, context);
  return {
    ...reading,
    since: latest([reading.since, editedAt(service), readySince(pod), ...containersOf(pod).map(startedAt)]),
    evidence: [`Pod ${pod.name} refused a connection to port ${port}`, ...(reading.evidence ?? [])],
    confirmed: true,
  };
}

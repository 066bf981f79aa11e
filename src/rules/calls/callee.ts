/** Finds what a container failed to reach, from its log and its settings. */

import type { Pod } from '../../graph/kinds/pods.ts';
import type { LogLine } from '../../logs/log-line.ts';
import { addressesIn } from '../../logs/mentions.ts';
import { connectionErrors } from '../../logs/read-log.ts';
import { selects } from '../../model/selector.ts';
import { backendsOf, readyCount, type Service } from '../built-in/network/backends.ts';
import type { LoggedFault } from '../built-in/pod/container-log.ts';
import type { Context } from '../rule.ts';
import { callsOf, type Destination, findDestination, type KnownCall, mentionOf } from './calls.ts';
import { explainWrongAddress } from './wrong-address.ts';

export interface Callee {
  call: KnownCall;
  destination?: Destination;
}

export const LOOPBACK = /^(?:localhost|127\.0\.0\.1)$/;
const NEARBY_ERRORS = 5;

export function hasNoBackend(service: Service, context: Context): boolean {
  return service.body.spec?.type !== 'ExternalName' && readyCount(backendsOf(service, context)) === 0;
}

/** Its peers' Service is down because it is, not the other way round. */
export function isOwnService({ metadata, namespace }: Pod, service: Service): boolean {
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

export function findCallee(fault: LoggedFault): Callee | undefined {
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

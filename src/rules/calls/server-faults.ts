/** A server that is up but turns its clients away. It is the one cause, however many clients crash. */

import { SERVICE } from '../../graph/kinds/network.ts';
import type { Pod } from '../../graph/kinds/pods.ts';
import { findSignature } from '../../logs/signatures.ts';
import { backendsOf, type Service } from '../built-in/network/backends.ts';
import type { LoggedFault } from '../built-in/pod/container-log.ts';
import { describeEvent, withReason } from '../events.ts';
import type { Explanation } from '../explanation.ts';
import { callsOf, findDestination, mentionOf } from './calls.ts';

/** The usual port of each kind of server, by the words of its errors and drivers. */
const SERVERS: [RegExp, number][] = [
  [/too many clients|connection slots|read-only transaction|postgres|psql|psycopg|\bpq:/i, 5432],
  [/number of clients|read only replica|redis/i, 6379],
  [/NotWritablePrimary|mongo/i, 27017],
  [/too many connections|max_user_connections|ER_CON_COUNT|read-only option/i, 3306],
];

const FAULTS = {
  TooManyConnections: {
    does: 'has too many connections, and takes no more',
    fix: "Raise the server's limit on connections (max_connections), or make its clients' pools smaller",
  },
  DatabaseReadOnly: {
    does: 'is read-only, and refuses writes',
    fix: 'Send writes to the primary, or make this server writable if it is the primary',
  },
};

/** Its own probes get the same answer as its clients. */
function probeRefusal(
  pods: readonly Pod[],
  { signature, context }: LoggedFault,
): { pod: Pod; line: string } | undefined {
  for (const pod of pods) {
    const event = withReason(context.events(pod), 'Unhealthy').findLast(
      ({ message }) => findSignature(message.slice(0, 4000))?.code === signature.code,
    );
    if (event) return { pod, line: `${describeEvent(event)} (pod ${pod.name})` };
  }
  return undefined;
}

function findServer(fault: LoggedFault): { server: Service | Pod; evidence: string[] } | undefined {
  const { pod, container, line, context } = fault;
  const port = SERVERS.find(([words]) => words.test(line.text))?.[1];
  const isOfSort = ({ body }: Service): boolean => body.spec?.ports?.some((one) => one.port === port) ?? false;
  const called = callsOf(pod, container, context).flatMap(
    ({ host }) => findDestination(host, pod.namespace, context) ?? [],
  );
  const named = called.find((destination) => mentionOf(line, destination))?.service;
  const ofSort = [...new Set(called.flatMap(({ service }) => (service && isOfSort(service) ? service : [])))];
  const known = named ?? (ofSort.length === 1 ? ofSort[0] : undefined);
  // Its address may be in a Secret, which is never read.
  const candidates = known ? [known] : context.all(SERVICE).filter(isOfSort);
  const refusal = probeRefusal([...new Set(candidates.flatMap((service) => backendsOf(service, context).pods))], fault);
  if (refusal) return { server: refusal.pod, evidence: [refusal.line] };
  return known && { server: known, evidence: [] };
}

export function explainServerFault(fault: LoggedFault): Explanation {
  const diagnosis = fault.signature.code === 'DatabaseReadOnly' ? 'DatabaseReadOnly' : 'TooManyConnections';
  const { does, fix } = FAULTS[diagnosis];
  const { server, evidence } = findServer(fault) ?? {};
  if (!server) return { diagnosis, why: `the server that it calls ${does}`, fix };
  const message = `The server ${does}`;
  return {
    diagnosis,
    why: `${server.kind} ${server.name} ${does}`,
    evidence,
    fix,
    blames: { ref: server, reason: 'RefusesClients', message },
  };
}

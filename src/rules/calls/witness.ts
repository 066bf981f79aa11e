/** The second witness for wiring that looks wrong while all is Ready: what the callers have logged. */

import type { LogFact } from '../../graph/facts.ts';
import type { Pod } from '../../graph/kinds/pods.ts';
import type { LogLine } from '../../logs/log-line.ts';
import { connectionErrors, readLog } from '../../logs/read-log.ts';
import { count } from '../../model/wording.ts';
import type { Service } from '../built-in/network/backends.ts';
import { type Container, containersOf } from '../built-in/pod/containers.ts';
import { quoteLog } from '../explanation.ts';
import type { Context } from '../rule.ts';
import { type Destination, findDestination, mentionOf } from './calls.ts';

export interface Complaint {
  evidence: string[];
  /** It keeps coming, and the caller does not say that it can do without. */
  isSerious: boolean;
}

const REPEATED = 3;
const MOST_CALLERS = 5;
const CAN_DO_WITHOUT = /fall(?:s|ing)?[ -]?back|disabled|optional|skipping|ignor(?:ed|ing)|continuing|without/i;

interface Sought extends Pick<Destination, 'name' | 'service'> {
  port?: number;
  /** Earlier lines are about a time when it was not up yet. */
  since?: number;
}

function linesAbout({ lines, times }: LogFact, sought: Sought): LogLine[] {
  const found = connectionErrors(readLog(lines)).filter((line) => {
    const mention = mentionOf(line, sought);
    const isOfPort = mention?.port === undefined || sought.port === undefined || mention.port === sought.port;
    return mention && isOfPort && (times?.[line.index] ?? Infinity) >= (sought.since ?? 0);
  });
  // Without times, only its place shows that a complaint is not over.
  const isRecent = times !== undefined || (found.at(-1)?.index ?? 0) >= lines.length / 2;
  return isRecent ? found : [];
}

export function complaintIn(log: LogFact | undefined, sought: Sought, pod?: string): Complaint | undefined {
  const lines = log ? linesAbout(log, sought) : [];
  const last = lines.at(-1);
  if (!last) return undefined;
  const times = lines.length > 1 ? [`The log has ${count(lines.length, 'recent line')} like it`] : [];
  return {
    evidence: [quoteLog(last, pod), ...times],
    isSerious: lines.length >= REPEATED && !CAN_DO_WITHOUT.test(last.text),
  };
}

export function runningLog(pod: Pod, { name, status }: Container, context: Context): LogFact | undefined {
  const { running } = status.state ?? {};
  return running && context.log(pod, { container: name, run: 'running', startedAt: running.startedAt });
}

/** The running containers whose env or arguments name this Service. */
export function callersOf(service: Service, context: Context): { pod: Pod; container: Container }[] {
  const atHand = context.atHand();
  return context.callersAtHand(service).flatMap((pod) =>
    containersOf(pod)
      .filter(({ status }) => status.state?.running ?? status.restartCount)
      .filter(({ setup }) =>
        setup.calls?.some(
          ({ host = '', isOff }) => !isOff && findDestination(host, pod.namespace, atHand)?.service === service,
        ),
      )
      .map((container) => ({ pod, container })),
  );
}

/** Asks for the logs of a few callers, and reads any other log of the namespace that is at hand. */
export function complaintAbout(
  service: Service,
  about: Pick<Sought, 'port' | 'since'>,
  context: Context,
): Complaint | undefined {
  const byWorkload = new Map(
    callersOf(service, context).map((caller) => [
      caller.pod.metadata.ownerReferences?.[0]?.name ?? caller.pod.name,
      caller,
    ]),
  );
  const asked = [...byWorkload.values()].slice(0, MOST_CALLERS).flatMap(({ pod, container }) => {
    const log = runningLog(pod, container, context);
    return log ? { ...log, pod } : [];
  });
  const sought = { name: service.name, service, ...about };
  const others = context.logsComplainingOf([service.name, service.body.spec?.clusterIP ?? '']);
  const complaints = [...asked, ...others].flatMap((log) => {
    const complaint = complaintIn(log, sought, log.pod.name);
    // A caller that it brought down could say so only once.
    return complaint
      ? { ...complaint, isSerious: complaint.isSerious || (!log.running && log.times !== undefined) }
      : [];
  });
  return complaints.find(({ isSerious }) => isSerious) ?? complaints[0];
}

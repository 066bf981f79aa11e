import { type LogFact, logKey } from '../graph/facts.ts';
import type { Judgement } from '../judge/judgement.ts';
import { linesWorthKeeping } from '../logs/read-log.ts';
import type { QueuedRequest } from './evidence-queue.ts';

type Request = NonNullable<Judgement['logRequests']>[number];

export interface LogQuery {
  namespace: string;
  pod: string;
  container: string;
  previous: boolean;
  tailLines: number;
  sinceSeconds: number | undefined;
}

export interface LogLine {
  text: string;
  time: number | undefined;
}

/** A Java stack trace alone can take a hundred lines. */
const TAIL_LINES = 300;
/** What a container that is up wrote long ago says nothing of the present. */
const RECENT_SECONDS = 10 * 60;

async function fetchLog(
  readLog: (query: LogQuery) => Promise<LogLine[]>,
  { pod, container, run }: Request,
): Promise<LogFact> {
  const running = run === 'running' || undefined;
  const isServing =
    running && pod.body.status?.containerStatuses?.some(({ name, ready }) => name === container && ready);
  const sinceSeconds = isServing ? RECENT_SECONDS : undefined;
  const query = { namespace: pod.namespace ?? '', pod: pod.name, container, tailLines: TAIL_LINES, sinceSeconds };
  let all = await readLog({ ...query, previous: run === 'previous' });
  // The container may have ended or restarted since its status was read.
  if (all.length === 0 && !running) all = await readLog({ ...query, previous: run !== 'previous' }).catch(() => []);
  const kept = linesWorthKeeping(all.map(({ text }) => text)).flatMap((index) => all[index] ?? []);
  const lines = kept.map(({ text }) => text);
  return { fact: 'log', subject: pod.key, container, lines, times: kept.map(({ time }) => time ?? 0), running };
}

/** `readLog` gives no lines where the container has no such run. */
export function logEvidence<Client>(
  { logRequests = [] }: Judgement,
  readLog: (client: Client, query: LogQuery, signal: AbortSignal) => Promise<LogLine[]>,
): QueuedRequest<Client>[] {
  return logRequests.map((request) => {
    const { pod, container, run, startedAt } = request;
    return {
      key: logKey({ subject: pod.key, container, running: run === 'running' }),
      subject: pod.key,
      version: `${pod.metadata.uid}/${startedAt}`,
      alike: `${pod.metadata.ownerReferences?.[0]?.uid ?? pod.key}/${container}`,
      grows: run === 'running',
      source: 'pod logs',
      fetch: (client, signal) => fetchLog((query) => readLog(client, query, signal), request),
    };
  });
}

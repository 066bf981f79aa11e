import { type LogFact, logKey } from '../graph/facts.ts';
import type { Judgement } from '../judge/judgement.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { readLogs } from '../kube/pod-logs.ts';
import { linesWorthKeeping } from '../logs/read-log.ts';
import { timeOf } from '../model/time.ts';
import type { EvidenceRequest } from './evidence.ts';

type Request = NonNullable<Judgement['logRequests']>[number];

/** A Java stack trace alone can take a hundred lines. */
const TAIL_LINES = 300;
/** What a container that is up wrote long ago says nothing of the present. */
const RECENT_SECONDS = 10 * 60;

async function fetchLog(client: KubeClient, { pod, container, run }: Request, signal: AbortSignal): Promise<LogFact> {
  const running = run === 'running' || undefined;
  const read = async (previous: boolean): Promise<string> => {
    const isServing =
      running && pod.body.status?.containerStatuses?.some(({ name, ready }) => name === container && ready);
    const sinceSeconds = isServing ? RECENT_SECONDS : undefined;
    const options = { tailLines: TAIL_LINES, timestamps: true, sinceSeconds, retry: false, signal, previous };
    const text = await readLogs(client, { namespace: pod.namespace ?? '', pod: pod.name, container }, options);
    // The kubelet's answer, with status 200, for a container that it has since removed.
    return text.startsWith('unable to retrieve container logs') ? '' : text;
  };
  let text = await read(run === 'previous').catch((error: unknown) =>
    hasCode(error, 400) ? '' : Promise.reject(error),
  );
  // The container may have ended or restarted since its status was read.
  if (text === '' && !running) text = await read(run !== 'previous').catch(() => '');
  const stamped = text
    .split('\n')
    .map((line) => /^(\d{4}-\d\d-\d\dT[^ ]{8,30}) (.*)$/s.exec(line) ?? [line, undefined, line]);
  const kept = linesWorthKeeping(stamped.map(([, , line = '']) => line)).map((index) => stamped[index] ?? []);
  const lines = kept.map(([, , line = '']) => line);
  return { fact: 'log', subject: pod.key, container, lines, times: kept.map(([, time]) => timeOf(time) ?? 0), running };
}

export function logEvidence({ logRequests = [] }: Judgement): EvidenceRequest[] {
  return logRequests.map((request) => {
    const { pod, container, run, startedAt } = request;
    return {
      key: logKey({ subject: pod.key, container, running: run === 'running' }),
      subject: pod.key,
      version: `${pod.metadata.uid}/${startedAt}`,
      alike: `${pod.metadata.ownerReferences?.[0]?.uid ?? pod.key}/${container}`,
      grows: run === 'running',
      source: 'pod logs',
      fetch: (client, signal) => fetchLog(client, request, signal),
    };
  });
}

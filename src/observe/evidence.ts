import type { Judgement } from '../judge/judgement.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { readLogs } from '../kube/pod-logs.ts';
import { timeOf } from '../model/time.ts';
import { EvidenceQueue, type QueuedRequest } from './evidence-queue.ts';
import { helmEvidence } from './helm-evidence.ts';
import { type LogLine, type LogQuery, logEvidence } from './log-evidence.ts';
import type { Observer } from './observer.ts';

export type EvidenceRequest = QueuedRequest<KubeClient>;

const STAMPED = /^(\d{4}-\d\d-\d\dT[^ ]{8,30}) (.*)$/s;

async function readLog(client: KubeClient, query: LogQuery, signal: AbortSignal): Promise<LogLine[]> {
  const { namespace, pod, container, ...selection } = query;
  const options = { ...selection, timestamps: true, retry: false, signal };
  const log = await readLogs(client, { namespace, pod, container }, options).catch((error: unknown) =>
    hasCode(error, 400) ? '' : Promise.reject(error),
  );
  // The kubelet's answer, with status 200, for a container that it has since removed.
  if (log === '' || log.startsWith('unable to retrieve container logs')) return [];
  return log.split('\n').map((line) => {
    const [, time, text = line] = STAMPED.exec(line) ?? [];
    return { text, time: timeOf(time) };
  });
}

/** Evidence on demand, from a cluster's own API. */
export class EvidenceFetcher extends EvidenceQueue<KubeClient> {
  constructor(observer: Observer, refresh?: number, { logs = true }: { logs?: boolean } = {}) {
    const requestsOf = (judgement: Judgement): EvidenceRequest[] => [
      ...(logs ? logEvidence(judgement, readLog) : []),
      ...helmEvidence(judgement, observer.graph),
    ];
    super(observer, requestsOf, refresh);
  }
}

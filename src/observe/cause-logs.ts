import type { Judgement, RootCause } from '../judge/judgement.ts';
import { hasCode } from '../kube/errors.ts';
import { readLogs } from '../kube/pod-logs.ts';
import { messageOf } from '../model/errors.ts';
import { SECOND } from '../model/time.ts';
import type { Observer } from './observer.ts';

const TAIL_LINES = 5;
/** Keeps the number of requests from growing with the number of broken pods. */
const MOST_LOGS = 12;
/** A kubelet that is down must not hold the verdict up. */
const TIME_LIMIT = 4 * SECOND;

async function fetchLog({ client, graph }: Observer, { ref, key, log }: RootCause): Promise<void> {
  if (!log) return;
  const container = { namespace: ref.namespace ?? '', pod: ref.name, container: log.container };
  const options = { tailLines: TAIL_LINES, limitBytes: 64_000, retry: false, signal: AbortSignal.timeout(TIME_LIMIT) };
  const read = async (previous: boolean): Promise<string> => {
    const text = await readLogs(client, container, { ...options, previous });
    // The kubelet's answer, with status 200, for a container that it has since removed.
    return text.startsWith('unable to retrieve container logs') ? '' : text;
  };
  // The container may have ended or restarted since its status was read.
  const text = (await read(log.previous)) || (await read(!log.previous).catch(() => ''));
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  graph.putFact({ fact: 'log', subject: key, container: log.container, lines: lines.slice(-TAIL_LINES) });
}

/** Puts the last log lines of the containers at the root of these failures into the graph. Gives warnings. */
export async function fetchCauseLogs(observer: Observer, judgements: readonly Judgement[]): Promise<string[]> {
  const roots = judgements.flatMap(({ status, root }) => (status === 'Degraded' && root?.log ? root : []));
  const distinct = [...new Map(roots.map((root) => [root.key, root])).values()];
  const outcomes = await Promise.allSettled(distinct.slice(0, MOST_LOGS).map((root) => fetchLog(observer, root)));
  const warnings = outcomes.flatMap((outcome) => {
    if (outcome.status === 'fulfilled' || hasCode(outcome.reason, 400, 404)) return [];
    return hasCode(outcome.reason, 403)
      ? 'Not allowed to read pod logs'
      : `Could not read a pod's log: ${messageOf(outcome.reason)}`;
  });
  return [...new Set(warnings)];
}

import type { Bundle } from '../files/formats/bundle.ts';
import type { Fact, LogFact } from '../graph/facts.ts';
import type { Graph } from '../graph/graph.ts';
import { type ContainerStatus, POD, type Pod } from '../graph/kinds/pods.ts';
import { MINUTE, timeOf } from '../model/time.ts';

/** The kubelet forgets a crash loop after a run of this length. */
const LONG_RUN = 10 * MINUTE;

function logFacts(pod: Pod, status: ContainerStatus, { logs, capturedAt = Infinity }: Bundle): LogFact[] {
  const container = status.name ?? '';
  const source = { namespace: pod.namespace ?? '', pod: pod.name, container };
  const fact = { fact: 'log', subject: pod.key, container } as const;
  const latest = logs.lines({ ...source, isPrevious: false });
  const previous = logs.lines({ ...source, isPrevious: true });
  const { running } = status.state ?? {};
  if (!running) {
    // While a container waits to restart, both are from the run that ended, unless it restarted during the capture.
    const lines = status.state?.terminated ? (latest ?? previous) : (previous ?? latest);
    return lines ? [{ ...fact, lines }] : [];
  }
  const hasJustRestarted = capturedAt - (timeOf(running.startedAt) ?? 0) < LONG_RUN;
  if (previous && hasJustRestarted) return [{ ...fact, lines: previous }];
  return latest ? [{ ...fact, lines: latest, running: true } as LogFact] : [];
}

/** What a bundle proves beside its objects. */
export function* bundleFacts(bundle: Bundle, graph: Graph): Generator<Fact> {
  for (const list of bundle.completeLists) yield { fact: 'list', ...list };
  for (const pod of graph.inScope(POD) as Iterable<Pod>) {
    const { initContainerStatuses = [], containerStatuses = [] } = pod.body.status ?? {};
    for (const status of [...initContainerStatuses, ...containerStatuses]) yield* logFacts(pod, status, bundle);
  }
}

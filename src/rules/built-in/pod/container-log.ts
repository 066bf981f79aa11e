import type { Pod, Termination } from '../../../graph/kinds/pods.ts';
import type { LogLine } from '../../../logs/log-line.ts';
import { type LogReading, readLog } from '../../../logs/read-log.ts';
import type { Signature } from '../../../logs/signatures.ts';
import { redactText } from '../../../model/redact.ts';
import { quoteLog } from '../../explanation.ts';
import type { Context } from '../../rule.ts';
import { type Container, containersOf } from './containers.ts';

export interface ContainerLog extends LogReading {
  /** The replica whose log this is, where the pod's own was not fetched. */
  replica?: string;
}

/** A line with a known signature, and all that is needed to join it to the objects. */
export interface LoggedFault {
  pod: Pod;
  container: Container;
  log: LogReading;
  line: LogLine;
  signature: Signature;
  context: Context;
}

const LAST_LINES = 5;

/** Equal for replicas that are in the same trouble, as far as their statuses tell. */
function symptomOf(pod: Pod, name: string): string {
  const { status } = containersOf(pod).find((container) => container.name === name) ?? {};
  const ending = status?.state?.terminated ?? status?.lastState?.terminated;
  const { ownerReferences, labels } = pod.metadata;
  return JSON.stringify([
    ownerReferences?.[0]?.name ?? pod.name,
    labels?.['controller-revision-hash'],
    ending?.exitCode ?? status?.ready,
  ]);
}

/** The log of the run that ended so, or else of the one that is up. */
export function readContainerLog(
  pod: Pod,
  container: Container,
  ending: Termination | undefined,
  context: Context,
): ContainerLog {
  const { name, status } = container;
  const endedRun = ending === status.state?.terminated ? 'ended' : 'previous';
  const own = context.log(pod, {
    container: name,
    run: ending ? endedRun : 'running',
    startedAt: (ending ?? status.state?.running)?.startedAt,
  });
  if (own) return readLog(own.lines);
  // A container that has never ended has one run, whatever its log is marked as.
  const isOfRun = (running: boolean | undefined): boolean => (ending ? !running : running || !status.restartCount);
  const symptom = symptomOf(pod, name);
  const borrowed = context.findReplicaLog(
    pod,
    (log) => log.container === name && isOfRun(log.running) && symptomOf(log.pod, name) === symptom,
  );
  if (borrowed) return { ...readLog(borrowed.lines), replica: borrowed.pod === pod ? undefined : borrowed.pod.name };
  // With terminationMessagePolicy FallbackToLogsOnError, this is the end of the log.
  return readLog(redactText(ending?.message ?? '').split('\n'));
}

/** The telling line and the line that explains it, or else the last lines. */
export function logEvidence({ lines, telling, known, replica }: ContainerLog): string[] {
  const quoted = telling ? [...new Set([known ?? telling, telling])] : lines.slice(-LAST_LINES);
  return [...new Set(quoted.map((line) => quoteLog(line, replica)))];
}

/** A container that works now, but died a short while ago. */

import type { Pod, Termination } from '../../graph/kinds/pods.ts';
import { formatDuration, formatTime, HOUR, MINUTE, SECOND, timeOf } from '../../model/time.ts';
import { count } from '../../model/wording.ts';
import { type Container, containersOf, lengthOf, readySince, startedAt, titleOf } from '../built-in/pod/containers.ts';
import { REPEATED_RESTARTS } from '../built-in/pod/crashes.ts';
import { describeExit } from '../built-in/pod/exits.ts';
import type { Advisory } from '../finding.ts';
import { editFix, kubectlOn } from '../fixes.ts';
import type { Context } from '../rule.ts';

const RECENTLY = HOUR;
/** Times are cut to the second, at both ends. */
const PRECISION = 2 * SECOND;
/** A clean end and SIGTERM, which is how containers stop when their node shuts down. */
const ORDERLY_EXITS = [0, 143];

/** Many programs exit a few times while what they need is starting. That is over, and no news. */
function diedAtWork(pod: Pod, container: Container, ending: Termination): boolean {
  if (ending.reason === 'OOMKilled') return true;
  if (ending.reason === 'Unknown' || ending.reason === 'RestartingAllContainers') return false;
  const needed = (readySince(pod) ?? 0) - (startedAt(container) ?? 0);
  if (lengthOf(ending) <= Math.max(0, needed) + PRECISION) return false;
  const isRepeated = (container.status.restartCount ?? 0) >= REPEATED_RESTARTS;
  if (ORDERLY_EXITS.includes(ending.exitCode ?? 0) && !isRepeated) return false;
  return lengthOf(ending) >= MINUTE;
}

export function findRecentRestarts(pod: Pod, context: Context): Advisory[] {
  const { containerStatuses = [], initContainerStatuses = [] } = pod.body.status ?? {};
  const hasRestarted = ({ restartCount }: Container['status']): boolean => Boolean(restartCount);
  if (!containerStatuses.some(hasRestarted) && !initContainerStatuses.some(hasRestarted)) return [];
  return containersOf(pod).flatMap((container): Advisory[] => {
    const { restartCount = 0, lastState } = container.status;
    const ending = container.role === 'init' ? undefined : lastState?.terminated;
    const ended = timeOf(ending?.finishedAt);
    if (!ending || !ended || !diedAtWork(pod, container, ending) || context.hasPassed(ended + RECENTLY)) return [];
    const readLog = {
      text: 'Read the log of the run that ended',
      command: kubectlOn(context, 'logs', pod, '-c', container.name, '--previous'),
    };
    const isOutOfMemory = ending.reason === 'OOMKilled';
    return [
      {
        reason: 'RecentRestarts',
        message: `${titleOf(container)} ${describeExit(ending)} within the last hour, and may do so again`,
        evidence: [
          `It ended at ${formatTime(ended)} after ${formatDuration(lengthOf(ending))}; the pod has had ${count(restartCount, 'restart')} of it`,
        ],
        fix: isOutOfMemory ? [readLog, editFix('If it has no leak, give it more memory', pod, context)] : readLog,
      },
    ];
  });
}

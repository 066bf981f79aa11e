import { CONFIG_MAP, SECRET } from '../../../graph/kinds/configuration.ts';
import type { Pod, Termination } from '../../../graph/kinds/pods.ts';
import { maxBy } from '../../../model/order.ts';
import { MINUTE, timeOf } from '../../../model/time.ts';
import { mountedConfiguration } from '../../calls/calls.ts';
import type { Finding } from '../../finding.ts';
import { kubectlOn } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { editedAt } from '../../timestamps.ts';
import { type Container, titleOf } from './containers.ts';
import type { Exit } from './exits.ts';

/** The kubelet's longest back-off, and a minute for the start itself. */
const LONGEST_WAIT = 6 * MINUTE;

export interface LaterChange {
  time: number;
  what: string;
}

/** What has changed since the run that crashed began, so that the next one may well work. */
export function findLaterChange(
  pod: Pod,
  container: Container,
  ending: Termination,
  exit: Exit,
  context: Context,
): LaterChange | undefined {
  const sources = [...(container.setup.envSources ?? []), ...mountedConfiguration(pod, container)];
  const edits = sources.map(({ kind, name = '' }) => {
    const source = kind === 'Secret' ? context.get(SECRET, name) : context.get(CONFIG_MAP, name);
    return { time: source && editedAt(source), what: `${kind}/${name} changed` };
  });
  const last = maxBy([...edits, ...(exit.fixedAt ? [exit.fixedAt] : [])], ({ time }) => time ?? 0);
  const started = timeOf(ending.startedAt) ?? Infinity;
  const hasHadTime =
    last?.time !== undefined && context.hasPassed(Math.max(last.time, timeOf(ending.finishedAt) ?? 0) + LONGEST_WAIT);
  return last?.time !== undefined && last.time > started && !hasHadTime
    ? { time: last.time, what: last.what }
    : undefined;
}

export function awaitingRestart(
  pod: Pod,
  container: Container,
  { time, what }: LaterChange,
  { evidence }: Exit,
  context: Context,
): Finding {
  const isRemade = pod.metadata.ownerReferences?.some(({ controller }) => controller);
  const remove = { text: "To skip the kubelet's back-off, delete the pod", command: kubectlOn(context, 'delete', pod) };
  return {
    state: 'running',
    reason: 'Restarting',
    diagnosis: 'AwaitingRestart',
    message: `${titleOf(container)} waits for its next start: ${what} after the run that crashed began`,
    since: time,
    budget: 2 * LONGEST_WAIT,
    evidence,
    fix: isRemade ? remove : 'Wait for the next start',
    container: container.name,
    isRetrying: true,
  };
}

import type { KubeEvent } from '../../../graph/event.ts';
import { NODE } from '../../../graph/kinds/cluster.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import { maxBy } from '../../../model/order.ts';
import type { Resource } from '../../../model/resource.ts';
import { earliest } from '../../../model/time.ts';
import { describeEvent, firstSeen, withReason } from '../../events.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { kubectl } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { createdAt, editedAt } from '../../timestamps.ts';
import { containersOf, hasFailed, isLive, isReady, wasStopped } from '../pod/containers.ts';
import { REPEATED_RESTARTS, STABLE_RUN } from '../pod/crashes.ts';
import { endedByShutdown } from '../pod/failed.ts';

// Pods that a node refuses or evicts are replaced without end, and such a replacement is no progress.

/** A node that shuts down refuses pods in a burst, and then they go elsewhere. */
const isLost = (pod: Pod): boolean => (hasFailed(pod) || wasStopped(pod)) && !endedByShutdown(pod);

function keepsFailing(replaced: number, failed: readonly Pod[], since: number | undefined): Finding {
  const last = maxBy(failed, createdAt);
  return {
    state: 'struggling',
    reason: 'PodFailed',
    message: `Its pods keep failing: ${replaced} were replaced within minutes`,
    since,
    repeated: true,
    links: linksTo(last ? [last] : [], 'explains'),
  };
}

/** For a ReplicaSet, which leaves its failed pods where they are. */
export function readKeptFailures(pods: readonly Pod[], wanted: number, context: Context): Finding | undefined {
  const failed = pods.filter((pod) => isLost(pod) && !context.hasPassed((createdAt(pod) ?? 0) + STABLE_RUN));
  if (failed.length === 0 || failed.length < REPEATED_RESTARTS * wanted) return undefined;
  return keepsFailing(failed.length, failed, earliest(failed.map(createdAt)));
}

/**
 * https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/controller/daemon/daemon_controller.go
 * https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/controller/statefulset/stateful_pod_control.go
 */
const SLOT = / on node ([^\s,]+)|^\w+ Pod (\S+) in StatefulSet/;

/**
 * Events by the slot that their pod had: a DaemonSet's node, or a StatefulSet's name. One that works again is left out,
 * and so is a node that has gone: while it shut down, it refused every pod.
 */
function lossesBySlot(events: readonly KubeEvent[], pods: readonly Pod[], context: Context): KubeEvent[][] {
  const working = pods.filter((pod) => isLive(pod) && isReady(pod));
  const losses = new Map<string, KubeEvent[]>();
  for (const event of events) {
    const [, node, name] = SLOT.exec(event.message) ?? [];
    const slot = node ?? name;
    const isSuccessor = (pod: Pod): boolean =>
      (node ? pod.body.spec?.nodeName : pod.name) === slot && (createdAt(pod) ?? 0) >= (event.first ?? 0);
    if (slot === undefined || working.some(isSuccessor)) continue;
    if (node !== undefined && !context.get(NODE, node) && context.isListed(NODE)) continue;
    // The count of an event may go back months.
    const isRapid = (event.last ?? 0) - (event.first ?? 0) < event.count * STABLE_RUN;
    if (isRapid) losses.set(slot, [...(losses.get(slot) ?? []), event]);
  }
  return [...losses.values()];
}

/** The events that count lost pods, and how many in each slot are no failures. */
function lossCounter(set: Resource<unknown>, events: readonly KubeEvent[]): { reasons: string[]; excused: number } {
  if (set.kind !== 'StatefulSet') return { reasons: ['FailedDaemonPod', 'SucceededDaemonPod'], excused: 0 };
  // It says the same of a pod that it replaces for a change of its spec, and at times says it twice.
  const changes = 2 * ((set.metadata.generation ?? 1) - 1);
  // From 1.27 to 1.30 it reports any deletion, even a drain's, many times over, beside these.
  const repeatsItself = withReason(events, 'RecreatingFailedPod', 'RecreatingTerminatedPod').length > 0;
  return repeatsItself
    ? { reasons: ['SuccessfulCreate'], excused: changes + 1 }
    : { reasons: ['SuccessfulDelete'], excused: changes };
}

/** For a DaemonSet or StatefulSet, which deletes its failed pods, so that only its events count them. */
export function readDeletedFailures(
  set: Resource<unknown>,
  pods: readonly Pod[],
  context: Context,
): Finding | undefined {
  if (pods.some((pod) => isLive(pod) && !isReady(pod) && containersOf(pod).length > 0)) return undefined;
  // A count that began before the last edit may be about what that edit fixed, unless it has gone on rising.
  const edited = editedAt(set) ?? 0;
  const recent = context
    .events()
    .filter(({ first = 0, last = 0 }) => first >= edited || last >= edited + context.settings.grace)
    .filter(({ last = 0 }) => !context.hasPassed(last + STABLE_RUN));
  const { reasons, excused } = lossCounter(set, context.events());
  const failuresIn = (events: KubeEvent[]): number => events.reduce((sum, { count }) => sum + count, -excused);
  const worst = maxBy(lossesBySlot(withReason(recent, ...reasons), pods, context), failuresIn);
  if (!worst || failuresIn(worst) < REPEATED_RESTARTS) return undefined;
  return {
    ...keepsFailing(
      failuresIn(worst),
      pods.filter((pod) => hasFailed(pod) || wasStopped(pod)),
      firstSeen(worst),
    ),
    evidence: worst.slice(-1).map(describeEvent),
    fix: {
      text: 'See why their node refuses or evicts them',
      command: kubectl(context, ['events', '--types=Warning'], set.namespace),
    },
  };
}

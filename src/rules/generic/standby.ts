import { builtInKind } from '../../graph/built-in-kinds.ts';
import { POD, type Pod } from '../../graph/kinds/pods.ts';
import type { Resource } from '../../model/resource.ts';
import { fieldsAt } from '../../model/untrusted.ts';
import { containersOf, isLive, isReady } from '../built-in/pod/containers.ts';
import { conditionOf } from '../conditions.ts';
import type { Context } from '../rule.ts';
import { countSignals } from './count-signals.ts';
import { isCurrent } from './generation.ts';
import { nestedParts } from './status-parts.ts';

// Some operators use the readiness probe to keep traffic from a pod that works: a standby, or a worker with nothing to serve.

/** Nothing is wrong with it but its readiness. */
function isOnlyUnready(pod: Pod): boolean {
  const containers = containersOf(pod).filter(({ role }) => role !== 'init');
  return (
    !isReady(pod) &&
    containers.length > 0 &&
    containers.every(({ status }) => status.state?.running && !status.restartCount)
  );
}

function isLabelledStandby({ metadata }: Pod): boolean {
  return Object.entries(metadata.labels ?? {}).some(
    ([key, value]) => /(role|mode|state)$/i.test(key) && /^(standby|passive|spare)$/i.test(value),
  );
}

/** How many unready pods its owner counts in its own status, while it still says that it is Ready. */
function shortfallAcceptedBy(owner: Resource | undefined): number {
  if (!owner || builtInKind(owner)) return 0;
  const ready = conditionOf(owner.body, 'Ready');
  if (!ready?.holds || !isCurrent(ready, owner)) return 0;
  const counts = nestedParts(fieldsAt(owner.body, 'status')).flatMap(({ part }) => countSignals(part, {}, ''));
  return Math.max(0, ...counts.map(({ shortfall = 0 }) => shortfall));
}

/** The object's own pods that are unready by design. There are none unless another pod is ready. */
export function standbyPods(context: Context): Pod[] {
  const pods = context.owned(POD).filter(isLive);
  const unready = pods.filter(isOnlyUnready);
  if (unready.length === 0 || !pods.some(isReady)) return [];
  return shortfallAcceptedBy(context.owners()[0]) >= unready.length ? unready : unready.filter(isLabelledStandby);
}

import type { KubeClient } from '../kube/client.ts';
import { listAndWatch } from '../kube/list-and-watch.ts';
import type { ResourceType } from '../model/resource-type.ts';
import { SECOND } from '../model/time.ts';

/** Discovery follows a definition by a moment. */
const AFTER_CHANGE = [0, SECOND, 3 * SECOND];
const WITHOUT_WATCH = 3 * SECOND;

/** Calls `rediscover` whenever the cluster may serve new kinds. Without access to definitions there is nothing to watch, so it polls. */
export function followNewKinds(
  client: KubeClient,
  definitions: ResourceType | undefined,
  rediscover: () => Promise<void>,
  signal: AbortSignal,
): void {
  let timers: NodeJS.Timeout[] = [];
  const cancel = (): void => timers.splice(0).forEach(clearTimeout);
  // A failed discovery leaves the last one in place, and the watches report a cluster that is out of reach.
  const attempt = (): void => void rediscover().catch(() => undefined);
  const poll = (): void => {
    cancel();
    timers = [setInterval(attempt, WITHOUT_WATCH)];
  };
  signal.addEventListener('abort', cancel, { once: true });
  if (!definitions) {
    poll();
    return;
  }
  listAndWatch(client, definitions, { metadataOnly: true, signal }, ({ type }) => {
    if (signal.aborted || type === 'lost') return;
    if (type === 'refused') return poll();
    cancel();
    timers = AFTER_CHANGE.map((delay) => setTimeout(attempt, delay));
  }).catch(poll);
}

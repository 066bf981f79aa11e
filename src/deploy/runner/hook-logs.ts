import { unlessAborted } from '../../async/abort.ts';
import type { ApiObject } from '../../kube/api-object.ts';
import { listAll } from '../../kube/list.ts';
import { listAndWatch } from '../../kube/list-and-watch.ts';
import { PODS } from '../../kube/paths.ts';
import { followLogs } from '../../kube/pod-logs.ts';
import { at, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import { brief } from '../../model/wording.ts';
import { isKind } from '../../objects/core-types.ts';
import { type Session, stoppable } from '../session.ts';

const MOST_BYTES = 1 << 20;
/** How long the last lines may take. A log that ends with its container is not waited for any longer than that. */
const DRAIN_MS = 2000;

function selectorFor({ kind, metadata }: ApiObject): { labelSelector?: string; fieldSelector?: string } {
  return kind === 'Pod'
    ? { fieldSelector: `metadata.name=${metadata.name}` }
    : { labelSelector: `controller-uid=${metadata.uid}` };
}

/** Shows what a Job's or a Pod's containers print while `work` runs. Logs that cannot be had are no failure. */
export async function withHookLogs<T>(
  session: Session,
  hook: ApiObject,
  work: () => Promise<T>,
  { initOnly = false } = {},
): Promise<T> {
  if (!isKind(hook, 'Job.batch', 'Pod')) return work();
  return stoppable(session, async ({ client, signal, emit, mask }) => {
    const namespace = hook.metadata.namespace ?? '';
    const streams = new Map<string, Promise<void>>();
    const stream = async (pod: string, container: string): Promise<void> => {
      const maskLine = mask.forLog();
      for await (const line of followLogs(client, { namespace, pod, container }, { signal, limitBytes: MOST_BYTES })) {
        const masked = maskLine(line);
        emit({ type: 'log', from: hook.metadata.name, line: masked.length > 2000 ? brief(masked, 2000) : masked });
      }
    };
    const notice = (pod: ApiObject): void => {
      for (const status of [
        ...listAt(pod, 'status', 'initContainerStatuses'),
        ...(initOnly ? [] : listAt(pod, 'status', 'containerStatuses')),
      ]) {
        const container = textAt(status, 'name') ?? '';
        const key = `${pod.metadata.uid}/${container}/${numberAt(status, 'restartCount')}`;
        const hasStarted = at(status, 'state', 'running') ?? at(status, 'state', 'terminated');
        if (hasStarted && !streams.has(key))
          streams.set(
            key,
            stream(pod.metadata.name, container).catch(() => {}),
          );
      }
    };
    const pods = { namespace, ...selectorFor(hook), signal };
    listAndWatch(client, PODS, pods, (event) => event.type === 'put' && notice(event.object)).catch(() => {});
    try {
      return await work();
    } finally {
      const drain = async (): Promise<unknown> => {
        if (streams.size === 0) for (const pod of await listAll(client, PODS, pods)) notice(pod);
        return Promise.all(streams.values());
      };
      await unlessAborted(drain(), [AbortSignal.timeout(DRAIN_MS)]).catch(() => {});
    }
  });
}

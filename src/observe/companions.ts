import { ENDPOINT_SLICE, INGRESS, SERVICE } from '../graph/kinds/network.ts';
import { POD } from '../graph/kinds/pods.ts';
import { CRON_JOB, DAEMON_SET, DEPLOYMENT, JOB, REPLICA_SET, STATEFUL_SET } from '../graph/kinds/workloads.ts';
import { type GroupKind, kindKey } from '../model/ref.ts';

const COMPANIONS = new Map<string, GroupKind[]>([
  [kindKey(DEPLOYMENT), [REPLICA_SET]],
  [kindKey(CRON_JOB), [JOB]],
  [kindKey(INGRESS), [SERVICE]],
  [kindKey(SERVICE), [ENDPOINT_SLICE, POD]],
  ...[REPLICA_SET, STATEFUL_SET, DAEMON_SET, JOB].map((kind): [string, GroupKind[]] => [kindKey(kind), [POD]]),
]);

/** The kinds that a kind's rule always asks for. Listing them at the same time saves a round trip for each level. */
export function companionsOf(kind: GroupKind): GroupKind[] {
  return COMPANIONS.get(kindKey(kind)) ?? [];
}

/** A container copies its env and its `subPath` files when it starts. A mounted folder is kept up to date. */

import { CONFIG_MAP, SECRET } from '../../graph/kinds/configuration.ts';
import { POD, type Pod } from '../../graph/kinds/pods.ts';
import type { Read } from '../../graph/kinds/template-setup.ts';
import { DEPLOYMENT, REPLICA_SET } from '../../graph/kinds/workloads.ts';
import { maxBy } from '../../model/order.ts';
import { labelOf } from '../../model/ref.ts';
import { formatTime, timeOf } from '../../model/time.ts';
import { count, listing } from '../../model/wording.ts';
import { containersOf, isLive, startedAt } from '../built-in/pod/containers.ts';
import type { Advisory } from '../finding.ts';
import { kubectlOn } from '../fixes.ts';
import type { Context } from '../rule.ts';
import { groupBySource, type Workload } from './workload.ts';

function podsOf(workload: Workload, context: Context): Pod[] {
  const owners = workload.kind === DEPLOYMENT.kind ? context.owned(REPLICA_SET) : [workload];
  return owners.flatMap((owner) => context.owned(POD, owner)).filter(isLive);
}

function hasOldCopy(pod: Pod, copies: readonly Read[], changedAt: number): boolean {
  return containersOf(pod).some(
    (container) =>
      (startedAt(container) ?? Infinity) < changedAt && copies.some(({ copiedBy }) => copiedBy === container.name),
  );
}

function checkSource(workload: Workload, copies: readonly Read[], context: Context): Advisory | undefined {
  const [{ kind, name = '' } = {}] = copies;
  const source = kind === SECRET.kind ? context.get(SECRET, name) : context.get(CONFIG_MAP, name);
  // A write does not tell which of its keys it changed, so all of them must be copied.
  const isCopied = (changed: string): boolean => copies.some(({ key }) => key === undefined || key === changed);
  const writes = (source?.body.derived?.writes ?? []).filter(({ keys = [] }) => keys.every(isCopied));
  const last = maxBy(writes, ({ time }) => timeOf(time));
  const changedAt = timeOf(last?.time);
  if (!source || !last || changedAt === undefined) return undefined;

  const { keys = [], manager } = last;
  const affected = copies.filter(({ key }) => key === undefined || keys.includes(key));
  const stale = podsOf(workload, context).filter((pod) => hasOldCopy(pod, affected, changedAt));
  if (stale.length === 0) return undefined;
  const where = affected.every(({ isSubPath }) => isSubPath) ? 'subPath files keep' : 'env keeps';
  const what = keys.length === 1 ? keys[0] : `one or more of ${listing(keys)}`;
  return {
    reason: 'ConfigStale',
    message: `${labelOf(source)} changed after its pods started, and their ${where} the old values until they restart`,
    evidence: [
      `${manager ?? 'Someone'} changed ${what} at ${formatTime(changedAt)}`,
      `${count(stale.length, 'pod')} started before that: ${listing(stale.map((pod) => pod.name))}`,
    ],
    fix: { text: 'Restart its pods', command: kubectlOn(context, 'rollout restart', workload) },
  };
}

export function findStaleConfiguration(workload: Workload, context: Context): Advisory[] {
  const copies = (workload.body.derived?.nextPod?.reads ?? []).filter(({ copiedBy }) => copiedBy !== undefined);
  return groupBySource(copies).flatMap((ofOne) => checkSource(workload, ofOne, context) ?? []);
}

import type { Pod } from '../../graph/kinds/pods.ts';
import { STATEFUL_SET } from '../../graph/kinds/workloads.ts';
import type { Finding } from '../finding.ts';
import { kubectlOn } from '../fixes.ts';
import type { Context } from '../rule.ts';

/** A StatefulSet waits for a broken pod to become ready before it replaces it, so mending the template is not enough. */
export function withOutdatedFix(finding: Finding, pod: Pod, context: Context): Finding {
  const { ownerReferences, labels } = pod.metadata;
  const owner = finding.fix && ownerReferences?.find(({ kind }) => kind === STATEFUL_SET.kind)?.name;
  const { spec, status } = (owner ? context.get(STATEFUL_SET, owner)?.body : undefined) ?? {};
  const revision = labels?.['controller-revision-hash'];
  if (!revision || (status?.updateRevision ?? revision) === revision) return finding;
  const { type, rollingUpdate } = spec?.updateStrategy ?? {};
  const isHeldBack = Number(pod.name.split('-').at(-1)) < (rollingUpdate?.partition ?? 0);
  if (isHeldBack || (spec?.podManagementPolicy === 'Parallel' && type !== 'OnDelete')) return finding;
  const fix = `StatefulSet ${owner} has a newer revision, but will not replace this pod by itself, so delete it: ${kubectlOn(context, 'delete', pod)}`;
  return { ...finding, fix };
}

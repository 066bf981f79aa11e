import type { Pod } from '../../../graph/kinds/pods.ts';
import { STATEFUL_SET, type StatefulSet } from '../../../graph/kinds/workloads.ts';
import type { Finding, Fix } from '../../finding.ts';
import { kubectlOn } from '../../fixes.ts';
import type { Context } from '../../rule.ts';

/** What a StatefulSet does with a broken pod. Mostly it waits for one to become ready before it replaces it. */
export function handlingOfBrokenPod(pod: Pod, { body: { spec, status } }: StatefulSet): 'kept' | 'replaced' | 'stuck' {
  const revision = pod.metadata.labels?.['controller-revision-hash'];
  if (!revision || (status?.updateRevision ?? revision) === revision) return 'kept';
  const { type, rollingUpdate } = spec?.updateStrategy ?? {};
  const ordinal = Number(pod.name.split('-').at(-1)) - (spec?.ordinals?.start ?? 0);
  if (ordinal < (rollingUpdate?.partition ?? 0)) return 'kept';
  return spec?.podManagementPolicy === 'Parallel' && type !== 'OnDelete' ? 'replaced' : 'stuck';
}

/** Fixing the template is not enough for a pod that is stuck on an old revision. */
export function withOutdatedFix(finding: Finding, pod: Pod, context: Context): Finding {
  const owner = finding.fix && pod.metadata.ownerReferences?.find(({ kind }) => kind === STATEFUL_SET.kind)?.name;
  const set = owner ? context.get(STATEFUL_SET, owner) : undefined;
  if (!set || handlingOfBrokenPod(pod, set) !== 'stuck') return finding;
  const fix: Fix = {
    text: `StatefulSet ${owner} has a newer revision, but will not replace this pod by itself, so delete it`,
    command: kubectlOn(context, 'delete', pod),
    destructive: true,
  };
  return { ...finding, fix };
}

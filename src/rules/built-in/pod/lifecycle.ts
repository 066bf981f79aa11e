import type { Pod } from '../../../graph/kinds/pods.ts';
import type { Resource } from '../../../model/resource.ts';
import type { Context } from '../../rule.ts';
import { type Lifecycle, overrideFor } from '../../settings.ts';

export const SERVICE_OWNERS = ['ReplicaSet', 'ReplicationController', 'StatefulSet', 'DaemonSet'];
const KEEPS_PODS_RUNNING = new RegExp(`^(${SERVICE_OWNERS.join('|')})$`);

/** Jobs of every operator, Tekton's runs, Argo's workflows and OpenShift's builds. */
const RUNS_PODS_TO_THE_END = /(Job|Run|Workflow|^Build)$/;

export const TASK_LABELS = [
  'batch.kubernetes.io/job-name',
  'job-name',
  'workflows.argoproj.io/workflow',
  'tekton.dev/taskRun',
];

export function isHook({ metadata: { annotations } }: Resource<unknown>): boolean {
  const argo = annotations?.['argocd.argoproj.io/hook'];
  const helm = annotations?.['helm.sh/hook'];
  return (argo !== undefined && argo !== 'Skip') || (helm !== undefined && helm !== 'crd-install');
}

function declaredLifecycle(resource: Resource<unknown>, context: Context): Lifecycle | undefined {
  const annotated = resource.metadata.annotations?.['kube-verdict/lifecycle'];
  if (annotated === 'task' || annotated === 'service') return annotated;
  return overrideFor('lifecycle', context.settings, resource)?.lifecycle;
}

function hasOwner({ metadata }: Resource<unknown>, kinds: RegExp): boolean {
  return metadata.ownerReferences?.some(({ kind = '' }) => kinds.test(kind)) ?? false;
}

/** Whether the pod's purpose is to finish. `restartPolicy` says nothing of that: many operators restart pods themselves. */
export function isTask(pod: Pod, context: Context): boolean {
  const own = declaredLifecycle(pod, context);
  if (own) return own === 'task';
  if (hasOwner(pod, KEEPS_PODS_RUNNING)) return false;
  const owners = context.owners(pod);
  const inherited = owners.map((owner) => declaredLifecycle(owner, context)).find((found) => found !== undefined);
  if (inherited) return inherited === 'task';
  if ([pod, ...owners].some(isHook)) return true;
  if (pod.metadata.annotations?.['argocd.argoproj.io/ignore-restart-policy'] === 'true') return false;
  return hasOwner(pod, RUNS_PODS_TO_THE_END) || TASK_LABELS.some((label) => pod.metadata.labels?.[label] !== undefined);
}

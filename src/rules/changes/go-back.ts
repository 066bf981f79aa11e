/** How to undo a change, with the tool that made it. */

import { STATEFUL_SET } from '../../graph/kinds/workloads.ts';
import { labelOf } from '../../model/ref.ts';
import type { FixStep, RevisionChange } from '../../model/report.ts';
import type { Resource } from '../../model/resource.ts';
import { managersOf } from '../../objects/managed-by.ts';
import { helm, kubectlOn, sourceOf, verdict } from '../fixes.ts';
import type { Context } from '../rule.ts';

/** Field managers that deploy tools write as. Helm's is the name of its program. */
const DEPLOY_TOOL = /helm|argo|kustomize|flux|verdict|terraform|pulumi/i;

/** Such a change is in no tool's source or history. */
export function isByHand({ by }: RevisionChange): boolean {
  return by !== undefined && !DEPLOY_TOOL.test(by);
}

export function revertAtSource(resource: Resource<unknown>): FixStep {
  return { text: `Or revert the change in ${sourceOf(resource)}; a rollback in the cluster would be undone` };
}

function undoRollout(workload: Resource<unknown>, { previous }: RevisionChange, context: Context): FixStep {
  // A StatefulSet waits for a broken pod to become ready before it replaces it.
  const then = workload.kind === STATEFUL_SET.kind ? ', and then delete the pod that is not ready' : '';
  return {
    text: `Or go back to revision ${previous}${then}`,
    command: kubectlOn(context, 'rollout undo', workload, `--to-revision=${previous}`),
  };
}

export function goBack(workload: Resource<unknown>, change: RevisionChange, context: Context): FixStep {
  const { kind, name } = workload.metadata.ownerReferences?.find(({ controller }) => controller) ?? {};
  if (kind && name)
    return { text: `Or revert the change in ${labelOf({ kind, name })}, which manages ${labelOf(workload)}` };
  const [manager] = managersOf(workload);
  if (!manager || isByHand(change)) return undoRollout(workload, change, context);
  const namespace = manager.namespace ?? workload.namespace;
  if (manager.tool === 'verdict')
    return {
      text: 'Or go back to the last deploy that worked',
      command: verdict(context, ['rollback', manager.name], namespace),
    };
  if (manager.tool !== 'helm') return revertAtSource(workload);
  // Helm numbers its revisions by itself, and with no number it goes back by one.
  return Number(change.previous) === Number(change.revision) - 1
    ? { text: 'Or undo the last Helm upgrade', command: helm(context, ['rollback', manager.name], namespace) }
    : {
        text: 'Or find the last Helm revision that worked, and roll back to it',
        command: helm(context, ['history', manager.name], namespace),
      };
}

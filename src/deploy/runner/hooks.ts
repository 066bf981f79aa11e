/** What kind of hook a hook is, and whether one may take the place of what is there. */

import type { ApiObject } from '../../kube/api-object.ts';
import { getObject } from '../../kube/objects.ts';
import { textAt } from '../../model/untrusted.ts';
import { isKind } from '../../objects/core-types.ts';
import { DeployError } from '../../plan/errors.ts';
import type { HookEvent, HookTask, Plan, Step } from '../../plan/plan.ts';
import { labelOfManifest, refOfManifest } from '../../plan/plan-contents.ts';
import type { OwnedObject } from '../../releases/record.ts';
import { checkOwner } from '../preflight/guards.ts';
import { checkCreatable, discoverType, type Inspection, inspect } from '../preflight/inspect.ts';
import { findProtection } from '../prune/protection.ts';
import type { Session } from '../session.ts';
import { isMarkedAs } from '../write/ownership.ts';
import { keysMissingFrom } from '../write/takeover.ts';

/** It does its work and ends, so making it again is running it again. */
export function runsToEnd({ object: { manifest } }: HookTask): boolean {
  return isKind(manifest, 'Job.batch', 'Pod', 'Workflow.argoproj.io', 'TaskRun.tekton.dev', 'PipelineRun.tekton.dev');
}

/** A hook only for the sake of its place in the order, such as an operator's first resource. */
export function isLasting(hook: HookTask): boolean {
  return !runsToEnd(hook) && !hook.deletePolicies.includes('succeeded');
}

export function isInstallOnly({ events }: HookTask): boolean {
  return events.includes('install') && !events.includes('upgrade');
}

/** Without the hooks of other events, and the steps that are empty without them. */
export function planFor(plan: Plan, event: HookEvent): Plan {
  const trimmed = (step: Step): Step[] => {
    const tasks = step.tasks.filter((task) => task.kind !== 'hook' || task.events.includes(event));
    return tasks.length === 0 && step.tasks.length > 0 ? [] : [{ ...step, tasks }];
  };
  const phases = plan.phases.map((phase) => ({ ...phase, steps: phase.steps.flatMap(trimmed) }));
  return { ...plan, phases: phases.filter(({ steps }) => steps.length > 0) };
}

/** Whether the live object is deleted to make way for the hook. If not, the hook is applied in place. */
export async function replaces(
  session: Session,
  hook: HookTask,
  live: ApiObject,
  owned?: OwnedObject,
): Promise<boolean> {
  if (!hook.deletePolicies.includes('before-creation') && !runsToEnd(hook)) return false;
  // An earlier try at the install made it, and what has started since may depend on its content.
  if (isInstallOnly(hook) && !runsToEnd(hook) && isMarkedAs(live, session.release)) return false;
  // A flag that was given for a prune or a recreate does not allow a hook policy to do the same.
  const guarded = { ...session, options: { ...session.options, mayDelete: [] } };
  if (await findProtection(guarded, live, { ...owned, keep: hook.object.keep })) return false;
  const owner = checkOwner(session, live);
  // Helm puts no owner on its hooks, and leaves them behind.
  const isHook = ['helm.sh/hook', 'argocd.argoproj.io/hook'].some((key) =>
    textAt(live, 'metadata', 'annotations', key),
  );
  if (owner || isHook || isMarkedAs(live, session.release)) return true;
  // Keys that were written by hand may exist nowhere else.
  if (session.options.force || session.options.adopt)
    return keysMissingFrom(hook.object.manifest, live, session.release).length === 0;
  const label = labelOfManifest(hook.object.manifest);
  throw new DeployError(
    `${label} exists and is not a hook, but the hook of that name would delete it. Allow that with --force`,
  );
}

export async function inspectHook(session: Session, hook: HookTask): Promise<Inspection> {
  const { manifest } = hook.object;
  const type = await discoverType(session, manifest);
  const live = await getObject(session.client, type, refOfManifest(manifest));
  if (!live || !(await replaces(session, hook, live))) return inspect(session, hook.object);
  await checkCreatable(session, hook.object, type);
  return { change: 'recreate', type, manifest, live };
}

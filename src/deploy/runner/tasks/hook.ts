import { pause } from '../../../async/abort.ts';
import { type ApiObject, refOfObject } from '../../../kube/api-object.ts';
import { labelOf } from '../../../model/ref.ts';
import { SECOND } from '../../../model/time.ts';
import { fieldsAt, flagAt, textAt } from '../../../model/untrusted.ts';
import { HOOK_RUN } from '../../../objects/managed-by.ts';
import { DeployError, DeployTimeout } from '../../../plan/errors.ts';
import type { HookTask, PlannedObject } from '../../../plan/plan.ts';
import { refOfManifest, withoutTimeToLive } from '../../../plan/plan-contents.ts';
import type { TaskRecord } from '../../../releases/record.ts';
import { findLive, remove } from '../../prune/remove.ts';
import { writeObject } from '../../write/write-object.ts';
import { withHookLogs } from '../hook-logs.ts';
import { isLasting, replaces, runsToEnd } from '../hooks.ts';
import type { TaskResult, TaskRun } from '../run-context.ts';

/**
 * A Job that cleaned itself away before its end was recorded would be run again after a kill. So its time to live is
 * held back until the plan ends.
 */
function marked({ object }: HookTask, mark: string): PlannedObject {
  const manifest = withoutTimeToLive(object.manifest);
  const annotations = { ...fieldsAt(manifest, 'metadata', 'annotations'), [HOOK_RUN]: mark };
  manifest.metadata.annotations = { 'kube-verdict/lifecycle': 'task', ...annotations };

  return { ...object, manifest };
}

async function start(run: TaskRun, hook: HookTask, state: TaskRecord): Promise<ApiObject> {
  const ref = refOfManifest(hook.object.manifest);
  const mark = `${run.journal.record.id}/${run.key}/${state.attempt}`;
  const found = await findLive(run, ref);
  const isThisRun = textAt(found?.live, 'metadata', 'annotations', HOOK_RUN) === mark;
  if (found && isThisRun) return found.live;
  if (found && (await replaces(run, hook, found.live, run.journal.find(ref)))) {
    await remove(run, found, runsToEnd(hook) ? 'Foreground' : 'Background');
  } else if (found && runsToEnd(hook)) {
    const message = `The hook ${labelOf(ref)} does not run again, because its earlier run is kept. Delete it to run it again`;
    run.emit({ type: 'warning', message });
  }
  return writeObject(run, runsToEnd(hook) ? marked(hook, mark) : hook.object);
}

/** A suspended Job passes a gate, but a hook that a queue holds back has yet to do its work. */
async function awaitEnd(run: TaskRun, hook: ApiObject): Promise<void> {
  for (let seen = hook; ; ) {
    await run.awaitHealth([seen]);
    const now = (await findLive(run, refOfObject(hook)))?.live;
    const wasSuspended = [seen, now].some((object) => flagAt(object, 'spec', 'suspend'));
    if (!now || !wasSuspended) return;
    seen = now;
    await pause(SECOND, [run.signal]);
  }
}

/** The record lacks a hook of another plan, and one that a policy has deleted. */
function ownHook({ journal }: TaskRun, { object }: HookTask): Promise<void> {
  const ref = refOfManifest(object.manifest);
  if (!journal.find(ref)) journal.own({ ...ref, order: 0, hook: true, keep: object.keep });
  return journal.save();
}

export async function runHook(run: TaskRun, hook: HookTask): Promise<TaskResult> {
  const { journal, key } = run;
  const { tasks } = journal.record;
  const before = tasks[key];
  if (before && !runsToEnd(hook)) {
    // Such a hook is there for others, as a Job's ServiceAccount is, so a plan that is tried again needs it again.
    const isNeeded = isLasting(hook) || !run.isRepair || journal.record.status !== 'deployed';
    const isSuperseded = run.isRepair && run.isSuperseded(refOfManifest(hook.object.manifest));
    if (!isNeeded || isSuperseded) return {};
    await ownHook(run, hook);
    return { written: [await writeObject(run, hook.object)] };
  }
  if (before?.state === 'done') return {};

  const state: TaskRecord = { state: 'running', attempt: (before?.attempt ?? 0) + Number(before?.state === 'failed') };
  await ownHook(run, hook);
  const live = await start(run, hook, state);
  tasks[key] = state;
  if (!runsToEnd(hook)) {
    await journal.save();
    return { written: [live] };
  }
  const ongoing = async (): Promise<void> => {
    try {
      await withHookLogs(run, live, () => awaitEnd(run, live));
      state.state = 'done';
    } catch (error) {
      // One that is only slow, or was cut short by another's failure, is waited for again by the next try.
      if (error instanceof DeployError && !(error instanceof DeployTimeout) && !run.signal.aborted)
        state.state = 'failed';
      throw error;
    } finally {
      run.inspections.clear();
    }
    await journal.save();
  };
  return { ongoing };
}

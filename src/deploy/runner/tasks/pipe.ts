import type { ApiObject } from '../../../kube/api-object.ts';
import { listAt, numberAt } from '../../../model/untrusted.ts';
import { DeployError, DeployTimeout } from '../../../plan/errors.ts';
import type { PipeTask } from '../../../plan/plan.ts';
import { refOfManifest } from '../../../plan/plan-contents.ts';
import { findOwned } from '../../prune/prune.ts';
import { findLive } from '../../prune/remove.ts';
import { allEnded } from '../../session.ts';
import { writeObject } from '../../write/write-object.ts';
import { withHookLogs } from '../hook-logs.ts';
import type { TaskResult, TaskRun } from '../run-context.ts';
import { readOutput } from './pipe-files.ts';
import { removePipePod, startPipePod } from './pipe-pod.ts';

const WRITER_FIX = "Correct the pipe pod's template in the package, and apply again";
const HELPER_FIX = 'Name an image with sleep and cat that the cluster can pull: --pipe-image IMAGE';

/** It runs once for each revision, since it may make a key; but again if one of its results has been deleted. */
export async function runPipe(run: TaskRun, task: PipeTask): Promise<TaskResult> {
  const { journal, key } = run;
  const pod = refOfManifest(task.pod);
  const results = task.outputs.map(({ into }) => refOfManifest(into));
  try {
    if (journal.record.tasks[key]?.state === 'done') {
      const found = await allEnded(results.map((ref) => findOwned(run, { ...ref, order: 0 })));
      if (results.every((ref, index) => found[index] || (run.isRepair && run.isSuperseded(ref)))) return {};
    }
    for (const ref of [pod, ...results]) if (!journal.find(ref)) journal.own({ ...ref, order: 0, hook: ref === pod });
    journal.record.tasks[key] = { state: 'running', attempt: 0 };
    await journal.save();
    const live = await startPipePod(run, task);
    await withHookLogs(run, live, () => awaitFiles(run, live), { initOnly: true });
    // All are read before any is stored, so that a missing file leaves no new key beside an old certificate.
    const manifests = await allEnded(task.outputs.map((output) => readOutput(run, live, output)));
    for (const manifest of manifests) run.mask.learn(manifest);
    await allEnded(manifests.map((manifest) => writeObject(run, { manifest })));
    journal.record.tasks[key] = { state: 'done', attempt: 0 };
    await journal.save();
    return {};
  } finally {
    run.inspections.clear();
    await removePipePod(run, pod);
  }
}

/** The pod is about to be removed, so the error itself carries the cause, and no fix may point at the pod. */
async function awaitFiles(run: TaskRun, pod: ApiObject): Promise<void> {
  try {
    await run.awaitHealth([pod]);
  } catch (error) {
    if (!(error instanceof DeployError) || error.report?.resources[0] === undefined) throw error;
    const verdict = error.report.resources[0];
    const { cause } = verdict;
    const fix = (await hasWritten(run, pod)) ? HELPER_FIX : WRITER_FIX;
    for (const one of [cause, verdict.suspect, ...error.report.causes])
      if (one?.fix.includes(pod.metadata.name)) Object.assign(one, { fix, steps: [{ text: fix }] });
    const Stop = error instanceof DeployTimeout ? DeployTimeout : DeployError;
    throw new Stop(`${error.message}: ${cause?.message ?? verdict.message}`, error.report);
  }
}

async function hasWritten(run: TaskRun, pod: ApiObject): Promise<boolean> {
  const now = await findLive(run, refOfManifest(pod)).catch(() => undefined);
  const writers = listAt(now?.live, 'status', 'initContainerStatuses');
  return writers.some((status) => numberAt(status, 'state', 'terminated', 'exitCode') === 0);
}

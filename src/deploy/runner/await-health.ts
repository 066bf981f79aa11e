import type { ApiObject } from '../../kube/api-object.ts';
import { labelOf } from '../../model/ref.ts';
import type { Report, Status, Verdict } from '../../model/report.ts';
import { isFailure, isHealthyOrSuspended } from '../../model/status.ts';
import { listing } from '../../model/wording.ts';
import { DeployError, DeployTimeout } from '../../plan/errors.ts';
import type { Manifest } from '../../plan/plan.ts';
import { type StepRecord, stepTitle } from '../../releases/record.ts';
import type { Run } from './run-context.ts';

function culprits({ resources }: Report, isToBlame: (status: Status) => boolean): string {
  const blamed = resources.filter(({ status, ignored }) => isToBlame(status) && !ignored);
  return listing(blamed.map((verdict) => `${labelOf(verdict)} is ${verdict.status}`));
}

/** What a pass does not cover, such as pods that stay on the old revision. A pod's own notes are about its past. */
function notesOn(verdict: Verdict): string[] {
  if (verdict.ignored || verdict.kind === 'Pod') return [];
  const own = (verdict.notes ?? []).map((note) => `${labelOf(verdict)}: ${note}`);
  return [...own, ...verdict.children.flatMap(notesOn)];
}

/** Waits at the gate, and fails with its verdicts. */
export async function awaitHealth(
  run: Run,
  step: StepRecord,
  objects: readonly ApiObject[],
  later: readonly Manifest[],
): Promise<void> {
  if (objects.length === 0) return;
  const { signal, mask } = run;
  const onProgress = (report: Report, note?: string): void => run.emit({ type: 'waiting', step, report, note });
  const { outcome, trouble, ...result } = await run.gate.pass({ objects, later, signal, mask, onProgress });
  const report = mask.texts(result.report);
  if (outcome === 'passed') {
    for (const message of new Set(report.resources.flatMap(notesOn))) run.emit({ type: 'warning', message });
    return;
  }
  const title = stepTitle(step);
  const unhealthy = culprits(report, (status) => !isHealthyOrSuspended(status));
  if (outcome === 'failed') throw new DeployError(`Step ${title} failed: ${culprits(report, isFailure)}`, report);
  if (outcome === 'paused') {
    const paused = culprits(report, (status) => status === 'Suspended');
    throw new DeployTimeout(
      `Step ${title} cannot finish: ${paused}, and its new revision is not rolled out. Resume it, or give --allow-paused`,
      report,
    );
  }
  if (outcome === 'undecided')
    throw new DeployTimeout(`Nothing shows whether step ${title} works: ${unhealthy}`, report);
  if (!(signal.reason instanceof DeployTimeout)) throw signal.reason;
  if (trouble) throw trouble;
  const Stop = isFailure(report.status) ? DeployError : DeployTimeout;
  throw new Stop(`${signal.reason.message} in step ${title}${unhealthy && `: ${unhealthy}`}`, report);
}

/** Carries out one revision, from its record to its prune. The Lease is held throughout. */

import { pause } from '../../async/abort.ts';
import { ClusterError, messageOf } from '../../model/errors.ts';
import { formatDuration, formatTime, SECOND } from '../../model/time.ts';
import { brief, count, listing } from '../../model/wording.ts';
import { DeployError } from '../../plan/errors.ts';
import type { Retry } from '../../plan/plan.ts';
import { labelOfManifest } from '../../plan/plan-contents.ts';
import { RECORD_FORMAT, type ReleaseRecord } from '../../releases/record.ts';
import { inspectionsIn, requireAccepted } from '../preflight/preflight.ts';
import type { Preview } from '../preflight/preview.ts';
import { pruneLeftovers } from '../prune/prune-leftovers.ts';
import { withTimeout } from '../session.ts';
import { Journal } from '../store/journal.ts';
import type { LeasedSession } from '../store/lease.ts';
import { trimHistory } from '../store/record-store.ts';
import { retirementAdvice } from '../write/adopt.ts';
import { checkWhole } from './check-whole.ts';
import { Gate } from './gate.ts';
import { cleanUpHooks } from './hook-cleanup.ts';
import { type PlanRun, runPlan } from './plan-runner.ts';
import type { Run } from './run-context.ts';
import { runSidePlan } from './side-plan.ts';

export interface Deployed {
  record: ReleaseRecord;
  /** The revision had been deployed before, so at most drift was corrected. */
  wasDeployed: boolean;
}

/** The plan itself failed, after writing had begun. */
export class RevisionFailed extends Error {}

const timestamp = ({ client }: LeasedSession): string => formatTime(Math.floor(client.now() / SECOND) * SECOND);

async function openJournal(
  session: LeasedSession,
  { planned, steps, inventory }: Preview,
  history: ReleaseRecord[],
): Promise<Journal> {
  const { compiled, resumes, tasks = {}, ...known } = planned;
  if (resumes) return new Journal(session.recordClient, resumes);
  const draft: Omit<ReleaseRecord, 'render'> = {
    format: RECORD_FORMAT,
    ...session.release,
    ...known,
    status: 'running',
    startedAt: timestamp(session),
    steps,
    tasks,
    objects: inventory,
    children: (history.at(-1)?.children ?? []).map(({ step: _, ...child }) => child),
  };
  return Journal.begin(session.recordClient, draft, compiled);
}

function titleOf(
  { name, namespace, revision, event, rollback, plan }: ReleaseRecord,
  status: string | undefined,
): string {
  const verbs = { install: 'Installing', upgrade: 'Upgrading', rollback: 'Rolling back' };
  const verb = plan === 'deploy' ? verbs[event] : 'Running a plan of';
  const again = { deployed: 'Checking', failed: 'Retrying' }[status ?? ''] ?? 'Resuming';
  const details = [
    `revision ${revision}`,
    rollback && `as revision ${rollback.to} was`,
    plan !== 'deploy' && `plan ${plan}`,
  ];
  return `${status ? again : verb} release ${name} in namespace ${namespace}: ${details.filter(Boolean).join(', ')}`;
}

async function runWithRetries(run: Run, planRun: PlanRun, retry: Retry | undefined): Promise<void> {
  for (let retries = 0; ; retries++) {
    try {
      return await runPlan(run, planRun);
    } catch (error) {
      const isRetryable = (error instanceof DeployError || error instanceof ClusterError) && !run.signal.aborted;
      if (!retry || !isRetryable || retries === retry.limit) throw error;
      const delay = Math.min(retry.maxDelay, retry.delay * retry.factor ** retries);
      run.emit({ type: 'warning', message: `${messageOf(error)}. Trying again in ${formatDuration(delay)}` });
      await pause(delay, [run.signal]).catch(() => Promise.reject(error));
      run.inspections.clear();
    }
  }
}

async function recordFailure(run: Run, planRun: PlanRun, { rendering }: Preview, error: unknown): Promise<void> {
  const { record } = run.journal;
  const isInterrupt = run.signal.aborted;
  record.status = isInterrupt ? 'interrupted' : 'failed';
  record.endedAt = timestamp(run);
  record.message = brief(run.mask.text(messageOf(error)));
  await run.journal.save();
  if (isInterrupt) return;
  await withTimeout(run, async (timed) => {
    await cleanUpHooks(timed, planRun, 'failed');
    await runSidePlan(timed, 'failure', rendering.onFailure, 'failure');
  }).finally(() => run.journal.save());
}

/** A rollback is not over until it has pruned: were it, the same command would go back to the revision that it left. */
async function finish(run: Run, planRun: PlanRun, previewed: Preview): Promise<void> {
  const { record } = run.journal;
  const markDeployed = (): void => {
    if (record.status !== 'deployed') Object.assign(record, { status: 'deployed', endedAt: timestamp(run) });
  };
  if (!record.rollback) markDeployed();
  try {
    await cleanUpHooks(run, planRun, 'succeeded');
    await pruneLeftovers(run, previewed);
  } catch (error) {
    if (record.status !== 'deployed') record.status = 'interrupted';
    throw error;
  }
  markDeployed();
}

/** The revision is deployed by now. An error here would have the user repeat the command, which undoes a rollback. */
async function clearOldRevisions(run: Run, history: ReleaseRecord[]): Promise<void> {
  await withTimeout(run, ({ client, release }) => trimHistory(client, release, history)).catch((error: unknown) => {
    const why = run.signal.aborted ? '' : `: ${messageOf(error)}`;
    run.emit({ type: 'warning', message: `Old revisions could not be deleted${why}` });
  });
}

function announce(run: Run, { checked, planned, steps }: Preview): void {
  const { record } = run.journal;
  run.emit({ type: 'plan', title: titleOf(record, planned.resumes?.status), steps, record });
  const unchecked = checked.filter((each) => each.unchecked).map(({ object }) => labelOfManifest(object.manifest));
  const message = `${count(unchecked.length, 'object is', 'objects are')} unchecked until just before their step: ${listing(unchecked, 5)}`;
  if (unchecked.length > 0) run.emit({ type: 'note', message });
  const advice = checked.flatMap(
    ({ inspection }) => (inspection?.owner && retirementAdvice(run, inspection.owner)) || [],
  );
  for (const message of new Set(advice)) run.emit({ type: 'warning', message });
}

export async function runRevision(
  session: LeasedSession,
  previewed: Preview,
  history: ReleaseRecord[],
  deployChild: Run['deployChild'],
): Promise<Deployed> {
  const { planned, checked, tasks, plan, rendering } = previewed;
  requireAccepted(checked, 'so nothing was changed');
  const journal = await openJournal(session, previewed, history);
  const { record } = journal;
  const parent = session.options.parents?.at(-1) ?? history.at(-1)?.parent;
  record.harmlessFiles = previewed.harmlessFiles.length > 0 ? previewed.harmlessFiles : undefined;
  if (parent) record.parent = { name: parent.name, namespace: parent.namespace };
  const wasDeployed = record.status === 'deployed';
  const gate = new Gate(session.options.client, session.options.judging, session.release.namespace);
  const run: Run = { ...session, journal, gate, inspections: inspectionsIn(checked, tasks), deployChild };
  const planRun = { name: planned.plan, plan, steps: record.steps };
  announce(run, previewed);
  try {
    if (!wasDeployed) Object.assign(record, { status: 'running', endedAt: undefined, message: undefined });
    // Failure and delete hooks belong to one failure or one delete, and run again for the next.
    for (const [key, task] of Object.entries(record.tasks))
      if (/^(failure|pre-delete)\//.test(key)) task.state = 'failed';
    await journal.save();
    const work = async (timed: Run): Promise<void> => {
      await runWithRetries(timed, planRun, rendering.retry);
      // A plan that is run by name may be the cure for an unhealthy release, and claims only to have finished.
      if (planned.plan !== 'deploy' && (wasDeployed || planned.plan === rendering.start)) await checkWhole(timed);
    };
    await withTimeout(run, work).catch(async (error: unknown) => {
      if (wasDeployed) throw error;
      const warn = (also: unknown): void =>
        void (also === error || run.emit({ type: 'warning', message: messageOf(also) }));
      await recordFailure(run, planRun, previewed, error).catch(warn);
      throw record.status === 'failed' ? new RevisionFailed(messageOf(error), { cause: error }) : error;
    });
    await withTimeout(run, (timed) => finish(timed, planRun, previewed)).finally(() => journal.save());
    await clearOldRevisions(run, planned.resumes ? history : [...history, record]);
    return { record, wasDeployed };
  } finally {
    gate.close();
  }
}

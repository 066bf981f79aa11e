import type { BodyOf } from '../../../graph/kind.ts';
import { CRON_JOB, JOB } from '../../../graph/kinds/workloads.ts';
import { maxBy } from '../../../model/order.ts';
import type { Resource } from '../../../model/resource.ts';
import { formatTime, HOUR, latest, SECOND, timeOf } from '../../../model/time.ts';
import { readAdmissionRefusal } from '../../admission.ts';
import { describeEvent, firstSeen, warningsSince, withReason } from '../../events.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { editFix, kubectlOn } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';
import { createdAt, editedAt } from '../../timestamps.ts';
import { failureOf, type Job, successOf } from './job.ts';

type CronJob = Resource<BodyOf<typeof CRON_JOB>>;

/** https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/controller/cronjob/cronjob_controllerv2.go */
const CANNOT_SCHEDULE = [
  'FailedCreate',
  'FailedNeedsStart',
  'MissSchedule',
  'UnknownTimeZone',
  'UnparseableSchedule',
  'InvalidSchedule',
];

function readSchedulingTrouble(cronJob: CronJob, context: Context): Finding | undefined {
  const lastRun = timeOf(cronJob.body.status?.lastScheduleTime);
  const after = latest([lastRun && lastRun + SECOND, editedAt(cronJob), context.settings.runsSince]);
  const events = withReason(warningsSince(context.events(), after), ...CANNOT_SCHEDULE).filter(
    // A run that is skipped for a running one is reported as missed too.
    ({ reason, message }) =>
      !message.includes('already exists') && !(reason === 'MissSchedule' && cronJob.body.status?.active?.length),
  );
  if (events.length === 0) return undefined;
  const evidence = events.slice(-1).map(describeEvent);
  return {
    state: 'struggling',
    reason: 'NotScheduling',
    message: 'Its runs cannot be started',
    since: firstSeen(events),
    evidence,
    fix:
      events.at(-1)?.reason === 'MissSchedule' ? editFix('Raise startingDeadlineSeconds', cronJob, context) : undefined,
    ...readAdmissionRefusal(events.at(-1)?.message ?? '', cronJob, context),
  };
}

/** Under Forbid, a run that never ends stops all later ones. It has hung once it has far outlasted those before it. */
function readHungRun(cronJob: CronJob, run: Job, jobs: readonly Job[], context: Context): Finding | undefined {
  const since = createdAt(run);
  const isBounded = run.body.spec?.activeDeadlineSeconds !== undefined;
  if (cronJob.body.spec?.concurrencyPolicy !== 'Forbid' || since === undefined || isBounded) return undefined;
  const lengths = jobs.flatMap((job) => (successOf(job)?.since ?? NaN) - (createdAt(job) ?? NaN) || []);
  const budget = lengths.length > 0 ? Math.max(HOUR, 3 * Math.max(...lengths)) : 6 * HOUR;
  if (!context.hasPassed(since + budget)) return undefined;

  const skips = withReason(context.events(), 'JobAlreadyActive').filter(({ last }) => (last ?? 0) > since);
  const period = since - (latest(jobs.filter(successOf).map(createdAt)) ?? -Infinity);
  if (skips.length === 0 && !(period > 0 && context.hasPassed(since + 2 * period))) return undefined;
  return {
    state: 'slow',
    reason: 'NotScheduling',
    message: `Its runs are skipped, as Job ${run.name} has not ended and concurrencyPolicy is Forbid`,
    since,
    budget,
    evidence: [`That run began at ${formatTime(since)}`, ...skips.slice(-1).map(describeEvent)],
    fix: {
      text: 'Set activeDeadlineSeconds for later runs, and delete this one (warning: this interrupts its work)',
      command: kubectlOn(context, 'delete', run),
      destructive: true,
    },
  };
}

/** Under Replace, a run that outlasts its period is deleted, and only an event remains. One that never succeeded may be meant to. */
function readReplacedRun(cronJob: CronJob, jobs: readonly Job[], context: Context): Finding | undefined {
  const { spec, status } = cronJob.body;
  const succeeded = timeOf(status?.lastSuccessfulTime);
  if (spec?.concurrencyPolicy !== 'Replace' || succeeded === undefined || !status?.active?.length) return undefined;
  const present = [...jobs, ...status.active].map(({ name }) => name);
  const cutOff = withReason(context.events(), 'SuccessfulCreate').findLast(
    ({ message, last = 0 }) =>
      last > Math.max(succeeded, context.settings.runsSince ?? 0) &&
      last < (timeOf(status.lastScheduleTime) ?? 0) &&
      !present.includes(message.split(' ').at(-1)),
  );
  if (!cutOff) return undefined;
  return {
    state: 'struggling',
    reason: 'LastRunFailed',
    message: `Its last run had not succeeded when the next replaced it; the last success was at ${formatTime(succeeded)}`,
    since: cutOff.last,
    evidence: [describeEvent(cutOff)],
    fix: editFix('Make the work faster, or leave more time between runs in the schedule,', cronJob, context),
  };
}

/** The last run's outcome, from its Job or, where that is gone or unseen, from the two times in the status. */
function readLastRun(cronJob: CronJob, jobs: readonly Job[], context: Context): Finding | undefined {
  const { status } = cronJob.body;
  const scheduled = timeOf(status?.lastScheduleTime);
  const succeeded = timeOf(status?.lastSuccessfulTime);
  // With failedJobsHistoryLimit 0, the successes are all that is kept.
  const isLastGone = !status?.active?.length && jobs.every((job) => (createdAt(job) ?? Infinity) < (scheduled ?? 0));
  const newest = maxBy(
    jobs.filter((job) => failureOf(job) ?? successOf(job)),
    createdAt,
  );
  const last = newest && (failureOf(newest) || !isLastGone) ? newest : undefined;
  const started = last ? createdAt(last) : scheduled;
  // Clusters from before batch/v1 record no successes.
  const recordsSuccess = succeeded !== undefined || cronJob.apiVersion === CRON_JOB.apiVersion;
  const hasFailed = last ? failureOf(last) : scheduled && recordsSuccess && isLastGone;
  if (!hasFailed || (succeeded ?? 0) >= (started ?? Infinity)) return undefined;

  const history = succeeded === undefined ? 'none has succeeded' : `the last success was at ${formatTime(succeeded)}`;
  if ((started ?? Infinity) < (context.settings.runsSince ?? 0)) {
    const notes = ['Its last run failed, but that was before this deploy'];
    return { state: 'working', reason: 'Ready', message: 'Is scheduled', notes };
  }
  return {
    state: last ? 'failed' : 'struggling',
    reason: 'LastRunFailed',
    message: `Its last run ${last ? 'failed' : 'did not succeed'}; ${history}`,
    since: started,
    fix: { text: 'Look at its recent runs', command: kubectlOn(context, 'describe', cronJob) },
    links: linksTo(last ? [last] : [], 'explains'),
  };
}

function read(cronJob: CronJob, context: Context): Finding {
  const { spec, status } = cronJob.body;
  const jobs = context.owned(JOB);
  const shown = linksTo(jobs, 'shows');
  if (spec?.suspend) return { state: 'suspended', reason: 'Paused', message: 'Is suspended', links: shown };

  const scheduled: Finding = {
    state: 'working',
    reason: status?.lastScheduleTime ? 'Ready' : 'Idle',
    message: `Is scheduled for "${spec?.schedule ?? ''}"${status?.lastScheduleTime ? '' : ', and has not run yet'}`,
  };
  // A running Job does not hold the CronJob up, but one that is stuck fails it.
  const active = jobs.filter(
    (job) => !failureOf(job) && !successOf(job) && (createdAt(job) ?? Infinity) >= (context.settings.runsSince ?? 0),
  );
  const [hung] = active.flatMap((run) => readHungRun(cronJob, run, jobs, context) ?? []);
  const trouble = readSchedulingTrouble(cronJob, context);
  const finding =
    hung ?? readLastRun(cronJob, jobs, context) ?? readReplacedRun(cronJob, jobs, context) ?? trouble ?? scheduled;
  return { ...finding, links: [...(finding.links ?? []), ...linksTo(active, 'watches'), ...shown] };
}

export const cronJobRule: Rule<CronJob['body']> = { name: 'cron-job', kinds: [CRON_JOB], read };

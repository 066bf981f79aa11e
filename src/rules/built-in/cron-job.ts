import type { BodyOf } from '../../graph/kind.ts';
import { CRON_JOB, JOB } from '../../graph/kinds/workloads.ts';
import { maxBy } from '../../model/order.ts';
import type { Resource } from '../../model/resource.ts';
import { formatTime, latest, SECOND, timeOf } from '../../model/time.ts';
import { createdAt, editedAt } from '../dating.ts';
import { describeEvent, firstSeen, warningsSince, withReason } from '../events.ts';
import { type Finding, linksTo } from '../finding.ts';
import { kubectlOn } from '../fixes.ts';
import type { Context, Rule } from '../rule.ts';
import { failureOf, type Job, successOf } from './job.ts';

type CronJob = Resource<BodyOf<typeof CRON_JOB>>;

const CANNOT_SCHEDULE = [
  'FailedCreate',
  'FailedNeedsStart',
  'UnknownTimeZone',
  'UnparseableSchedule',
  'InvalidSchedule',
];

function readSchedulingTrouble(cronJob: CronJob, context: Context): Finding | undefined {
  const lastRun = timeOf(cronJob.body.status?.lastScheduleTime);
  const after = latest([lastRun && lastRun + SECOND, editedAt(cronJob), context.settings.runsSince]);
  const events = withReason(warningsSince(context.events(), after), ...CANNOT_SCHEDULE).filter(
    ({ message }) => !message.includes('already exists'),
  );
  if (events.length === 0) return undefined;
  const evidence = events.slice(-1).map(describeEvent);
  return {
    state: 'struggling',
    reason: 'NotScheduling',
    message: 'Its runs cannot be started',
    since: firstSeen(events),
    evidence,
  };
}

/** The last run's outcome, from its Job or, where that is gone or unseen, from the two times in the status. */
function readLastRun(cronJob: CronJob, jobs: readonly Job[], context: Context): Finding | undefined {
  const { status } = cronJob.body;
  const [scheduled, succeeded] = [timeOf(status?.lastScheduleTime), timeOf(status?.lastSuccessfulTime)];
  const last = maxBy(
    jobs.filter((job) => failureOf(job) ?? successOf(job)),
    createdAt,
  );
  const started = last ? createdAt(last) : scheduled;
  const hasFailed = last ? failureOf(last) : scheduled !== undefined && !status?.active?.length && jobs.length === 0;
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
    fix: `Look at its recent runs: ${kubectlOn(context, 'describe', cronJob)}`,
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
  const finding = readLastRun(cronJob, jobs, context) ?? readSchedulingTrouble(cronJob, context) ?? scheduled;
  // A run at work does not hold the CronJob up, but one that is stuck fails it.
  const underWay = jobs.filter(
    (job) => !failureOf(job) && !successOf(job) && (createdAt(job) ?? Infinity) >= (context.settings.runsSince ?? 0),
  );
  return { ...finding, links: [...(finding.links ?? []), ...linksTo(underWay, 'watches'), ...shown] };
}

export const cronJobRule: Rule<CronJob['body']> = { name: 'cron-job', kinds: [CRON_JOB], read };

import type { BodyOf } from '../../../graph/kind.ts';
import { POD, type Pod } from '../../../graph/kinds/pods.ts';
import { JOB } from '../../../graph/kinds/workloads.ts';
import { maxBy } from '../../../model/order.ts';
import type { Resource } from '../../../model/resource.ts';
import { latest, MINUTE, timeOf } from '../../../model/time.ts';
import { count } from '../../../model/wording.ts';
import { type Condition, conditionOf, describeCondition } from '../../conditions.ts';
import { type Finding, type Link, linksTo } from '../../finding.ts';
import { editFix, kubectlOn } from '../../fixes.ts';
import { readQueued } from '../../kueue.ts';
import type { Context, Rule } from '../../rule.ts';
import { createdAt, fromSeconds } from '../../timestamps.ts';
import { disruptionOf, hasFailed, isLive } from '../pod/containers.ts';
import { lastPodChange, podLinks, readCreateFailure } from './owned-pods.ts';

export type Job = Resource<BodyOf<typeof JOB>>;

const REPEATED_FAILURES = 3;
/** The controller's longest pause between attempts. */
const LONGEST_BACK_OFF = 6 * MINUTE;

function holding({ body }: Job, ...types: string[]): Condition | undefined {
  return types.map((type) => conditionOf(body, type)).find((condition) => condition?.holds);
}

export const failureOf = (job: Job): Condition | undefined => holding(job, 'Failed', 'FailureTarget');
export const successOf = (job: Job): Condition | undefined => holding(job, 'Complete', 'SuccessCriteriaMet');

/** The pods that failed by their own fault since the last one that succeeded. */
function recentFailures(pods: readonly Pod[]): Pod[] {
  const lastSuccess = latest(pods.filter(({ body }) => body.status?.phase === 'Succeeded').map(createdAt)) ?? 0;
  return pods.filter((pod) => hasFailed(pod) && !disruptionOf(pod) && (createdAt(pod) ?? 0) >= lastSuccess);
}

const indexOf = ({ metadata }: Pod): string | undefined =>
  metadata.labels?.['batch.kubernetes.io/job-completion-index'];

/** Blames the pod that the Job names, or else the last to fail at work that no other pod has done since. */
function blameLastFailure(pods: readonly Pod[], message = ''): Link[] {
  const done = new Set(
    pods.filter(({ body }) => body.status?.phase === 'Succeeded').flatMap((pod) => indexOf(pod) ?? []),
  );
  const failures = pods.filter(
    (pod) => hasFailed(pod) && !pod.metadata.deletionTimestamp && !done.has(indexOf(pod) ?? ''),
  );
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/controller/job/pod_failure_policy.go
  const last = failures.find(({ name }) => message.includes(`/${name} `)) ?? maxBy(failures, createdAt);
  return [...linksTo(last ? [last] : [], 'explains'), ...linksTo(pods, 'shows')];
}

function readFailed(job: Job, failure: Condition, pods: readonly Pod[], context: Context): Finding {
  const ranOut = failure.reason === 'DeadlineExceeded';
  return {
    state: 'failed',
    reason: 'JobFailed',
    message: `Has failed: ${failure.message ?? failure.reason ?? 'its controller gave up'}`,
    since: failure.since,
    evidence: [describeCondition(failure)],
    fix: ranOut
      ? editFix(
          `Make the work faster, or raise activeDeadlineSeconds above ${job.body.spec?.activeDeadlineSeconds}`,
          job,
          context,
        )
      : { text: 'Find out why its pods failed, then run it again', command: kubectlOn(context, 'describe', job) },
    links: ranOut ? linksTo(pods, 'shows') : blameLastFailure(pods, failure.message),
  };
}

/** No pod is running, and the Job has not ended. */
function readIdle(job: Job, pods: readonly Pod[], context: Context): Finding {
  const refusal = readCreateFailure(job, { pods }, context);
  if (refusal) return refusal;
  const failures = pods.length > 0 ? recentFailures(pods).length : (job.body.status?.failed ?? 0);
  // Each resumption sets startTime anew.
  const since = latest([lastPodChange(pods), timeOf(job.body.status?.startTime)]);
  const links = podLinks(pods, 'explains');
  if (failures === 0) return { state: 'waiting', reason: 'Starting', message: 'Has no running pod', since, links };
  // Pods that ran side by side make one round of attempts.
  const { parallelism = 1, completions = parallelism } = job.body.spec ?? {};
  const podsPerRound = Math.max(1, Math.min(parallelism, completions - (job.body.status?.succeeded ?? 0)));
  const repeated = failures >= REPEATED_FAILURES * podsPerRound;
  return {
    state: 'struggling',
    reason: 'JobRetrying',
    message: `${count(failures, 'attempt')} failed, and it will try again`,
    since,
    repeated,
    tolerance: LONGEST_BACK_OFF,
    links: repeated ? blameLastFailure(pods) : links,
  };
}

function read(job: Job, context: Context): Finding {
  const { spec, status } = job.body;
  const pods = context.owned(POD);
  const shown = linksTo(pods, 'shows');
  const failure = failureOf(job);
  if (failure) return readFailed(job, failure, pods, context);
  const success = successOf(job);
  if (success) {
    return {
      state: 'working',
      reason: 'Completed',
      message: 'Has finished successfully',
      since: success.since,
      links: shown,
    };
  }
  if (spec?.parallelism === 0 || (spec?.suspend ?? holding(job, 'Suspended'))) {
    const queued = readQueued(job, true, context);
    const paused: Finding = { state: 'suspended', reason: 'Paused', message: 'Is suspended' };
    return { ...(queued ? { since: holding(job, 'Suspended')?.since, ...queued } : paused), links: shown };
  }
  const live = pods.filter(isLive).length;
  const progress =
    (spec?.completions ?? 1) > 1 ? `: ${status?.succeeded ?? 0} of ${spec?.completions} completions` : '';
  const message = `Has not finished${progress}`;
  if (live > 0) return { state: 'waiting', reason: 'Running', message, links: podLinks(pods) };
  if (!status?.active || pods.length > 0) return readIdle(job, pods, context);
  // Its pods cannot be seen. An older cluster does not count the ready ones.
  const since = timeOf(status.startTime);
  if (status.ready === 0 && !status.succeeded && !status.failed)
    return { state: 'slow', reason: 'Starting', message: 'None of its pods is ready', since };
  return { state: 'running', reason: 'Running', message, since, budget: fromSeconds(spec?.activeDeadlineSeconds) };
}

export const jobRule: Rule<Job['body']> = {
  name: 'job',
  kinds: [JOB],
  read,
  budget: ({ body }) => fromSeconds(body.spec?.activeDeadlineSeconds),
};

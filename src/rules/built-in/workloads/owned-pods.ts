import { SERVICE_ACCOUNT } from '../../../graph/kinds/configuration.ts';
import { POD, type Pod } from '../../../graph/kinds/pods.ts';
import { PVC } from '../../../graph/kinds/storage.ts';
import type { Resource } from '../../../model/resource.ts';
import { latest, timeOf } from '../../../model/time.ts';
import { count } from '../../../model/wording.ts';
import { readAdmissionRefusal } from '../../admission.ts';
import { firstSeen, warningsSince, withReason } from '../../events.ts';
import { type Finding, type Link, type LinkRole, linksTo } from '../../finding.ts';
import { editFix, kubectl } from '../../fixes.ts';
import { nameHint } from '../../look-ups.ts';
import type { Context } from '../../rule.ts';
import { createdAt, staleStatus } from '../../timestamps.ts';
import { hasEnded, isLive, isReady, lastStep } from '../pod/containers.ts';
import { readQuotaRefusal } from './quota-refusal.ts';

// What the controllers that make pods have in common.

/** A pod that has ended is a leftover. What a terminating one means depends on the controller. */
export function podLinks(pods: readonly Pod[], terminating: LinkRole = 'shows'): Link[] {
  return pods.map((pod) => {
    if (hasEnded(pod)) return { to: pod, role: 'shows' };
    return { to: pod, role: isLive(pod) ? 'needs' : terminating };
  });
}

/** A finding, unless the controller has written a status for the present generation. */
export function unobserved(workload: Resource<{ status?: { observedGeneration?: number } }>): Finding | undefined {
  const { status } = workload.body;
  if (Object.values(status ?? {}).some(Boolean)) return staleStatus(workload, status?.observedGeneration);
  return { state: 'slow', reason: 'NotObserved', message: 'Its controller has not acted on it yet' };
}

/** Lists and watches of two kinds are never quite in step: the status may count pods that we have not seen, or no longer see. */
export function unseenPods(pods: readonly Pod[], wanted: number, context: Context): Finding | undefined {
  const live = pods.filter(isLive).length;
  if (live >= wanted || !context.isListed(POD)) return undefined;
  const message = `Only ${live} of the ${wanted} pods that its status counts can be seen`;
  return { state: 'waiting', reason: 'ReplicasUnavailable', message, since: context.now };
}

export function lastPodChange(pods: readonly Pod[]): number | undefined {
  return latest(pods.map((pod) => timeOf(pod.metadata.deletionTimestamp) ?? lastStep(pod)));
}

function refusal(owner: Resource<unknown>, why: string, context: Context): Finding {
  const quota = readQuotaRefusal(owner, why, context);
  if (quota) return quota;
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/plugin/pkg/admission/serviceaccount/admission.go
  const account = /serviceaccount "([^"]+)" not found/.exec(why)?.[1];
  if (account) {
    const present = context.get(SERVICE_ACCOUNT, account);
    const message = `Waits for its controller to notice that ServiceAccount ${account} is there now`;
    if (present) return { state: 'slow', reason: 'Starting', message, since: createdAt(present) };
    return {
      state: 'blocked',
      reason: 'ServiceAccountMissing',
      message: `Its pods cannot be created: ServiceAccount ${account} does not exist${nameHint(SERVICE_ACCOUNT, account, context)}`,
      fix: {
        text: 'Create the ServiceAccount ahead of this object',
        command: kubectl(context, ['create', 'serviceaccount', account], owner.namespace),
      },
    };
  }
  // This is the StatefulSet controller's own refusal, and not the API server's.
  const leaving = /\bpvc (\S+) is being deleted/.exec(why)?.[1];
  if (leaving) {
    const pvc = context.get(PVC, leaving);
    const message = `Its next pod waits until the old PVC ${leaving} has been deleted`;
    return { state: 'slow', reason: 'Starting', message, links: linksTo(pvc ? [pvc] : [], 'explains') };
  }
  const admission = readAdmissionRefusal(why, owner, context);
  if (admission) return { state: 'blocked', reason: 'CreateRefused', ...admission };
  const webhook = /failed calling webhook "([^"]+)"/.exec(why)?.[1];
  return {
    state: /forbidden|is invalid|denied/.test(why) && !webhook ? 'blocked' : 'struggling',
    reason: 'CreateRefused',
    message: webhook
      ? `Its pods cannot be created: webhook ${webhook} does not answer`
      : 'The API server refuses to create its pods',
    fix: webhook
      ? `Bring up the server behind webhook ${webhook}`
      : editFix('Make the pod template meet that rule', owner, context),
  };
}

/** Events of one second are in no order, so the last few are read. */
const MOST_REFUSALS = 3;

interface CreateAttempts {
  pods: readonly Pod[];
  /** The controller's own word on why, where it has a condition for that. */
  failure?: { message?: string; since?: number };
  /** Other pods whose going may make room. */
  leaving?: readonly Resource<unknown>[];
}

/** Reads why a controller that is short of pods cannot create them, if anything says so. */
export function readCreateFailure(
  owner: Resource<unknown>,
  { pods, failure, leaving = [] }: CreateAttempts,
  context: Context,
): Finding | undefined {
  const lastCreated = latest(pods.map(createdAt));
  const events = withReason(warningsSince(context.events(), failure?.since ?? lastCreated), 'FailedCreate');
  // The condition keeps the first refusal for as long as any follows, so events have the newer ones:
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/controller/replicaset/replica_set_utils.go
  const messages = [failure?.message ?? [], ...events.map(({ message }) => message)].flat();
  const refusals = messages.slice(-MOST_REFUSALS).map((why) => ({ why, finding: refusal(owner, why, context) }));
  const { why, finding } = refusals.findLast((one) => one.finding.state !== 'slow') ?? refusals.at(-1) ?? {};
  if (why === undefined || finding === undefined) return undefined;
  // A quota only slows a rollout for as long as pods come and go.
  const advancing = [...pods.filter((pod) => !hasEnded(pod) && !isReady(pod)), ...leaving];
  const since = latest([failure?.since ?? firstSeen(events), finding.since, lastPodChange(pods)]);
  return {
    ...finding,
    since,
    evidence: [why.replace(/^(\(combined from similar events\): )?(Error creating: )?/, '')],
    links: [
      ...(finding.links ?? []),
      ...podLinks(pods),
      ...linksTo(finding.reason === 'QuotaExceeded' ? advancing : [], 'explains'),
    ],
  };
}

export function availability(counted: number | undefined, wanted: number): Finding {
  const available = counted ?? 0;
  if (wanted === 0) return { state: 'working', reason: 'Idle', message: 'Is scaled to zero' };
  const message = `${available} of ${count(wanted, 'pod')} ${wanted === 1 ? 'is' : 'are'} available`;
  return available >= wanted
    ? { state: 'working', reason: 'Ready', message }
    : { state: 'waiting', reason: 'ReplicasUnavailable', message };
}

export function rollingOut(updated: number, wanted: number): Finding {
  const message = `Is rolling out: ${updated} of ${count(wanted, 'pod')} ${wanted === 1 ? 'is' : 'are'} on the new revision`;
  return { state: 'waiting', reason: 'RollingOut', message };
}

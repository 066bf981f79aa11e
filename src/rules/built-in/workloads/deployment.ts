import type { BodyOf } from '../../../graph/kind.ts';
import { POD, type Pod } from '../../../graph/kinds/pods.ts';
import { DEPLOYMENT, REPLICA_SET } from '../../../graph/kinds/workloads.ts';
import { maxBy } from '../../../model/order.ts';
import type { Resource } from '../../../model/resource.ts';
import { latest, timeOf } from '../../../model/time.ts';
import { count } from '../../../model/wording.ts';
import { readAdmissionRefusal } from '../../admission.ts';
import { conditionOf, conditionsOf, describeCondition } from '../../conditions.ts';
import { withReason } from '../../events.ts';
import { type Finding, type Link, linksTo, withLinks } from '../../finding.ts';
import { kubectlOn } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';
import { createdAt, editedAt, fromSeconds } from '../../timestamps.ts';
import { hasEnded } from '../pod/containers.ts';
import { availability, podLinks, readCreateFailure, rollingOut, unobserved } from './owned-pods.ts';

type Deployment = Resource<BodyOf<typeof DEPLOYMENT>>;
type ReplicaSet = Resource<BodyOf<typeof REPLICA_SET>>;

/** What the API server writes for "no deadline". */
const NO_DEADLINE = 2 ** 31 - 1;

function budget({ body }: Deployment): number | undefined {
  const seconds = body.spec?.progressDeadlineSeconds;
  return seconds === NO_DEADLINE ? undefined : fromSeconds(seconds);
}

function revisionOf({ metadata }: Resource<unknown>): string | undefined {
  return metadata.annotations?.['deployment.kubernetes.io/revision'];
}

function currentSet(deployment: Deployment, sets: readonly ReplicaSet[]): ReplicaSet | undefined {
  const revision = revisionOf(deployment);
  const candidates = sets.filter((set) => revision === undefined || (revisionOf(set) ?? revision) === revision);
  return maxBy(candidates, (set) => Number(revisionOf(set) ?? createdAt(set) ?? 0));
}

function readCounts({ body: { spec, status } }: Deployment): Finding {
  const wanted = spec?.replicas ?? 1;
  const { replicas = 0, updatedReplicas = 0, availableReplicas } = status ?? {};
  const old = replicas - updatedReplicas;
  if (old > 0 && updatedReplicas >= wanted) {
    return {
      state: 'waiting',
      reason: 'RollingOut',
      message: `Is rolling out: ${count(old, 'old pod')} must still be replaced`,
    };
  }
  if (old > 0 || (updatedReplicas < wanted && (availableReplicas ?? 0) >= wanted))
    return rollingOut(updatedReplicas, wanted);
  return availability(availableReplicas, wanted);
}

/**
 * Adds what the conditions say of a rollout that has not finished:
 * https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/controller/deployment/progress.go
 */
function withProgress(finding: Finding, deployment: Deployment): Finding {
  const progress = conditionOf(deployment.body, 'Progressing');
  const updated = timeOf(
    deployment.body.status?.conditions?.find(({ type }) => type === 'Progressing')?.lastUpdateTime,
  );
  if (progress?.reason === 'ProgressDeadlineExceeded') {
    return {
      ...finding,
      state: 'slow',
      reason: 'ProgressDeadlineExceeded',
      since: updated && updated - (budget(deployment) ?? 0),
      expired: true,
      evidence: [describeCondition(progress)],
    };
  }
  const changes = conditionsOf(deployment.body).map(({ since }) => since);
  return { ...finding, since: latest([finding.since, updated, ...changes, editedAt(deployment)]) };
}

/**
 * The controller writes this condition and gives up, so the rest of the status stays that of the generation before:
 * https://github.com/kubernetes/kubernetes/blob/0031952c5e/pkg/controller/deployment/sync.go
 */
function readRefusedSet(deployment: Deployment, context: Context): Finding | undefined {
  const progress = conditionOf(deployment.body, 'Progressing');
  if (progress?.reason !== 'ReplicaSetCreateError' || deployment.body.spec?.paused) return undefined;
  return {
    state: 'blocked',
    reason: 'CreateRefused',
    message: 'Its ReplicaSet cannot be created',
    since: latest([progress.since, editedAt(deployment)]),
    evidence: [describeCondition(progress)],
    fix: { text: 'Fix what refuses its ReplicaSet', command: kubectlOn(context, 'describe', deployment) },
    ...readAdmissionRefusal(progress.message ?? '', deployment, context),
  };
}

/** With Recreate, no new pod is made until the last old one is gone. */
function lingeringPods({ body: { spec, status } }: Deployment, context: Context): Link[] {
  if (spec?.strategy?.type !== 'Recreate' || !spec.selector || status?.replicas) return [];
  const pods = context.select(POD, spec.selector).filter((pod) => pod.metadata.deletionTimestamp && !hasEnded(pod));
  return linksTo(pods, 'explains');
}

/** For files that hold its pods but not its ReplicaSets: the pods of the set that its status names, or else of the newest. */
function podsOfUnseenSet(deployment: Deployment, context: Context): Pod[] {
  const { selector } = deployment.body.spec ?? {};
  if (!selector || context.isListed(REPLICA_SET)) return [];
  const setOf = (pod: Pod | undefined): string | undefined =>
    pod?.metadata.ownerReferences?.find(({ kind }) => kind === REPLICA_SET.kind)?.name;
  const pods = context.select(POD, selector).filter((pod) => setOf(pod)?.replace(/-\w+$/, '') === deployment.name);
  const named = /replica ?set "([^"]+)"/i.exec(conditionOf(deployment.body, 'Progressing')?.message ?? '')?.[1];
  const current = named ?? setOf(maxBy(pods, createdAt));
  return pods.filter((pod) => setOf(pod) === current);
}

function read(deployment: Deployment, context: Context): Finding {
  const { spec, status } = deployment.body;
  const sets = context.owned(REPLICA_SET);
  const inUse = sets.filter(({ body }) => body.spec?.replicas !== 0 || body.status?.replicas);
  const unacted = readRefusedSet(deployment, context) ?? unobserved(deployment);
  if (unacted) return withLinks(unacted, linksTo(inUse, 'shows'));

  const counts = readCounts(deployment);
  if (spec?.paused) {
    const undelivered = (status?.updatedReplicas ?? 0) < Math.max(spec.replicas ?? 1, status?.replicas ?? 0);
    const message = `Its rollout is paused${undelivered ? ', and the new revision has not been delivered' : ''}`;
    return { state: 'suspended', reason: 'Paused', message, undelivered, links: linksTo(inUse, 'watches') };
  }
  // The old revision's failures are what the rollout is there to end. Flink gives a Deployment pods of its own.
  const current = currentSet(deployment, sets);
  const links = [
    ...linksTo(current ? [current] : [], 'needs'),
    ...linksTo(inUse, 'shows'),
    ...podLinks(context.owned(POD)),
    ...podLinks(current ? [] : podsOfUnseenSet(deployment, context)),
    ...lingeringPods(deployment, context),
  ];
  if (counts.state === 'working') {
    const isAhead = !current && counts.reason !== 'Idle' && context.isListed(REPLICA_SET);
    const message = 'Its current ReplicaSet cannot be seen yet';
    return isAhead
      ? { state: 'waiting', reason: 'RollingOut', message, since: context.now, links }
      : { ...counts, links };
  }
  const failure = conditionOf(deployment.body, 'ReplicaFailure');
  // Scaling changes no condition, so where the ReplicaSet cannot be seen only an event dates it.
  const scalings = current ? [] : withReason(context.events(), 'ScalingReplicaSet');
  const finding = withProgress({ ...counts, since: latest(scalings.map(({ last }) => last)) }, deployment);
  const isRefused = !current && failure?.holds && failure.reason !== 'FailedDelete';
  const refusal = isRefused && readCreateFailure(deployment, { pods: [], failure }, context);
  return refusal ? { ...refusal, since: latest([refusal.since, finding.since]), links } : { ...finding, links };
}

export const deploymentRule: Rule<Deployment['body']> = { name: 'deployment', kinds: [DEPLOYMENT], read, budget };

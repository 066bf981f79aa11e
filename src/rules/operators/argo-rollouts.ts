import { REPLICA_SET } from '../../graph/kinds/workloads.ts';
import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { latest, parseDuration, SECOND, timeOf } from '../../model/time.ts';
import { at, flagAt, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import { conditionOf, conditionsOf, describeCondition } from '../conditions.ts';
import { type Finding, type Link, linksTo } from '../finding.ts';
import { editFix } from '../fixes.ts';
import { changedAt } from '../generic/since.ts';
import type { Context } from '../rule.ts';
import { staleStatus } from '../timestamps.ts';
import { operator } from './parts/operator.ts';

function isPromoted({ body: { status } }: Resource): boolean {
  const stable =
    textAt(status, 'stableRS') ?? textAt(status, 'canary', 'stableRS') ?? textAt(status, 'blueGreen', 'activeSelector');
  return stable !== undefined && stable === textAt(status, 'currentPodHash');
}

function readFailure(rollout: Resource, context: Context): Finding | undefined {
  const { body } = rollout;
  const invalid = conditionOf(body, 'InvalidSpec');
  const stalled = conditionsOf(body).find(({ type, holds }) => type === 'Progressing' && holds === false);
  const condition = invalid?.holds ? invalid : stalled;
  const hasGivenUp =
    /^(InvalidSpec|RolloutAborted|ProgressDeadlineExceeded)$/.test(condition?.reason ?? '') || invalid?.holds;
  if (!hasGivenUp && textAt(body, 'status', 'phase') !== 'Degraded') return undefined;
  const expired = condition?.reason === 'ProgressDeadlineExceeded';
  return {
    state: expired ? 'slow' : 'failed',
    expired,
    reason: expired ? 'ProgressDeadlineExceeded' : 'Failed',
    message: `Its rollout failed: ${textAt(body, 'status', 'message') ?? condition?.message ?? 'phase Degraded'}`,
    since: condition?.since,
    evidence: condition && [describeCondition(condition)],
    fix: editFix('Correct the spec, or go back to the last good revision,', rollout, context),
  };
}

/** When a pause ends by itself, if it does. */
function endOfPause({ body }: Resource, pause: unknown): number | undefined {
  const step = listAt(body, 'spec', 'strategy', 'canary', 'steps')[numberAt(body, 'status', 'currentStepIndex') ?? -1];
  const reason = textAt(pause, 'reason');
  const blueGreen = at(body, 'spec', 'strategy', 'blueGreen');
  const length =
    reason === 'BlueGreenPause'
      ? flagAt(blueGreen, 'autoPromotionEnabled') !== false && at(blueGreen, 'autoPromotionSeconds')
      : reason === 'CanaryPauseStep' && at(step, 'pause', 'duration');
  const duration = parseDuration(/^\d+$/.test(String(length)) ? `${length}s` : String(length));
  const start = timeOf(at(pause, 'startTime'));
  return duration && start && start + duration;
}

function readPause(rollout: Resource): Finding | undefined {
  const [pause] = listAt(rollout.body, 'status', 'pauseConditions');
  const isByHand = flagAt(rollout.body, 'spec', 'paused');
  // To promote is to clear pauseConditions. That moves no generation, and the phase stays until the controller sees it.
  if (!isByHand && pause === undefined && flagAt(rollout.body, 'status', 'controllerPause')) {
    const written = latest((rollout.metadata.managedFields ?? []).map(({ time }) => timeOf(time)));
    return { state: 'slow', reason: 'RollingOut', message: 'Is resuming after a pause', since: written };
  }
  if (!isByHand && pause === undefined && textAt(rollout.body, 'status', 'phase') !== 'Paused') return undefined;
  const end = isByHand ? undefined : endOfPause(rollout, pause);
  if (end) {
    const since = timeOf(at(pause, 'startTime')) ?? end;
    return {
      state: 'slow',
      reason: 'RollingOut',
      message: 'Is in a timed pause',
      since,
      budget: end - since + budget(rollout),
    };
  }
  const message = `Is paused by ${isByHand ? 'spec.paused' : (textAt(pause, 'reason') ?? 'its controller')}`;
  return { state: 'suspended', reason: 'Paused', message, undelivered: !isPromoted(rollout) };
}

/** Controllers before 1.0 write no phase. */
function workLeft(rollout: Resource): string | undefined {
  const { body } = rollout;
  const phase = textAt(body, 'status', 'phase');
  if (phase) return phase === 'Healthy' ? undefined : (textAt(body, 'status', 'message') ?? phase);
  const wanted = numberAt(body, 'spec', 'replicas') ?? 1;
  const [total = 0, updated = 0, available = 0] = ['replicas', 'updatedReplicas', 'availableReplicas'].map((key) =>
    numberAt(body, 'status', key),
  );
  if (updated < wanted) return `${updated} of ${wanted} replicas are up to date`;
  if (available < updated) return `${available} of ${updated} new replicas are available`;
  const canary = at(body, 'spec', 'strategy', 'canary');
  if (canary && !at(canary, 'trafficRouting') && total > updated) return 'old replicas are still running';
  return isPromoted(rollout) ? undefined : 'the new revision is not promoted yet';
}

/** The controller sets no deadline on such a step, which lasts as long as its template says. */
function isMeasuring({ body: { status } }: Resource): boolean {
  const analysis = textAt(status, 'canary', 'currentStepAnalysisRunStatus', 'status');
  return analysis === 'Running' || textAt(status, 'canary', 'currentExperiment') !== undefined;
}

function readUnobserved(rollout: Resource): Finding | undefined {
  const { body, metadata } = rollout;
  const workload = numberAt(metadata.annotations, 'rollout.argoproj.io/workload-generation');
  const observed = numberAt(body, 'status', 'workloadObservedGeneration');
  if (workload !== undefined && observed !== undefined && observed < workload) {
    return {
      state: 'slow',
      reason: 'NotObserved',
      message: 'Its controller has not yet acted on the changed workload',
    };
  }
  return staleStatus(rollout, numberAt(body, 'status', 'observedGeneration'));
}

function readRollout(rollout: Resource, context: Context): Finding | undefined {
  if (!rollout.body.status) return undefined;
  const settled = readUnobserved(rollout) ?? readFailure(rollout, context) ?? readPause(rollout);
  if (settled) return settled;
  const left = workLeft(rollout);
  if (!left) return { state: 'working', reason: 'Ready', message: 'Is fully promoted' };
  if (isMeasuring(rollout))
    return { state: 'running', reason: 'RollingOut', message: 'Is rolling out: a step is measuring the new revision' };
  const progress = timeOf(at(conditionOf(rollout.body, 'Progressing')?.entry, 'lastUpdateTime'));
  return {
    state: 'slow',
    reason: 'RollingOut',
    message: `Is rolling out: ${left}`,
    since: progress && latest([progress, changedAt(rollout)]),
  };
}

function budget({ body }: Resource): number {
  return (numberAt(body, 'spec', 'progressDeadlineSeconds') ?? 600) * SECOND;
}

/** The old revision's failures are what a rollout is there to end. A paused one goes on serving from both. */
function withCurrentRevision(finding: Finding, rollout: Resource, context: Context): Finding {
  const current = textAt(rollout.body, 'status', 'currentPodHash');
  const sets = context.owned(REPLICA_SET).filter(({ body }) => body.spec?.replicas !== 0);
  const isOld = ({ metadata }: Resource<unknown>): boolean =>
    current !== undefined && (metadata.labels?.['rollouts-pod-template-hash'] ?? current) !== current;
  const old = new Set<Ref>(finding.state === 'suspended' ? [] : sets.filter(isOld));
  const links = [...(finding.links ?? []), ...linksTo(sets, 'watches')];
  return { ...finding, links: links.map((link): Link => (old.has(link.to) ? { ...link, role: 'shows' } : link)) };
}

export const argoRollouts = operator('argo-rollouts', [
  // https://github.com/argoproj/argo-rollouts/blob/9f8d111d8f/utils/rollout/rolloututil.go
  // https://github.com/argoproj/argo-rollouts/blob/9f8d111d8f/rollout/sync.go
  // https://github.com/argoproj/argo-rollouts/blob/9f8d111d8f/pkg/apis/rollouts/v1alpha1/types.go
  {
    kinds: ['Rollout.argoproj.io'],
    read: readRollout,
    budget,
    amend: withCurrentRevision,
  },
  // https://github.com/argoproj/argo-rollouts/blob/9f8d111d8f/pkg/apis/rollouts/v1alpha1/analysis_types.go
  // https://github.com/argoproj/argo-rollouts/blob/9f8d111d8f/analysis/analysis.go
  {
    kinds: ['AnalysisRun.argoproj.io', 'Experiment.argoproj.io'],
    conditions: { 'InvalidSpec=True': 'failed', '*': 'ignore' },
    fields: {
      phase: {
        Pending: 'busy',
        Running: 'running',
        Successful: 'done',
        Failed: 'failed',
        Error: 'failed',
        Inconclusive: 'unknown',
      },
    },
    fix: () => 'Fix what the analysis measured, or correct its template, and deploy a new revision',
  },
  { kinds: ['AnalysisTemplate.argoproj.io', 'ClusterAnalysisTemplate.argoproj.io'], configuration: true },
]);

import { kindOf } from '../../graph/kind.ts';
import { POD } from '../../graph/kinds/pods.ts';
import { JOB } from '../../graph/kinds/workloads.ts';
import type { Resource } from '../../model/resource.ts';
import { SECOND, timeOf } from '../../model/time.ts';
import { at, flagAt, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import { count } from '../../model/wording.ts';
import { conditionOf, conditionsOf } from '../conditions.ts';
import { asParts, type Finding, linksTo } from '../finding.ts';
import { conditionSignal } from '../generic/condition-signals.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { DEFAULT_DEADLINE } from '../settings.ts';
import { kindsIn, markUndelivered, readyCount } from './parts/declaring.ts';
import { lastRunLink } from './parts/linking.ts';
import { operator } from './parts/operator.ts';

const BROADCAST_JOB = kindOf('apps.kruise.io/v1alpha1', 'BroadcastJob');

const partitionIn = (holder: unknown): string =>
  textAt(holder, 'partition') ?? String(numberAt(holder, 'partition') ?? 0);

/** A partition keeps some pods, or a share of them, on the old revision: it is how a Kruise canary is held. */
function keptBy(holder: unknown, pods: number): number {
  const partition = partitionIn(holder);
  const amount = Number.parseInt(partition, 10);
  return partition.endsWith('%') ? Math.ceil((pods * amount) / 100) : amount;
}

function partitionSignals({ body: { spec, status } }: Resource): Signal[] {
  const strategy = at(spec, 'updateStrategy');
  const holder = at(strategy, 'rollingUpdate') ?? strategy;
  const wanted = numberAt(status, 'desiredNumberScheduled') ?? numberAt(spec, 'replicas') ?? 0;
  const kept = keptBy(holder, wanted);
  const updated = numberAt(status, 'updatedNumberScheduled') ?? numberAt(status, 'updatedReplicas');
  if (!(kept > 0) || updated === undefined || updated >= wanted) return [];
  const source = `${updated} of ${count(wanted, 'pod')} up to date, with partition ${partitionIn(holder)}`;
  if (updated < wanted - kept) return [{ level: 'busy', source }];
  const ready = numberAt(status, 'numberReady') ?? numberAt(status, 'readyReplicas') ?? 0;
  return ready < wanted ? [] : [{ level: 'paused', source }];
}

function sidecarSignals({ body: { spec, status } }: Resource): Signal[] {
  const matched = numberAt(status, 'matchedPods');
  if (matched === undefined) return [];
  const updated = numberAt(status, 'updatedPods') ?? 0;
  const ready = readyCount(numberAt(status, 'readyPods') ?? 0, matched, 'pod');
  const strategy = at(spec, 'updateStrategy');
  // With NotUpdate, only new pods get the new sidecar.
  if (updated >= matched || textAt(strategy, 'type') === 'NotUpdate') return [ready];
  const isHeld = at(strategy, 'selector') !== undefined || updated >= matched - keptBy(strategy, matched);
  const source = `${updated} of ${count(matched, 'pod')} up to date`;
  return [ready, { level: isHeld && ready.level === 'ready' ? 'paused' : 'busy', source }];
}

interface PausedStep {
  index: number;
  seconds: number | undefined;
  since: number | undefined;
}

function pausedStep({ body: { spec, status } }: Resource): PausedStep | undefined {
  const strategy = ['canary', 'blueGreen'].find(
    (name) => textAt(status, `${name}Status`, 'currentStepState') === 'StepPaused',
  );
  if (!strategy) return undefined;
  const index = numberAt(status, `${strategy}Status`, 'currentStepIndex') ?? 1;
  return {
    index,
    seconds: numberAt(listAt(spec, 'strategy', strategy, 'steps')[index - 1], 'pause', 'duration'),
    since: timeOf(at(status, `${strategy}Status`, 'lastUpdateTime')),
  };
}

/** A step whose pause has no duration waits for someone to approve it. */
function awaitedApproval(rollout: Resource): string | undefined {
  const { body } = rollout;
  if (textAt(body, 'status', 'phase') !== 'Progressing') return undefined;
  if (flagAt(body, 'spec', 'strategy', 'paused')) return 'spec.strategy.paused';
  const step = pausedStep(rollout);
  if (!step) return undefined;
  const isManual = step.seconds === undefined || textAt(body, 'status', 'message')?.includes('manually');
  return isManual ? `step ${step.index}, which waits for approval` : undefined;
}

/** A timed pause may be longer than the deadline, so it is added to it. */
function withPause(finding: Finding, rollout: Resource): Finding {
  if (awaitedApproval(rollout)) return markUndelivered(finding);
  const { seconds, since } = pausedStep(rollout) ?? {};
  if (finding.reason !== 'Reconciling' || seconds === undefined || since === undefined) return finding;
  return { ...finding, since, budget: seconds * SECOND + DEFAULT_DEADLINE };
}

const hasEnded = ({ body }: Resource<unknown>): boolean =>
  ['Complete', 'Failed'].some((type) => conditionOf(body, type)?.holds);

export const kruise = operator('kruise', [
  // https://github.com/openkruise/kruise/blob/07169cfac7/apis/apps/v1alpha1/cloneset_types.go
  {
    kinds: [...kindsIn('apps.kruise.io', 'CloneSet', 'StatefulSet', 'DaemonSet'), 'GameServerSet.game.kruise.io'],
    signals: partitionSignals,
    // Their pods are all that they are, held back or not.
    links: (_workload, context, { state }) =>
      state === 'suspended'
        ? linksTo(
            context.owned(POD).filter(({ body }) => body.status?.phase !== 'Failed'),
            'watches',
          )
        : [],
  },
  // https://github.com/openkruise/kruise/blob/07169cfac7/apis/apps/v1alpha1/sidecarset_types.go
  { kinds: ['SidecarSet.apps.kruise.io'], fields: {}, signals: sidecarSignals, owns: false },
  // https://github.com/openkruise/kruise/blob/07169cfac7/pkg/controller/advancedcronjob/advancedcronjob_job_controller.go
  {
    kinds: ['AdvancedCronJob.apps.kruise.io'],
    // The controller notes the type of job as soon as it has seen the schedule.
    fields: { type: { '*': 'ready' } },
    owns: false,
    links: (_schedule, context, finding) =>
      lastRunLink([...context.owned(JOB), ...context.owned(BROADCAST_JOB)].filter(hasEnded), context, finding),
  },
  // https://github.com/openkruise/rollouts/blob/9dd6279dff/pkg/controller/rollout/rollout_canary.go
  // https://github.com/openkruise/rollouts/blob/9dd6279dff/api/v1beta1/rollout_types.go
  {
    kinds: ['Rollout.rollouts.kruise.io'],
    conditions: { 'Succeeded=False': 'failed', '*': 'ignore' },
    fields: { phase: { Healthy: 'ready', Disabled: 'paused', Initial: 'unready', '*': 'busy' } },
    pausedBy: awaitedApproval,
    owns: false,
    links: ({ body, namespace }, _context, finding) =>
      asParts(
        refIn(at(body, 'spec', 'workloadRef') ?? at(body, 'spec', 'objectRef', 'workloadRef'), { namespace }),
        finding,
      ),
    amend: withPause,
    fix: () => 'The release was cancelled or rolled back: deploy a revision of the workload that works',
  },
  // https://github.com/openkruise/kruise-game/blob/d76ace2148/apis/v1alpha1/gameserver_types.go
  {
    kinds: ['GameServer.game.kruise.io'],
    fields: { currentState: { Ready: 'ready', NotReady: 'unready', Crash: 'error', Unknown: 'unknown', '*': 'busy' } },
    signals: ({ body }) =>
      conditionsOf(body, ['status', 'podStatus', 'conditions'])
        .filter(({ type, holds }) => type.endsWith('Ready') && holds === false)
        .map((unmet) => conditionSignal(unmet, 'unready')),
    links: ({ name, namespace }, _context, finding) => asParts(refIn({ name }, { ...POD, namespace }), finding),
  },
]);

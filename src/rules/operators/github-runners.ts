import { kindOf } from '../../graph/kind.ts';
import type { Resource } from '../../model/resource.ts';
import { fieldsAt, flagAt, numberAt, textAt } from '../../model/untrusted.ts';
import { count } from '../../model/wording.ts';
import { asParts, type Finding } from '../finding.ts';
import { editFix } from '../fixes.ts';
import type { KindConventions } from '../generic/conventions.ts';
import type { Signal } from '../generic/signal.ts';
import { type Context, EVERYWHERE } from '../rule.ts';
import { fixIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const GROUP = 'actions.github.com';
const LISTENER = kindOf(`${GROUP}/v1alpha1`, 'AutoscalingListener');

const CREDENTIALS = 'Check githubConfigUrl and the credentials in githubConfigSecret';

/** A set with no work has no runners, and older versions then write no status at all. */
function setSignals({ body }: Resource, isRegistered: boolean): Signal[] {
  const failed = numberAt(body, 'status', 'failedEphemeralRunners') ?? 0;
  if (failed > 0) return [{ level: 'error', source: `${count(failed, 'runner')} could not be started` }];
  const running = numberAt(body, 'status', 'runningEphemeralRunners') ?? 0;
  if (running > 0) return [{ level: 'ready', source: `${count(running, 'runner')} running` }];
  const pending = numberAt(body, 'status', 'pendingEphemeralRunners');
  return isRegistered || pending !== undefined ? [{ level: 'idle', source: 'no runner has a job' }] : [];
}

/** The controller deletes a pod that fails and tries again, and leaves the runner's phase as it was. */
function failedPods({ body: { status } }: Resource): number {
  const isTrying = /^(Pending|Running)$/.test(textAt(status, 'phase') ?? 'Pending') && !flagAt(status, 'ready');
  return isTrying ? Object.keys(fieldsAt(status, 'failures')).length : 0;
}

/** A runner is replaced after about three minutes of failures, so no deadline would ever be reached. */
function readFailingRunner(runner: Resource, context: Context): Finding | undefined {
  const failures = failedPods(runner);
  if (failures < 2) return undefined;
  const detail = textAt(runner.body, 'status', 'message') ?? textAt(runner.body, 'status', 'reason');
  return {
    state: 'struggling',
    repeated: true,
    reason: 'ReconcileError',
    message: `Its pod has failed ${failures} times${detail ? `: ${detail}` : ''}`,
    fix: editFix("Read the log of the runner's next pod, and correct the image, command or resources", runner, context),
  };
}

/** In newer versions a runner is Pending for as long as it has no job. */
function runnerSignals({ body }: Resource): Signal[] {
  const phase = textAt(body, 'status', 'phase');
  const ready = flagAt(body, 'status', 'ready');
  if (phase === 'Pending') return [{ level: ready ? 'idle' : 'unready', source: 'phase: Pending' }];
  return phase === 'Running' && ready === false ? [{ level: 'unready', source: 'ready: false' }] : [];
}

/** The listener, without which no job arrives, lives in the controller's namespace. */
function listenersOf({ name, namespace = '' }: Resource, context: Context): Resource[] {
  const matchLabels = { [`${GROUP}/scale-set-name`]: name, [`${GROUP}/scale-set-namespace`]: namespace };
  return context.select(LISTENER, { matchLabels }, EVERYWHERE);
}

function scaleSetSignals(set: Resource, context: Context): Signal[] {
  const isRegistered = set.metadata.annotations?.['runner-scale-set-id'] !== undefined;
  const lacksListener = isRegistered && listenersOf(set, context).length === 0 && canSeeListeners(context);
  const signals = setSignals(set, isRegistered);
  return lacksListener
    ? [...signals, { level: 'unready', source: 'it has no listener, so no job can reach it' }]
    : signals;
}

/** Saved files have no list of all namespaces, but the listener of another set shows that listeners were saved. */
function canSeeListeners(context: Context): boolean {
  return context.isListed(LISTENER, EVERYWHERE) || context.all(LISTENER, EVERYWHERE).length > 0;
}

const runnerSet: KindConventions = {
  fields: { phase: { Running: 'ready', Pending: 'busy', Outdated: 'blocked' } },
  fix: fixIn(`${CREDENTIALS}, and that the runner image is recent`),
};

export const githubRunners = operator('github-runners', [
  // https://github.com/actions/actions-runner-controller/blob/2ee6b3b8e8/controllers/actions.github.com/autoscalingrunnerset_controller.go
  {
    ...runnerSet,
    kinds: [`AutoscalingRunnerSet.${GROUP}`],
    signals: scaleSetSignals,
    links: (set, context, finding) => asParts(listenersOf(set, context), finding),
    amend: (finding, set, context) =>
      finding.reason === 'NotReconciled'
        ? { ...finding, message: 'Is not registered with GitHub yet', fix: editFix(CREDENTIALS, set, context) }
        : finding,
  },
  // https://github.com/actions/actions-runner-controller/blob/2ee6b3b8e8/apis/actions.github.com/v1alpha1/ephemeralrunnerset_types.go
  {
    ...runnerSet,
    kinds: [`EphemeralRunnerSet.${GROUP}`],
    signals: (set) => setSignals(set, !numberAt(set.body, 'spec', 'replicas')),
  },
  // https://github.com/actions/actions-runner-controller/blob/2ee6b3b8e8/controllers/actions.github.com/ephemeralrunner_controller.go
  {
    ...runnerSet,
    kinds: [`EphemeralRunner.${GROUP}`],
    fields: {
      phase: { Running: 'ready', Succeeded: 'done', Failed: 'failed', Outdated: 'blocked', Pending: 'ignore' },
    },
    read: readFailingRunner,
    signals: runnerSignals,
  },
  { kinds: ['HorizontalRunnerAutoscaler.actions.summerwind.dev'], configuration: true, fields: {} },
]);

import { kindOf } from '../../graph/kind.ts';
import type { Resource } from '../../model/resource.ts';
import { flagAt, numberAt, textAt } from '../../model/untrusted.ts';
import { count } from '../../model/wording.ts';
import { asParts } from '../finding.ts';
import { editFix } from '../fixes.ts';
import type { KindConventions } from '../generic/conventions.ts';
import type { Signal } from '../generic/signal.ts';
import { EVERYWHERE } from '../rule.ts';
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

const runnerSet: KindConventions = {
  fields: { phase: { Running: 'ready', Pending: 'busy', Outdated: 'blocked' } },
  fix: fixIn(`${CREDENTIALS}, and that the runner image is recent`),
};

export const githubRunners = operator('github-runners', [
  {
    ...runnerSet,
    kinds: [`AutoscalingRunnerSet.${GROUP}`],
    signals: (set) => setSignals(set, set.metadata.annotations?.['runner-scale-set-id'] !== undefined),
    // The listener, without which no job arrives, lives in the controller's namespace.
    links: ({ name, namespace = '' }, context, finding) => {
      const matchLabels = { [`${GROUP}/scale-set-name`]: name, [`${GROUP}/scale-set-namespace`]: namespace };
      return asParts(context.select(LISTENER, { matchLabels }, EVERYWHERE), finding);
    },
    amend: (finding, set, context) =>
      finding.reason === 'NotReconciled'
        ? { ...finding, message: 'Is not registered with GitHub yet', fix: editFix(CREDENTIALS, set, context) }
        : finding,
  },
  {
    ...runnerSet,
    kinds: [`EphemeralRunnerSet.${GROUP}`],
    signals: (set) => setSignals(set, !numberAt(set.body, 'spec', 'replicas')),
  },
  {
    ...runnerSet,
    kinds: [`EphemeralRunner.${GROUP}`],
    fields: {
      phase: { Running: 'ready', Succeeded: 'done', Failed: 'failed', Outdated: 'blocked', Pending: 'ignore' },
    },
    // In newer versions a runner is Pending for as long as it has no job.
    signals: ({ body }) =>
      textAt(body, 'status', 'phase') === 'Pending'
        ? [{ level: flagAt(body, 'status', 'ready') ? 'idle' : 'unready', source: 'phase: Pending' }]
        : [],
  },
  { kinds: ['HorizontalRunnerAutoscaler.actions.summerwind.dev'], configuration: true, fields: {} },
]);

import { kindOf } from '../../graph/kind.ts';
import { POD } from '../../graph/kinds/pods.ts';
import type { Resource } from '../../model/resource.ts';
import { textAt } from '../../model/untrusted.ts';
import { conditionOf } from '../conditions.ts';
import { type Link, linksTo } from '../finding.ts';
import { kubectl } from '../fixes.ts';
import { conditionSignal } from '../generic/condition-signals.ts';
import type { KindConventions } from '../generic/conventions.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { kindsIn, markUndelivered } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const TASK_RUN = kindOf('tekton.dev/v1', 'TaskRun');

/** The runs that can explain their pipeline. Tekton cancels the rest after a failure, and some may fail by design. */
function isToBlame({ body }: Resource, hasPipelineFailed: boolean): boolean {
  const outcome = conditionOf(body, 'Succeeded');
  if (outcome?.holds === undefined) return !hasPipelineFailed;
  return hasPipelineFailed && !/^(TaskRunCancelled|FailureIgnored)$/.test(outcome.reason ?? '');
}

/** A run whose workspace is refused, such as by a quota, has the same reason as one that is held back on purpose. */
function pendingSignals({ body }: Resource): Signal[] {
  const outcome = conditionOf(body, 'Succeeded');
  if (outcome?.reason !== 'PipelineRunPending') return [];
  return [conditionSignal(outcome, outcome.message?.startsWith('Waiting for PVC') ? 'blocked' : 'paused')];
}

const run: KindConventions = {
  conditions: {
    'Succeeded=True': 'done',
    'Succeeded=False': 'failed',
    'Succeeded=Unknown/Running': 'running',
    'Succeeded=Unknown/PipelineRunStopping': 'running',
    'Succeeded=Unknown/CancelledRunningFinally': 'running',
    'Succeeded=Unknown/StoppedRunningFinally': 'running',
    'Succeeded=Unknown/PipelineRunTimeoutRunningFinally': 'running',
    'Succeeded=Unknown/PipelineRunPending': 'ignore',
    'Succeeded=Unknown/PipelineRunCouldntCancel': 'error',
    'Succeeded=Unknown/PipelineRunCouldntTimeOut': 'error',
    'Succeeded=Unknown/TaskRunPending': 'paused',
    'Succeeded=Unknown/ExceededResourceQuota': 'blocked',
    'Succeeded=Unknown/CreateContainerConfigError': 'blocked',
    'Succeeded=Unknown/PullImageFailed': 'error',
    Succeeded: 'busy',
  },
  fields: {},
  owns: false,
  amend: markUndelivered,
  fix: ({ kind, name, namespace }, context) => {
    const label = `tekton.dev/${kind === 'PipelineRun' ? 'pipelineRun' : 'taskRun'}=${name}`;
    return {
      text: "Fix the error in the steps' logs, then start a new run",
      command: kubectl(context, ['logs', '-l', label, '--all-containers'], namespace),
    };
  },
};

export const tekton = operator('tekton', [
  // https://github.com/tektoncd/pipeline/blob/3ee1745ae5/pkg/apis/pipeline/v1/pipelinerun_types.go
  // https://github.com/tektoncd/pipeline/blob/3ee1745ae5/pkg/reconciler/pipelinerun/pipelinerun.go
  {
    ...run,
    kinds: ['PipelineRun.tekton.dev'],
    signals: pendingSignals,
    links: (_run, context, { state }) =>
      context
        .owned(TASK_RUN)
        .map((task): Link => ({ to: task, role: isToBlame(task, state === 'failed') ? 'explains' : 'shows' })),
  },
  // https://github.com/tektoncd/pipeline/blob/3ee1745ae5/pkg/pod/status.go
  {
    ...run,
    kinds: kindsIn('tekton.dev', 'TaskRun', 'CustomRun'),
    // Tekton names the step that failed, where the pod blames each step that was skipped after it too.
    links: ({ body, namespace }, _context, { state }) =>
      linksTo(
        refIn({ name: textAt(body, 'status', 'podName') }, { ...POD, namespace }),
        state === 'failed' || state === 'running' ? 'shows' : 'explains',
      ),
  },
  {
    kinds: [
      ...kindsIn('tekton.dev', 'Task', 'ClusterTask', 'Pipeline', 'StepAction', 'VerificationPolicy'),
      ...kindsIn(
        'triggers.tekton.dev',
        'Trigger',
        'TriggerBinding',
        'ClusterTriggerBinding',
        'TriggerTemplate',
        'Interceptor',
        'ClusterInterceptor',
      ),
    ],
    configuration: true,
  },
]);

import { kindOf } from '../../graph/kind.ts';
import { POD } from '../../graph/kinds/pods.ts';
import type { Resource } from '../../model/resource.ts';
import { at, type Fields, fieldsAt, flagAt, textAt } from '../../model/untrusted.ts';
import { shellWord } from '../../model/wording.ts';
import { type Finding, linksTo } from '../finding.ts';
import { kindsIn, markUndelivered } from './parts/declaring.ts';
import { lastRunLink } from './parts/linking.ts';
import { operator } from './parts/operator.ts';

const WORKFLOW = kindOf('argoproj.io/v1alpha1', 'Workflow');

const hasEnded = ({ body }: Resource): boolean =>
  /^(Succeeded|Failed|Error)$/.test(textAt(body, 'status', 'phase') ?? '');

/** Of a list or a map of templates, those that pause for a set time. */
function timedPauses(templates: unknown): Fields[] {
  return (Array.isArray(templates) ? templates : Object.values(fieldsAt(templates))).flatMap((template) => {
    const duration = at(template, 'suspend', 'duration');
    return duration ? [{ name: at(template, 'name'), suspend: { duration } }] : [];
  });
}

/** A suspend step with no duration waits for someone to resume it. */
function pausedBy(workflow: Resource): string | undefined {
  const { body } = workflow;
  if (hasEnded(workflow)) return undefined;
  if (flagAt(body, 'spec', 'suspend')) return 'spec.suspend';
  const timed = [at(body, 'spec', 'templates'), at(body, 'status', 'storedTemplates')]
    .flatMap(timedPauses)
    .map(({ name }) => name);
  const step = Object.values(fieldsAt(body, 'status', 'nodes')).find(
    (node) =>
      at(node, 'type') === 'Suspend' &&
      at(node, 'phase') === 'Running' &&
      !timed.includes(at(node, 'templateName') ?? at(node, 'templateRef', 'template')),
  );
  return step === undefined ? undefined : `its step ${textAt(step, 'displayName')}`;
}

/** One that waits for its turn has no deadline, as those ahead of it have none. */
function withQueue(finding: Finding, { body }: Resource): Finding {
  const isQueued = /^Waiting for \S+ lock|too many workflows are already running/.test(
    textAt(body, 'status', 'message') ?? '',
  );
  return isQueued && finding.state === 'slow' ? { ...finding, state: 'running' } : finding;
}

export const argoWorkflows = operator('argo-workflows', [
  // https://github.com/argoproj/argo-workflows/blob/f016ad89eb/pkg/apis/workflow/v1alpha1/workflow_phase.go
  // https://github.com/argoproj/argo-workflows/blob/f016ad89eb/workflow/controller/operator.go
  {
    kinds: ['Workflow.argoproj.io'],
    conditions: { '*': 'ignore' },
    fields: { phase: { Pending: 'busy', Running: 'running', Succeeded: 'done', Failed: 'failed', Error: 'failed' } },
    pausedBy,
    amend: (finding, workflow) => markUndelivered(withQueue(finding, workflow)),
    // An exit handler's pod is newer than the step that failed.
    links: (_workflow, context, { state }) =>
      state === 'failed'
        ? linksTo(
            context.owned(POD).filter(({ body }) => body.status?.phase === 'Failed'),
            'explains',
          )
        : [],
    fix: ({ name, namespace = 'default' }) => ({
      text: 'Fix the step that failed, then run it again',
      command: `argo retry ${shellWord(name)} -n ${shellWord(namespace)}`,
    }),
  },
  // https://github.com/argoproj/argo-workflows/blob/f016ad89eb/workflow/cron/operator.go
  {
    kinds: ['CronWorkflow.argoproj.io'],
    configuration: true,
    conditions: { 'SpecError=True': 'failed', 'SubmissionError=True': 'error', '*': 'ignore' },
    fields: { phase: { Active: 'ready', Stopped: 'done' } },
    links: (_schedule, context, finding) => lastRunLink(context.owned(WORKFLOW).filter(hasEnded), context, finding),
  },
  {
    kinds: kindsIn(
      'argoproj.io',
      'WorkflowTemplate',
      'ClusterWorkflowTemplate',
      'WorkflowEventBinding',
      'WorkflowTaskResult',
    ),
    configuration: true,
    fields: {},
  },
]);

import { describe, expect, test } from 'vitest';
import { blamed } from '../../support/judging.ts';
import { made } from '../../support/objects.ts';
import { judge } from './readings.ts';

describe('a Workflow', () => {
  const workflow = (status, options) => made('Workflow.argoproj.io', { status, ...options });
  const failedPod = (owner) => made('Pod', { name: 'step', owner, status: { phase: 'Failed' } });

  test('may run for as long as it needs, and retry its steps', () => {
    const running = workflow({ phase: 'Running' });
    expect(judge([running, failedPod(running)])).toMatchObject({ status: 'Progressing', deadline: null });
  });

  test('is not failed by a step that has failed while its logs are still being saved', () => {
    const running = workflow({ phase: 'Running' });
    const beside = (name, state) => {
      const containerStatuses = [
        { name, state },
        { name: 'main', state: { terminated: { exitCode: 1 } } },
      ];
      const metadata = { labels: { 'workflows.argoproj.io/workflow': 'one' } };
      const status = { phase: 'Running', containerStatuses };
      return judge([running, made('Pod', { owner: running, metadata, spec: { restartPolicy: 'Never' }, status })])
        .status;
    };
    expect(beside('wait', { running: {} })).toBe('Progressing');
    expect(beside('wait', { terminated: { exitCode: 0 } })).toBe('Progressing');
    expect(beside('istio-proxy', { running: {} })).toBe('Degraded');
  });

  test('blames the failed step, not the exit handler after it', () => {
    const failed = workflow({ phase: 'Failed' });
    const handler = made('Pod', { name: 'exit', owner: failed, age: 5, status: { phase: 'Succeeded' } });
    expect(blamed(judge([failed, failedPod(failed), handler]))).toBe('Pod/step');
  });

  test('is Suspended at a step that waits for someone', () => {
    const status = { phase: 'Running', nodes: { a: { type: 'Suspend', phase: 'Running', templateName: 'gate' } } };
    const at = (suspend) => judge(workflow(status, { spec: { templates: [{ name: 'gate', suspend }] } })).status;
    expect([at({}), at({ duration: '5m' })]).toEqual(['Suspended', 'Progressing']);
  });

  test('fails its CronWorkflow only while it is the last to have ended', () => {
    const schedule = made('CronWorkflow.argoproj.io');
    const failed = workflow({ phase: 'Failed' }, { owner: schedule });
    expect(judge([schedule, failed]).status).toBe('Degraded');
    expect(
      judge([schedule, failed, workflow({ phase: 'Succeeded' }, { name: 'two', age: 60, owner: schedule })]).status,
    ).toBe('Healthy');
  });
});

test('a timed pause from a WorkflowTemplate is not a wait for a person', () => {
  const nodes = { a: { type: 'Suspend', phase: 'Running', templateRef: { name: 'shared', template: 'nap' } } };
  const storedTemplates = { 'namespaced/shared/nap': { name: 'nap', suspend: { duration: '1m' } } };
  expect(judge(made('Workflow.argoproj.io', { status: { phase: 'Running', nodes, storedTemplates } })).reason).toBe(
    'Running',
  );
});

test.each([
  ['Progressing', 'Workflow processing has been postponed because too many workflows are already running'],
  ['Progressing', 'Waiting for shop/Mutex/deploy lock. Lock status: 0/1'],
  ['Degraded', 'Waiting for a PVC to be created. exceeded quota'],
])('a Workflow that has long been Pending is %s: %s', (status, message) => {
  expect(judge(made('Workflow.argoproj.io', { status: { phase: 'Pending', message } })).status).toBe(status);
});

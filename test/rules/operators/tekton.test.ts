import { expect, test } from 'vitest';
import { blamed } from '../../support/judging.ts';
import { brokenPod, HOUR, made, saying } from '../../support/objects.ts';
import { BLOCKED, BUSY, DONE, ERROR, FAILED, freshly, judge, PAUSED, RUNNING, reads } from './readings.ts';

const PIPELINE = 'PipelineRun.tekton.dev';
const TASK = 'TaskRun.tekton.dev';
reads(PIPELINE, [
  [RUNNING, 'Failed: 0', freshly('Succeeded=Unknown/Running: Tasks Completed: 1 (Failed: 0)')],
  [PAUSED, 'PipelineRunPending', freshly('Succeeded=Unknown/PipelineRunPending')],
  [FAILED, 'no such pipeline', freshly('Succeeded=False/CouldntGetPipeline: no such pipeline')],
  [DONE, 'Completed', freshly('Succeeded=True/Completed')],
]);
reads(TASK, [
  [BUSY, 'Pending', freshly('Succeeded=Unknown/Pending')],
  [BLOCKED, 'Quota', freshly('Succeeded=Unknown/ExceededResourceQuota')],
]);

test('a failed pipeline blames the task that failed, and not a later one that was cancelled', () => {
  const owner = made(PIPELINE, { status: saying('Succeeded=False/Failed') });
  const verdict = judge([
    owner,
    made(TASK, { name: 'deploy', owner, age: HOUR, status: saying('Succeeded=False/TaskRunCancelled') }),
    made(TASK, { name: 'lint', owner, status: saying('Succeeded=False/Failed: step-eslint exited with code 1') }),
  ]);
  expect(verdict.cause).toMatchObject({ name: 'lint', message: 'Has failed: step-eslint exited with code 1' });
});

test('a running pipeline is Degraded by a task whose pod cannot start', () => {
  const owner = made(PIPELINE, { status: saying('Succeeded=Unknown/Running') });
  const task = made(TASK, { owner, status: { podName: 'broken', ...saying('Succeeded=Unknown/Pending') } });
  expect(blamed(judge([owner, task, brokenPod({ owner: task })]))).toBe('Pod/broken');
});

reads(PIPELINE, [
  [
    BLOCKED,
    'quota',
    freshly('Succeeded=Unknown/PipelineRunPending: Waiting for PVC creation to succeed: exceeded quota'),
  ],
  [ERROR, 'denied', freshly('Succeeded=Unknown/PipelineRunCouldntCancel: denied')],
  [ERROR, 'denied', freshly('Succeeded=Unknown/PipelineRunCouldntTimeOut: denied')],
]);

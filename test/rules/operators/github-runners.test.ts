import { expect, test } from 'vitest';
import { ago, blamed } from '../../support/judging.ts';
import { brokenPod, made, workingPod } from '../../support/objects.ts';
import {
  annotated,
  DONE,
  ERROR,
  FAILED,
  IDLE,
  judge,
  labelled,
  READY,
  reads,
  UNREADY,
  UNREPORTED,
} from './readings.ts';

const RUNNER_SET = 'AutoscalingRunnerSet.actions.github.com';
const registered = annotated({ 'runner-scale-set-id': '7' });
reads(RUNNER_SET, [
  [IDLE, 'no runner has a job', undefined, registered],
  [UNREPORTED, 'not registered with GitHub', undefined],
  [READY, '2 runners running', { runningEphemeralRunners: 2, pendingEphemeralRunners: 5 }],
  [ERROR, '1 runner could not be started', { failedEphemeralRunners: 1 }],
]);
reads('EphemeralRunner.actions.github.com', [
  [IDLE, 'Pending', { phase: 'Pending', ready: true }],
  [UNREADY, 'Pending', { phase: 'Pending', ready: false }],
  [FAILED, 'failed five times', { phase: 'Failed', message: 'failed five times' }],
]);

test('an idle runner set needs its listener, in another namespace', () => {
  const labels = { 'actions.github.com/scale-set-name': 'one', 'actions.github.com/scale-set-namespace': 'shop' };
  const owner = made('AutoscalingListener.actions.github.com', { namespace: 'arc', ...labelled(labels) });
  const beside = (pod) => judge([made(RUNNER_SET, registered), owner, pod({ owner, namespace: 'arc' })]);
  expect(beside(workingPod).status).toBe('Healthy');
  expect(blamed(beside(brokenPod))).toBe('Pod/broken');
});

const failures = { a: ago(40), b: ago(20) };
reads('EphemeralRunner.actions.github.com', [
  ['Degraded ReconcileError', 'failed 2 times', { phase: 'Running', ready: false, failures }],
  [UNREADY, 'ready: false', { phase: 'Running', ready: false, failures: { a: ago(5) } }],
  [READY, 'Running', { phase: 'Running', ready: true, failures }],
  [DONE, 'Succeeded', { phase: 'Succeeded', ready: false, failures }],
]);

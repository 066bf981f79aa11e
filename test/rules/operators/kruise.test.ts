import { expect, test } from 'vitest';
import { ago, blamed } from '../../support/judging.ts';
import { brokenPod, made } from '../../support/objects.ts';
import { BUSY, ERROR, FAILED, freshly, IDLE, judge, PAUSED, READY, reads, UNREADY, UNREPORTED } from './readings.ts';

const CLONE_SET = 'CloneSet.apps.kruise.io';
const held = (partition) => ({ spec: { replicas: 4, updateStrategy: { partition } } });
const pods = (updatedReplicas, readyReplicas = 4) => ({ replicas: 4, readyReplicas, updatedReplicas });
reads(CLONE_SET, [
  [PAUSED, 'partition 50%', pods(2), held('50%')],
  [BUSY, '1 of 4 pods up to date', pods(1), held(2)],
  [UNREADY, '3 of 4', pods(2, 3), held(2)],
  [READY, '4 of 4', pods(4), held(2)],
]);
const atPause = { phase: 'Progressing', canaryStatus: { currentStepIndex: 1, currentStepState: 'StepPaused' } };
const pausing = (pause) => ({ spec: { strategy: { canary: { steps: [{ pause }] } } } });
reads('Rollout.rollouts.kruise.io', [
  [PAUSED, 'step 1, which waits for approval', atPause, pausing({})],
  [BUSY, 'Progressing', atPause, pausing({ duration: 60 })],
  [FAILED, 'Succeeded=False', { phase: 'Healthy', ...freshly('Succeeded=False') }],
]);
reads('AdvancedCronJob.apps.kruise.io', [
  [READY, 'Job', { type: 'Job' }],
  [UNREPORTED, 'not said', {}],
]);
reads('GameServer.game.kruise.io', [
  [ERROR, 'Crash', { currentState: 'Crash' }],
  [UNREADY, 'InPlaceUpdateReady', { currentState: 'Ready', podStatus: freshly('InPlaceUpdateReady=False') }],
]);

test('a partition does not hide a canary that cannot start', () => {
  const owner = made(CLONE_SET, { ...held(2), status: pods(2) });
  expect(blamed(judge([owner, brokenPod({ owner })]))).toBe('Pod/broken');
});

const sidecars = (updatedPods, readyPods = 4) => ({ matchedPods: 4, updatedPods, readyPods });
reads('SidecarSet.apps.kruise.io', [
  [UNREADY, '3 of 4', sidecars(4, 3)],
  [BUSY, '1 of 4 pods up to date', sidecars(1), held('50%')],
  [PAUSED, '2 of 4 pods up to date', sidecars(2), held('50%')],
  [READY, '4 of 4', sidecars(0), { spec: { updateStrategy: { type: 'NotUpdate' } } }],
  [IDLE, '0 of 0', { matchedPods: 0 }],
]);

test.each([
  [1800, 'Progressing'],
  [7200, 'Degraded'],
])('a Rollout %i seconds into a pause of an hour is %s', (age, expected) => {
  const status = { ...atPause, canaryStatus: { ...atPause.canaryStatus, lastUpdateTime: ago(age) } };
  expect(judge(made('Rollout.rollouts.kruise.io', { status, ...pausing({ duration: 3600 }) })).status).toBe(expected);
});

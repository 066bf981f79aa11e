import { expect, test } from 'vitest';
import { ago } from '../../support/judging.ts';
import { HOUR, loneDeployment, made, stated } from '../../support/objects.ts';
import { FAILED, freshly, judge, PAUSED, READY, RUNNING, reads } from './readings.ts';

reads('Canary.flagger.app', [
  [READY, 'Initialized', { phase: 'Initialized' }],
  [RUNNING, 'Progressing', { phase: 'Progressing' }],
  [PAUSED, 'WaitingPromotion', { phase: 'WaitingPromotion' }],
  [FAILED, 'analysis failed', { phase: 'Failed', ...freshly('Promoted=False: analysis failed') }],
]);

const canary = (phase, more) =>
  made('Canary.flagger.app', {
    spec: { targetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
    status: { phase, conditions: [stated(`Promoted=True/${phase}`, 9 * HOUR, { lastUpdateTime: ago(HOUR) })], ...more },
  });

test.each([
  ['Succeeded', 5, 'Progressing NotObserved'],
  ['Failed', 5, 'Progressing NotObserved'],
  ['Succeeded', 2 * HOUR, 'Healthy Ready'],
  ['Failed', 2 * HOUR, 'Degraded Failed'],
])('a Canary that %s an hour ago, with a revision of %i s, is %s', (phase, age, expected) => {
  const target = loneDeployment(1);
  const revision = made('ReplicaSet.apps', { owner: target, age, spec: { replicas: 0 } });
  const { status, reason } = judge([canary(phase), target, revision]);
  expect(`${status} ${reason}`).toBe(expected);
});

test('a failed promotion is not called a rollback', () => {
  expect(judge(canary('Failed', { canaryWeight: 100 })).cause.fix).toContain('primary');
  expect(judge(canary('Failed', { canaryWeight: 0 })).cause.fix).toContain('rolled back');
});

import { describe, expect, test } from 'vitest';
import { resourceOf } from '../../../src/graph/resource-of.ts';
import { RuleBook } from '../../../src/rules/rule-book.ts';
import { ago, blamed } from '../../support/judging.ts';
import { brokenPod, HOUR, made, stated } from '../../support/objects.ts';
import { judge } from './readings.ts';

describe('a Rollout', () => {
  const rollout = (status, spec) =>
    made('Rollout.argoproj.io', { spec, status: { currentPodHash: 'new', stableRS: 'old', ...status } });
  const paused = (pause, seconds) =>
    rollout(
      {
        phase: 'Paused',
        currentStepIndex: 0,
        pauseConditions: [{ reason: 'CanaryPauseStep', startTime: ago(seconds) }],
      },
      { strategy: { canary: { steps: [{ pause }] } } },
    );

  test('that waits to be promoted holds a revision back', () => {
    const context = { owned: () => [], ownedAtHand: () => [], atHand: () => context };
    const read = (object) => new RuleBook().ruleFor(resourceOf(object)).read(resourceOf(object), context);
    expect(read(paused({}, HOUR))).toMatchObject({ state: 'suspended', undelivered: true });
    expect(read(rollout({ stableRS: 'new' }, { paused: true }))).toMatchObject({
      state: 'suspended',
      undelivered: false,
    });
  });

  test('in a timed pause has that long, and then its deadline', () => {
    expect(judge(paused({ duration: '1h' }, HOUR))).toMatchObject({ status: 'Progressing', deadline: ago(-600) });
  });

  test('that was promoted is no longer paused, whatever its phase still says', () => {
    const promoted = rollout({ phase: 'Paused', controllerPause: true });
    promoted.metadata.managedFields = [{ manager: 'kubectl-argo-rollouts', subresource: 'status', time: ago(1) }];
    expect(judge(promoted)).toMatchObject({ status: 'Progressing', reason: 'RollingOut' });
    promoted.metadata.managedFields = undefined;
    expect(judge(promoted, { now: new Date('2030-01-01') }).status).toBe('Degraded');
  });

  test('is not promoted by autoPromotionSeconds where that is switched off', () => {
    const status = { phase: 'Paused', pauseConditions: [{ reason: 'BlueGreenPause', startTime: ago(9) }] };
    const at = (autoPromotionEnabled) =>
      judge(rollout(status, { strategy: { blueGreen: { autoPromotionEnabled, autoPromotionSeconds: 30 } } })).status;
    expect([at(undefined), at(false)]).toEqual(['Progressing', 'Suspended']);
  });

  test('is not failed by the revision that it is replacing', () => {
    const rolling = made('Rollout.argoproj.io', { age: 9, status: { phase: 'Progressing', currentPodHash: 'new' } });
    const brokenOn = (hash) => {
      const metadata = { labels: { 'rollouts-pod-template-hash': hash } };
      const set = made('ReplicaSet.apps', { owner: rolling, metadata, status: { replicas: 1 } });
      return judge([rolling, set, brokenPod({ owner: set })]).status;
    };
    expect([brokenOn('old'), brokenOn('new')]).toEqual(['Progressing', 'Degraded']);
  });

  test('with no phase is done only once promoted', () => {
    const counts = { replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
    expect(judge(rollout(counts)).reason).toBe('RollingOut');
    expect(judge(rollout({ ...counts, stableRS: 'new' })).status).toBe('Healthy');
  });

  test('that was aborted blames its analysis', () => {
    const aborted = rollout({ phase: 'Degraded', conditions: [stated('Progressing=False/RolloutAborted')] });
    const analysis = made('AnalysisRun.argoproj.io', { owner: aborted, status: { phase: 'Failed' } });
    expect(blamed(judge([aborted, analysis]))).toBe('AnalysisRun/one');
  });
});

test('a canary step that analyses or experiments has no deadline while it runs', () => {
  const at = (step, canary) => {
    const conditions = [stated('Progressing=True/ReplicaSetUpdated', HOUR, { lastUpdateTime: ago(HOUR) })];
    const status = { phase: 'Progressing', currentStepIndex: 0, canary, conditions };
    return judge(made('Rollout.argoproj.io', { spec: { strategy: { canary: { steps: [step] } } }, status }));
  };
  const running = { status: 'Progressing', deadline: null };
  expect(at({ analysis: {} }, { currentStepAnalysisRunStatus: { status: 'Running' } })).toMatchObject(running);
  expect(at({ experiment: {} }, { currentExperiment: 'one' })).toMatchObject(running);
  expect([at({ analysis: {} }, {}).status, at({ setWeight: 10 }, {}).status]).toEqual(['Degraded', 'Degraded']);
});

import { BLOCKED, BUSY, ERROR, freshly, PAUSED, READY, RUNNING, reads } from './readings.ts';

const environment = (active, sha, more) => ({
  branch: 'live',
  active: { dry: { sha: active } },
  proposed: { dry: { sha }, ...more },
});
const within = (...environments) => ({ ...freshly('Ready=True'), environments });
reads('PromotionStrategy.promoter.argoproj.io', [
  [READY, 'Ready=True', within(environment('aa', 'aa'))],
  [BUSY, 'live is not at bb', within(environment('aa', 'bb'))],
  [BUSY, 'newest commit', within(environment('aa', 'aa'), environment('bb', 'bb'))],
  [READY, 'Ready=True', within(environment('aa', 'aa', { note: { drySha: 'bb' } }), environment('bb', 'bb'))],
  [ERROR, 'check e2e', within(environment('aa', 'bb', { commitStatuses: [{ key: 'e2e', phase: 'failure' }] }))],
]);
reads('ChangeTransferPolicy.promoter.argoproj.io', [
  [BUSY, 'not at bb', { ...freshly('Ready=True'), ...environment('aa', 'bb') }],
]);
reads('TimedCommitStatus.promoter.argoproj.io', [
  [RUNNING, 'live: pending', within({ branch: 'live', phase: 'pending' })],
]);
reads('ArgoCDCommitStatus.promoter.argoproj.io', [[BLOCKED, 'matches no Application', freshly('Ready=True')]]);
reads('CommitStatus.promoter.argoproj.io', [[READY, 'Ready=True', { phase: 'failure', ...freshly('Ready=True') }]]);

reads('ScheduledCommitStatus.promoter.argoproj.io', [
  [RUNNING, 'live: pending', within({ branch: 'live', phase: 'pending' })],
]);

const shared = (phase) => ({
  ...freshly('Ready=True'),
  promotionStrategyContext: { phasePerBranch: [{ branch: 'live', phase }] },
});
reads('WebRequestCommitStatus.promoter.argoproj.io', [
  [ERROR, 'live: failure', shared('failure')],
  [READY, 'Ready=True', shared('success')],
]);

const checked = (phase) => environment('aa', 'bb', { commitStatuses: [{ key: 'e2e', phase }] });
const byHand = { spec: { activeBranch: 'live', autoMerge: false } };
reads('ChangeTransferPolicy.promoter.argoproj.io', [
  [PAUSED, 'merged by hand', { ...freshly('Ready=True'), ...checked('success') }, byHand],
  [BUSY, 'not at bb', { ...freshly('Ready=True'), ...checked('pending') }, byHand],
  [ERROR, 'no access', { ...freshly('Ready=False: no access'), ...checked('success') }, byHand],
]);
const liveByHand = { spec: { environments: [{ branch: 'live', autoMerge: false }] } };
const other = { ...environment('aa', 'bb'), branch: 'other' };
reads('PromotionStrategy.promoter.argoproj.io', [
  [PAUSED, 'merged by hand', within(checked('success'), other), liveByHand],
  [BUSY, 'other is not at bb', within(other, checked('success')), liveByHand],
]);

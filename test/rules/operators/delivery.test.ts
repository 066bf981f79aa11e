import { expect, test } from 'vitest';
import { blamed, brokenPod, HOUR, made, saying, workingPod } from '../generic/objects.ts';
import {
  annotated,
  BLOCKED,
  BUSY,
  DONE,
  ERROR,
  EXISTS,
  FAILED,
  freshly,
  IDLE,
  judge,
  labelled,
  PAUSED,
  READY,
  RUNNING,
  reads,
  UNREADY,
  UNREPORTED,
  UNWELL,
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

const SUBSCRIPTION = 'Subscription.operators.coreos.com';
const VERSION = 'ClusterServiceVersion.operators.coreos.com';
const latest = { state: 'AtLatestKnown', installedCSV: 'db.v1' };
const approval = { state: 'UpgradePending', ...freshly('InstallPlanPending=True/RequiresApproval') };
reads(SUBSCRIPTION, [
  [READY, 'AtLatestKnown', { ...latest, ...freshly('InstallPlanMissing=True', 'CatalogSourcesUnhealthy=True') }],
  [BLOCKED, 'InstallPlanMissing', { state: 'UpgradePending', ...freshly('InstallPlanMissing=True') }],
  [UNWELL, 'is missing', { ...latest, ...freshly('CatalogSourcesUnhealthy=True: targeted catalogsource is missing') }],
  [PAUSED, 'needs approval', approval],
  [READY, 'db.v1 is installed', { ...approval, installedCSV: 'db.v1' }],
  [ERROR, 'no channel', freshly('ResolutionFailed=True: no channel')],
  [FAILED, 'UpgradeFailed', { state: 'UpgradeFailed' }],
]);
const unmet = {
  reason: 'RequirementsNotMet',
  requirementStatus: [{ kind: 'ServiceAccount', name: 'db', status: 'NotPresent' }],
};
reads(VERSION, [
  [READY, 'Succeeded', { phase: 'Succeeded', conditions: [{ phase: 'Failed' }] }],
  [BUSY, 'InstallReady', { phase: 'InstallReady' }],
  [BUSY, 'ServiceAccount db is NotPresent', { phase: 'Pending', ...unmet }],
]);
reads('InstallPlan.operators.coreos.com', [
  [FAILED, 'bad CRD', { phase: 'Failed', ...freshly('Installed=False: bad CRD') }],
]);
reads('CatalogSource.operators.coreos.com', [
  [READY, 'READY', { connectionState: { lastObservedState: 'READY' } }],
  [UNWELL, 'TRANSIENT_FAILURE', { connectionState: { lastObservedState: 'TRANSIENT_FAILURE' } }],
]);

test('a Subscription at the latest version needs that version to work', () => {
  const version = made(VERSION, { name: 'db.v1', status: { phase: 'Failed', message: 'no operator group found' } });
  expect(judge([made(SUBSCRIPTION, { status: latest }), version]).cause.message).toContain('no operator group found');
});

const rolledOut = (availableReplicas) => ({
  availableReplicas,
  ...freshly('Progressing=True/NewReplicationControllerAvailable'),
});
reads('DeploymentConfig.apps.openshift.io', [
  [IDLE, '0 of 0', rolledOut(0), { spec: { replicas: 0 } }],
  [UNREADY, '1 of 2', rolledOut(1), { spec: { replicas: 2 } }],
  [BUSY, 'Progressing=Unknown', freshly('Available=True', 'Progressing=Unknown')],
  [FAILED, 'was cancelled', freshly('Progressing=False/RolloutCancelled: was cancelled')],
]);
reads('Build.build.openshift.io', [
  [RUNNING, 'Running', { phase: 'Running', ...freshly('Pending=False') }],
  [BLOCKED, 'no stream', { phase: 'New', reason: 'InvalidOutputReference', message: 'no stream' }],
  [FAILED, 'push refused', { phase: 'Failed', message: 'push refused' }],
]);
reads('ImageStream.image.openshift.io', [
  [ERROR, 'no such tag', { tags: [freshly('ImportSuccess=False: no such tag')] }],
  [EXISTS, 'configuration', { tags: [{ items: [{}], ...freshly('ImportSuccess=False') }] }],
]);
reads('ClusterOperator.config.openshift.io', [
  [READY, 'Available', freshly('Available=True', 'Upgradeable=False/AdminAckRequired')],
]);

reads('Canary.flagger.app', [
  [READY, 'Initialized', { phase: 'Initialized' }],
  [RUNNING, 'Progressing', { phase: 'Progressing' }],
  [PAUSED, 'WaitingPromotion', { phase: 'WaitingPromotion' }],
  [FAILED, 'analysis failed', { phase: 'Failed', ...freshly('Promoted=False: analysis failed') }],
]);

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

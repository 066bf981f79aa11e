import { expect, test } from 'vitest';
import { judge, outcome } from '../../support/judging.ts';
import { made, stated } from '../../support/objects.ts';

// Model-labelled statuses in the styles of operators that are not in the catalogue.

const c = (...texts) => ({ conditions: texts.map((text) => stated(text, 5)) });
const [SLOW, STRUGGLING, BLOCKED] = ['slow', 'struggling', 'blocked'].map((patience) => `Progressing ${patience}`);

test.each([
  ['bad news under any name', STRUGGLING, { state: 'attached', robustness: 'degraded' }],
  ['a log level', 'Healthy', { state: 'attached', logLevel: 'error' }],
  ['an end whose result is an error', STRUGGLING, { phase: 'DONE', result: 'ERROR' }],
  ['an end whose reason is a failure', 'Degraded', c('Ready=True', 'Completed=True/Failed')],
  ['Ready with a failure as its reason', STRUGGLING, c('Ready=True/ReconcileFailed')],
  ['Ready with no errors as its reason', 'Healthy', c('Ready=True/NoErrors', 'ErrorFree=True')],
  ['no success, for a reason of its own', 'Degraded', c('Succeeded=False/VulnerabilitiesFound')],
  ['a last operation that failed', STRUGGLING, { lastOperation: { state: 'Failed' }, ...c('ServerAvailable=True') }],
  ['a last operation under way', SLOW, { lastOperation: { state: 'Processing' }, ...c('ServerAvailable=True') }],
  ['a last backup that failed', 'Healthy', { lastBackup: { state: 'Failed' }, ...c('ServerAvailable=True') }],
  ['a named error', STRUGGLING, { phase: 'Ready', reconcileError: 'no quota' }],
  ['a last error alone', STRUGGLING, { lastReconcileError: 'no quota' }],
  ['a last error that it got over', 'Healthy', { phase: 'Ready', lastError: 'no quota' }],
  ['an error of none', 'Healthy', { phase: 'Running', error: 'none' }],
  ['an old error in a finished part', 'Healthy', { state: 'Running', move: { state: 'Succeeded', error: 'early' } }],
  ['a change that names its object', SLOW, c('Ready=True', 'ReplacingNodes=True')],
  ['a change that was only begun once', 'Healthy', c('Ready=True', 'ProvisioningStarted=True', 'ScalingActive=True')],
  ['a change that retries an error', STRUGGLING, c('Installed=True', 'Progressing=True/Retrying: error pulling')],
  ['a wait for its schedule', 'Healthy', c('Synchronizing=False/WaitingForSchedule')],
  ['a step that runs', SLOW, { phase: 'RunningMigrations' }],
  ['running normally', 'Healthy', { phase: 'RunningNormally' }],
  ['a heartbeat that stopped', SLOW, c('Available=Unknown/LeaseUpdateStopped')],
  ['hibernation', 'Suspended', c('Ready=False/StoppingOrHibernating', 'Hibernating=True')],
  ['inactive for a fault', BLOCKED, { state: 'Inactive', ...c('GraphReady=False/InvalidGraph') }],
  ['inactive on purpose', 'Suspended', { state: 'Inactive' }],
  ['an undecided step', SLOW, c('ChecksPassed=True', 'WellFormed=Unknown: pods are starting')],
  ['too few of one role', SLOW, { state: 'ready', desiredWorkerReplicas: 4, readyWorkerReplicas: 1 }],
  ['a flag for a change', SLOW, { phase: 'ready', isRollingUpdate: true }],
  ['a noun for a change', SLOW, c('Ready=False/Initialization')],
  ['a reason that repeats its type', 'Healthy', c('Installed=True', 'PendingRestart=False/FalsePendingRestart')],
  ['a part of the spec that is not in effect', STRUGGLING, c('Available=True', 'TopologyReconciled=False/Error')],
  ['a name in one case', 'Degraded', { buildstatus: 'failed' }],
  ['a copy for another API version', SLOW, { phase: 'Provisioning', v1beta2: c('Probe=False/ProbeFailed') }],
  ['readiness only to start', SLOW, { phase: 'ReadyToStart' }],
  [
    'an error from before it was ready, in a history',
    'Healthy',
    { conditions: [stated('Error=True/ErrorReconcile', 900), stated('ready=True', 5)] },
  ],
  ['a step flag', 'Healthy', { provisioned: true }],
  ['a failure flag', 'Degraded', { failed: true }],
  ['a pause flag', 'Suspended', { phase: 'Running', paused: true }],
  ['a state with parts', 'Healthy', { state: { phase: 'Completed' } }],
  ['an end, so no longer running', 'Healthy', { stage: 'finished', ...c('TestRunning=False') }],
  ['a remark in a part', 'Healthy', { compliant: 'Compliant', details: [c('notification=True/AlreadyMissing')] }],
  ['an older generation by another name', SLOW, { phase: 'Ready', reconciledGeneration: 1 }],
  ['a failure that did not move it', 'Degraded', { phase: 'Failed', reconciledGeneration: 1 }],
])('%s is %s', (_story, wanted, status) => {
  expect(outcome(judge(made('Widget.example.com', { age: 5, metadata: { generation: 2 }, status })))).toBe(wanted);
});

test('a fault in the first generation counts although observedGeneration was never moved', () => {
  const status = { observedGeneration: -1, ...c('Ready=False/BuildFailed') };
  const reason = (generation) => judge(made('Widget.example.com', { metadata: { generation }, status })).reason;
  expect([reason(1), reason(2)]).toEqual(['ReconcileError', 'NotObserved']);
});

test.each([
  ['JobSet.jobset.x-k8s.io', SLOW, c('StartupPolicyCompleted=True')],
  ['JobSet.jobset.x-k8s.io', 'Healthy', c('StartupPolicyCompleted=True', 'Completed=True/AllJobsCompleted')],
  ['ServiceExport.multicluster.x-k8s.io', 'Healthy', c('Valid=True', 'Conflict=False')],
  ['DataExport.example.com', SLOW, c('Valid=True')],
])('only a task has to end: %s is %s', (type, wanted, status) => {
  expect(outcome(judge(made(type, { age: 5, status })))).toBe(wanted);
});

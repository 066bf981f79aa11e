import { expect, test } from 'vitest';
import { blamed, brokenPod, condition, made, saying } from '../generic/objects.ts';
import {
  BLOCKED,
  BUSY,
  DONE,
  ERROR,
  EXISTS,
  FAILED,
  freshly,
  IDLE,
  judge,
  PAUSED,
  READY,
  RUNNING,
  reads,
  UNREADY,
  UNREPORTED,
  UNWELL,
} from './readings.ts';

const VM = 'VirtualMachine.kubevirt.io';
const VMI = 'VirtualMachineInstance.kubevirt.io';
const VOLUME = 'DataVolume.cdi.kubevirt.io';
const strategy = (runStrategy) => ({ spec: { runStrategy } });

reads(VM, [
  [READY, 'Running', { printableStatus: 'Running', ...freshly('LiveMigratable=False/DisksNotLiveMigratable') }],
  [READY, 'Migrating', { printableStatus: 'Migrating' }],
  [PAUSED, 'Stopped', { printableStatus: 'Stopped', ...freshly('Ready=False/VMINotExists') }, strategy('Manual')],
  [UNREADY, 'Stopped', { printableStatus: 'Stopped' }, strategy('Always')],
  [PAUSED, 'not set to run', undefined, strategy('Halted')],
  [FAILED, 'low space', { printableStatus: 'Paused', ...freshly('Paused=True/PausedIOError: low space') }],
  [BUSY, 'WaitingForVolumeBinding', { printableStatus: 'WaitingForVolumeBinding' }],
  [
    UNREADY,
    'no kvm',
    { printableStatus: 'ErrorUnschedulable', ...freshly('PodScheduled=False/Unschedulable: no kvm') },
  ],
  [BLOCKED, 'no claim root', { printableStatus: 'ErrorPvcNotFound', ...freshly('Synchronized=False: no claim root') }],
  [ERROR, 'CrashLoopBackOff', { printableStatus: 'CrashLoopBackOff' }],
]);
reads(VMI, [
  [BUSY, 'Scheduled', { phase: 'Scheduled' }],
  [UNREADY, 'Ready=False', { phase: 'Running', ...freshly('Ready=False') }],
  [PAUSED, 'Succeeded', { phase: 'Succeeded', ...freshly('Ready=False') }],
  [FAILED, 'Failed', { phase: 'Failed' }],
]);
reads('VirtualMachineInstanceMigration.kubevirt.io', [
  [BUSY, 'TargetReady', { phase: 'TargetReady' }],
  [FAILED, 'target went away', { phase: 'Failed', migrationState: { failureReason: 'target went away' } }],
]);
reads(VOLUME, [
  [RUNNING, 'ImportInProgress', { phase: 'ImportInProgress', ...freshly('Ready=False/TransferRunning') }],
  [ERROR, 'got 404', { phase: 'ImportInProgress', ...freshly('Running=False/Error: got 404') }],
  [IDLE, 'WaitForFirstConsumer', { phase: 'WaitForFirstConsumer', ...freshly('Bound=False/Pending', 'Ready=False') }],
  [BLOCKED, 'no access mode', freshly('Bound=Unknown/ErrClaimNotValid: no access mode')],
  [UNREADY, 'UploadReady', { phase: 'UploadReady' }],
  [DONE, 'Succeeded', { phase: 'Succeeded' }],
]);

test('a machine that has not been restarted since its last change is Healthy, with a note', () => {
  const status = { printableStatus: 'Running', observedGeneration: 1, ...saying('RestartRequired=True') };
  const verdict = judge(made(VM, { metadata: { generation: 3 }, status }));
  expect(verdict).toMatchObject({ status: 'Healthy', notes: ['A change takes effect only at its next restart'] });
});

test('a machine that waits for a disk blames the import that fails', () => {
  const spec = { template: { spec: { volumes: [{ dataVolume: { name: 'root' } }] } } };
  const disk = made(VOLUME, {
    name: 'root',
    status: { phase: 'ImportInProgress', ...saying('Running=False/Error: got 404') },
  });
  const verdict = judge([made(VM, { age: 90, spec, status: { printableStatus: 'Provisioning' } }), disk]);
  expect(blamed(verdict)).toBe('DataVolume/root');
  expect(verdict.cause.fix).toContain('kubectl delete datavolume.cdi.kubevirt.io/root -n shop');
});

test('a machine that is Stopped because its guest crashed is Degraded', () => {
  const owner = made(VM, { ...strategy('Once'), status: { printableStatus: 'Stopped' } });
  expect(blamed(judge([owner, made(VMI, { owner, status: { phase: 'Failed' } })]))).toBe('VirtualMachineInstance/one');
});

const CLAIM = 'NodeClaim.karpenter.sh';
const UP = ['Launched=True', 'Registered=True', 'Initialized=True'];
reads(CLAIM, [
  [BUSY, 'Launched', freshly('Launched=Unknown/AwaitingReconciliation')],
  [ERROR, 'vCPU limit', freshly('Launched=Unknown/LaunchFailed: vCPU limit', 'Ready=Unknown')],
  [BUSY, 'not registered', freshly('Launched=True', 'Registered=False/NodeNotFound: not registered', 'Ready=False')],
  [BUSY, 'Initialized=True', freshly(...UP)],
  [READY, 'Ready=True', freshly(...UP, 'Ready=True', 'Drifted=True', 'Consolidatable=True')],
  [ERROR, 'it is gone', freshly(...UP, 'Ready=False: it is gone')],
]);
reads('NodePool.karpenter.sh', [
  [READY, 'Ready=True', freshly('Ready=True', 'NodeRegistrationHealthy=Unknown')],
  [UNWELL, 'RegistrationFailed', freshly('Ready=True', 'NodeRegistrationHealthy=False/RegistrationFailed')],
  [EXISTS, 'configuration', undefined, { apiVersion: 'karpenter.sh/v1beta1' }],
]);

test('a launch that failed is fixed in its pool, and a node that was lost is replaced', () => {
  const owner = made('NodePool.karpenter.sh', { name: 'spot' });
  const fixFor = (...said) => judge(made(CLAIM, { owner, status: saying(...said) })).cause.fix;
  expect(fixFor('Launched=False/LaunchFailed')).toContain('kubectl edit nodepool.karpenter.sh/spot');
  expect(fixFor(...UP, 'Ready=False')).toContain('kubectl delete nodeclaim.karpenter.sh/one');
});

test('a node has a quarter of an hour to join', () => {
  const booting = (age) =>
    judge(made(CLAIM, { age, status: { conditions: [condition('Registered=Unknown/NodeNotFound', age)] } }));
  expect([booting(14 * 60).status, booting(16 * 60).status]).toEqual(['Progressing', 'Degraded']);
});

test('a NodePool blames the selector of its node class', () => {
  const nodeClassRef = { group: 'karpenter.k8s.aws', kind: 'EC2NodeClass', name: 'base' };
  const verdict = judge([
    made('NodePool.karpenter.sh', {
      namespace: null,
      spec: { template: { spec: { nodeClassRef } } },
      status: saying('Ready=False'),
    }),
    made('EC2NodeClass.karpenter.k8s.aws', {
      name: 'base',
      namespace: null,
      status: saying('Ready=False: SubnetsReady=False', 'SubnetsReady=False: no subnet matches'),
    }),
  ]);
  expect(verdict.cause).toMatchObject({ kind: 'EC2NodeClass', message: 'Is blocked: no subnet matches' });
});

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

const SERVICE = 'Service.serving.knative.dev';
const REVISION = 'Revision.serving.knative.dev';
reads(SERVICE, [
  [BUSY, 'no ingress yet', freshly('Ready=Unknown/IngressNotConfigured: no ingress yet')],
  [
    BLOCKED,
    'no such image',
    freshly('Ready=False/RevisionMissing: none is ready', 'ConfigurationsReady=False: no such image'),
  ],
]);
reads(REVISION, [[READY, 'Ready=True', freshly('Ready=True', 'Active=False/NoTraffic')]]);
reads('PodAutoscaler.autoscaling.internal.knative.dev', [[IDLE, 'NoTraffic', freshly('Ready=False/NoTraffic')]]);

test('a Knative Service answers for its newest revision, and not for old ones', () => {
  const revisions = [
    made(REVISION, { name: 'bad', status: saying('Ready=False/ExitCode1: no config') }),
    made(REVISION, { name: 'good', status: saying('Ready=True') }),
  ];
  const at = (latestCreatedRevisionName, said) =>
    judge([made(SERVICE, { status: { latestCreatedRevisionName, ...saying(said) } }), ...revisions]);
  expect(at('good', 'Ready=True').status).toBe('Healthy');
  expect(blamed(at('bad', 'Ready=False'))).toBe('Revision/bad');
});

test('a Trigger blames its broker', () => {
  const trigger = made('Trigger.eventing.knative.dev', { spec: { broker: 'bus' }, status: saying('Ready=False') });
  expect(
    blamed(judge([trigger, made('Broker.eventing.knative.dev', { name: 'bus', status: saying('Ready=False') })])),
  ).toBe('Broker/bus');
});

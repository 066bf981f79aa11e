import { expect, test } from 'vitest';
import { blamed } from '../../support/judging.ts';
import { made, saying } from '../../support/objects.ts';
import {
  BLOCKED,
  BUSY,
  DONE,
  ERROR,
  FAILED,
  freshly,
  IDLE,
  judge,
  PAUSED,
  READY,
  RUNNING,
  reads,
  UNREADY,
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

reads(VOLUME, [
  [ERROR, 'Completed and OOMKilled', { phase: 'CloneInProgress', ...freshly('Running=False/Completed and OOMKilled') }],
  [RUNNING, 'CloneInProgress', { phase: 'CloneInProgress', ...freshly('Running=False/Completed and Completed') }],
]);

const stopped = (more) => ({ printableStatus: 'Stopped', ...more });
const refused = stopped(freshly('Ready=False/VMINotExists', 'Failure=True/FailedCreate: no such network'));

reads('VirtualMachine.kubevirt.io', [
  [ERROR, 'no such network', refused, { spec: { runStrategy: 'RerunOnFailure' } }],
  [PAUSED, 'Stopped', refused, { spec: { runStrategy: 'Halted' } }],
  [UNREADY, 'Stopped', stopped({ stateChangeRequests: [{ action: 'Start' }] }), { spec: { runStrategy: 'Manual' } }],
]);

import { kindOf } from '../../graph/kind.ts';
import { PVC } from '../../graph/kinds/storage.ts';
import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { at, flagAt, listAt, textAt } from '../../model/untrusted.ts';
import { conditionOf, conditionsOf } from '../conditions.ts';
import { linksTo, withNotes } from '../finding.ts';
import { kubectl, kubectlOn } from '../fixes.ts';
import { conditionSignal } from '../generic/condition-signals.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { fixIn, kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const INSTANCE = kindOf('kubevirt.io/v1', 'VirtualMachineInstance');

/** Most of the others tell what the guest is capable of, such as `LiveMigratable`. */
const CONDITIONS = {
  'Ready=True': 'ready',
  Ready: 'unready',
  'Failure=True': 'error',
  'Synchronized=False': 'error',
  'PodScheduled=False': 'unready',
  'Paused=True/PausedIOError': 'failed',
  'Paused=True': 'paused',
  '*': 'ignore',
} as const;

function explanation({ body }: Resource): string | undefined {
  return ['Synchronized', 'PodScheduled', 'DataVolumesReady']
    .map((type) => conditionOf(body, type))
    .find((condition) => condition?.holds === false && condition.message)?.message;
}

function disksOf({ body, namespace }: Resource): Ref[] {
  const volumes = [...listAt(body, 'spec', 'volumes'), ...listAt(body, 'spec', 'template', 'spec', 'volumes')];
  return volumes.flatMap((volume) => [
    ...refIn(at(volume, 'dataVolume'), { apiVersion: 'cdi.kubevirt.io/v1beta1', kind: 'DataVolume', namespace }),
    ...refIn({ name: textAt(volume, 'persistentVolumeClaim', 'claimName') }, { ...PVC, namespace }),
  ]);
}

function machineSignals({ body }: Resource): Signal[] {
  const printed = textAt(body, 'status', 'printableStatus');
  const strategy = textAt(body, 'spec', 'runStrategy');
  const isHalted = strategy === 'Halted' || flagAt(body, 'spec', 'running') === false;
  if (printed === 'Stopped') {
    // It is also Stopped before its instance is made, and when that fails.
    const isAskedToStart = listAt(body, 'status', 'stateChangeRequests').some(
      (request) => at(request, 'action') === 'Start',
    );
    const hasFailed = !isHalted && conditionOf(body, 'Failure')?.holds;
    const isMeantToRun = strategy === 'Always' || flagAt(body, 'spec', 'running') || isAskedToStart || hasFailed;
    return [{ level: isMeantToRun ? 'unready' : 'paused', source: 'printableStatus: Stopped' }];
  }
  const isOff = isHalted && printed === undefined && !flagAt(body, 'status', 'created');
  return isOff ? [{ level: 'paused', source: 'it is not set to run' }] : [];
}

/** A clone has two pods, and their reasons are joined, as in `Error and Error`. */
const POD_FAILURE = /\b(Error|CrashLoopBackOff|OOMKilled|ImagePullFailed)\b/;

function volumeSignals({ body }: Resource): Signal[] {
  return conditionsOf(body).flatMap((condition) => {
    const { type, holds, reason = '' } = condition;
    if (holds) return [];
    if (type === 'Running' && POD_FAILURE.test(reason)) return [conditionSignal(condition, 'error')];
    return type === 'Bound' && /^Err|Lost$/.test(reason) ? [conditionSignal(condition, 'blocked')] : [];
  });
}

export const kubevirt = operator('kubevirt', [
  // https://github.com/kubevirt/api/blob/c3275b3189/core/v1/types.go
  // https://github.com/kubevirt/kubevirt/blob/d923fdb815/pkg/virt-controller/watch/vm/vm.go
  {
    kinds: ['VirtualMachine.kubevirt.io'],
    // It is the generation that the guest was started from.
    generation: 'lags',
    conditions: CONDITIONS,
    fields: {
      printableStatus: {
        Running: 'ready',
        Migrating: 'ready',
        Paused: 'paused',
        Stopped: 'ignore',
        ErrorUnschedulable: 'unready',
        ErrorPvcNotFound: 'blocked',
        ErrorDataVolumeNotFound: 'blocked',
        DataVolumeError: 'error',
        CrashLoopBackOff: 'error',
        ErrImagePull: 'error',
        ImagePullBackOff: 'error',
      },
      ready: { true: 'ready', false: 'unready' },
    },
    explanation,
    signals: machineSignals,
    // A DataVolume may be cleaned up once it has filled its PVC, so its absence counts only when KubeVirt says so.
    dependencies: (machine) => {
      const printed = textAt(machine.body, 'status', 'printableStatus');
      return disksOf(machine).filter(({ kind }) => printed === `Error${kind === PVC.kind ? 'Pvc' : kind}NotFound`);
    },
    owns: false,
    links: (machine, context, { state }) => [
      // A guest that crashed and is not restarted is called Stopped too.
      ...linksTo(context.owned(INSTANCE), state === 'working' || state === 'suspended' ? 'watches' : 'explains'),
      ...linksTo(disksOf(machine), 'explains'),
    ],
    amend: (finding, { body }) =>
      withNotes(
        finding,
        conditionOf(body, 'RestartRequired')?.holds ? ['A change takes effect only at its next restart'] : [],
      ),
    fix: fixIn("Correct the guest's disks, image or resources"),
  },
  // https://github.com/kubevirt/api/blob/c3275b3189/core/v1/types.go
  {
    kinds: ['VirtualMachineInstance.kubevirt.io'],
    conditions: CONDITIONS,
    // Succeeded is a guest that was shut down.
    fields: { phase: { Running: 'ready', Succeeded: 'paused', Failed: 'failed', Unknown: 'unhealthy', '*': 'busy' } },
    explanation,
    links: (instance) => linksTo(disksOf(instance), 'explains'),
    fix: ({ name, namespace }, context) => ({
      text: "Read the launcher's log, fix the error, and start the guest again",
      command: kubectl(context, ['logs', '-l', `vm.kubevirt.io/name=${name}`, '-c', 'compute'], namespace),
    }),
  },
  // https://github.com/kubevirt/api/blob/c3275b3189/core/v1/types.go
  {
    kinds: ['VirtualMachineInstanceMigration.kubevirt.io'],
    conditions: { '*': 'ignore' },
    fields: { phase: { Running: 'running', Succeeded: 'done', Failed: 'failed', '*': 'busy' } },
    explanation: ({ body }) => textAt(body, 'status', 'migrationState', 'failureReason'),
  },
  // https://github.com/kubevirt/containerized-data-importer/blob/c07cdb6fbd/pkg/controller/datavolume/conditions.go
  // https://github.com/kubevirt/containerized-data-importer/blob/c07cdb6fbd/staging/src/kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1/types.go
  {
    kinds: ['DataVolume.cdi.kubevirt.io'],
    conditions: { '*': 'ignore' },
    fields: {
      phase: {
        Succeeded: 'done',
        Failed: 'failed',
        Paused: 'paused',
        WaitForFirstConsumer: 'idle',
        PendingPopulation: 'idle',
        ImportInProgress: 'running',
        CloneInProgress: 'running',
        UploadReady: 'unready',
        '*': 'busy',
      },
    },
    explanation: ({ body }) => conditionOf(body, 'Running')?.message,
    signals: volumeSignals,
    fix: (volume, context) => ({
      text: 'Correct its source or storage. Its spec cannot be edited, so delete it and apply it again (warning: this drops what was imported)',
      destructive: true,
      command: kubectlOn(context, 'delete', volume),
    }),
  },
  {
    kinds: [
      '*.instancetype.kubevirt.io',
      'MigrationPolicy.migrations.kubevirt.io',
      ...kindsIn('cdi.kubevirt.io', 'StorageProfile', 'CDIConfig'),
    ],
    configuration: true,
    conditions: { '*': 'ignore' },
    fields: {},
  },
]);

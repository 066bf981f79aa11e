import { storageClassOf } from '../../../fit/volumes.ts';
import { POD, type Pod } from '../../../graph/kinds/pods.ts';
import { type Pvc, STORAGE_CLASS } from '../../../graph/kinds/storage.ts';
import { STATEFUL_SET } from '../../../graph/kinds/workloads.ts';
import { latest } from '../../../model/time.ts';
import { listing } from '../../../model/wording.ts';
import { describeEvent, firstSeen, withReason } from '../../events.ts';
import { type Finding, type Fix, linksTo } from '../../finding.ts';
import { editFix, kubectl, kubectlOn } from '../../fixes.ts';
import { indexOf, nameHint } from '../../look-ups.ts';
import type { Context } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';
import { hasEnded } from '../pod/containers.ts';
import { driverError, pvcNamesOf } from '../pod/volumes.ts';
import { lacksNode } from '../scheduling/unscheduled.ts';
import { explainUnbound, readNamedVolume } from './static-binding.ts';

const NO_PROVISIONER = 'kubernetes.io/no-provisioner';
/** https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/controller/volume/persistentvolume/pv_controller.go */
const CLASS_NOT_FOUND = /storageclass\S* "[^"]*" not found/;
/** A CSI driver answers so while it is still making a volume that takes long. */
const STILL_PROVISIONING = /code = (DeadlineExceeded|Aborted)\b/;
/** https://github.com/kubernetes-csi/external-provisioner/blob/0688604faa/pkg/controller/controller.go */
const SOURCE_NOT_READY = /snapshot (\S+) is not Ready|PVC DataSource (\S+) must have a status of Bound/;

const podsMounting = indexOf(POD, 'PVC', (pod) => (hasEnded(pod) ? [] : pvcNamesOf(pod)));
const setsMaking = indexOf(STATEFUL_SET, 'stem of PVCs', ({ name, body }) =>
  (body.spec?.volumeClaimTemplates ?? []).map(({ metadata }) => `${metadata?.name}-${name}`),
);

export function usersOf(pvc: Pvc, context: Context): Pod[] {
  return podsMounting(pvc.name, context, pvc.namespace);
}

/** A PVC's class cannot be changed, and a StatefulSet never replaces a PVC: the old one has to be deleted. */
function classFix(pvc: Pvc, className: string, context: Context): Fix {
  const stem = pvc.name.replace(/-\d+$/, '');
  for (const set of setsMaking(stem, context)) {
    const template = set.body.spec?.volumeClaimTemplates?.find(
      ({ metadata }) => stem === `${metadata?.name}-${set.name}`,
    );
    if (!template) continue;
    const pod = `${set.name}-${pvc.name.split('-').at(-1)}`;
    const command = kubectl(context, ['delete', `pvc/${pvc.name}`, `pod/${pod}`], pvc.namespace);
    const text = 'delete this PVC and its pod (it was never bound, so no data is lost)';
    if (template.spec?.storageClassName !== className)
      return { text: `StatefulSet ${set.name} no longer asks for that class, so ${text}`, command, destructive: true };
    const edit = editFix('Correct storageClassName', set, context).text;
    return [
      { text: `${edit} (create it again: volumeClaimTemplates cannot be edited)` },
      { text: `Then ${text}`, command, destructive: true },
    ];
  }
  return editFix(`Create StorageClass ${className}, or correct storageClassName`, pvc, context);
}

function missingClass(pvc: Pvc, className: string, context: Context): Finding {
  const event = context.events().findLast(({ message }) => CLASS_NOT_FOUND.test(message));
  const others = context.all(STORAGE_CLASS).map(({ name }) => name);
  return {
    state: 'blocked',
    reason: 'StorageClassMissing',
    message: `StorageClass ${className} does not exist${nameHint(STORAGE_CLASS, className, context)}`,
    evidence: [
      ...(event ? [describeEvent(event)] : []),
      ...(others.length > 0 ? [`Classes that exist: ${listing(others, 6)}`] : []),
    ],
    fix: classFix(pvc, className, context),
  };
}

/** https://github.com/kubernetes-sigs/sig-storage-lib-external-provisioner/blob/7b865eb94e/controller/controller.go */
function readProvisioning(pvc: Pvc, provisioner: string | undefined, context: Context): Finding {
  const events = context.events().filter(({ message }) => !CLASS_NOT_FOUND.test(message));
  const failures = withReason(events, 'ProvisioningFailed', 'FailedBinding', 'VolumeMismatch');
  const failure = failures.at(-1);
  const describe = kubectlOn(context, 'describe', pvc);
  const since = firstSeen(failures);
  const evidence = failures.slice(-1).map(describeEvent);
  const isStatic = failure
    ? failure.reason !== 'ProvisioningFailed' || failure.message.includes('no volume plugin matched')
    : provisioner === NO_PROVISIONER || storageClassOf(pvc) === '';
  if (isStatic) {
    const explanation = explainUnbound(pvc, context);
    const lines = [...(explanation.evidence ?? []), ...evidence];
    if (provisioner) lines.push(`Its class has the provisioner ${provisioner}`);
    return { state: 'struggling', reason: 'NoMatchingVolume', since, ...explanation, evidence: lines };
  }
  const [, snapshot, original] = SOURCE_NOT_READY.exec(failure?.message ?? '') ?? [];
  if (snapshot ?? original) {
    const source = snapshot ? `VolumeSnapshot ${snapshot}` : `PVC ${original}`;
    const fix = `Find out why ${source} is not ready`;
    return { state: 'slow', reason: 'Provisioning', message: `Waits for ${source}, which it copies`, evidence, fix };
  }
  if (failure && !STILL_PROVISIONING.test(failure.message)) {
    return {
      state: 'struggling',
      reason: 'ProvisioningFailed',
      diagnosis: 'ProvisionerRefused',
      message: `Its volume cannot be provisioned: ${driverError(failure.message)}`,
      since,
      evidence,
      fix: { text: 'Fix what the provisioner reports', command: describe },
    };
  }
  return {
    state: 'slow',
    reason: 'Provisioning',
    message: `Waits for a volume${provisioner ? ` from ${provisioner}` : ''}`,
    evidence: failure ? evidence : events.slice(-1).map(describeEvent),
    fix: {
      text: `Check that ${provisioner ? `the provisioner ${provisioner}` : 'its provisioner'} is running`,
      command: describe,
    },
  };
}

/** No provisioner has seen the PVC, and neither its class nor its events can be seen. */
function readUnseenClass(className: string, isWanted: boolean, context: Context): Finding {
  return {
    state: 'slow',
    // Unused, it may be waiting by design.
    inconclusive: !isWanted,
    reason: 'Provisioning',
    message: `Waits for a volume of StorageClass ${className}, which could not be seen${isWanted ? '' : ' and may bind on first use'}`,
    fix: { text: 'Check that the class exists', command: kubectl(context, ['get', 'storageclass', className]) },
  };
}

export function readPending(pvc: Pvc, context: Context): Finding {
  if (pvc.body.spec?.volumeName) return readNamedVolume(pvc, pvc.body.spec.volumeName, context);
  const { annotations = {} } = pvc.metadata;
  const className = storageClassOf(pvc);
  const storageClass = className ? context.get(STORAGE_CLASS, className) : undefined;
  const lastEvent = context.events().at(-1);
  const users = usersOf(pvc, context);
  const servedBy = users[0];
  if (
    className &&
    !storageClass &&
    (context.isListed(STORAGE_CLASS) || CLASS_NOT_FOUND.test(lastEvent?.message ?? ''))
  ) {
    return { ...missingClass(pvc, className, context), since: createdAt(pvc) };
  }
  const bindsOnUse = (storageClass?.body.volumeBindingMode ?? lastEvent?.reason) === 'WaitForFirstConsumer';
  const isWanted =
    servedBy ?? annotations['volume.kubernetes.io/selected-node'] ?? lastEvent?.reason === 'WaitForPodScheduled';
  if (bindsOnUse && !isWanted)
    return { state: 'working', reason: 'Idle', message: 'Binds when a pod first uses it, and none does yet' };
  const since = latest([
    createdAt(pvc),
    storageClass && createdAt(storageClass),
    ...(bindsOnUse ? users.map(createdAt) : []),
  ]);
  const unplaced = bindsOnUse ? users.filter(lacksNode) : [];
  if (unplaced.length > 0 && unplaced.length === users.length) {
    const message = 'Binds when its pod is given a node';
    return { state: 'waiting', reason: 'Provisioning', message, since, servedBy, links: linksTo(unplaced, 'explains') };
  }
  const provisioner = storageClass?.body.provisioner ?? annotations['volume.kubernetes.io/storage-provisioner'];
  const isUnexplained = className && !provisioner && !lastEvent;
  const finding = isUnexplained
    ? readUnseenClass(className, Boolean(isWanted), context)
    : readProvisioning(pvc, provisioner, context);
  return { ...finding, since: latest([since, finding.since]), servedBy };
}

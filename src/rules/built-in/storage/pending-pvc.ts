import type { BodyOf } from '../../../graph/kind.ts';
import { POD, type Pod } from '../../../graph/kinds/pods.ts';
import { PERSISTENT_VOLUME, type PVC, STORAGE_CLASS } from '../../../graph/kinds/storage.ts';
import { STATEFUL_SET } from '../../../graph/kinds/workloads.ts';
import type { Resource } from '../../../model/resource.ts';
import { latest } from '../../../model/time.ts';
import { didYouMean, listing } from '../../../model/wording.ts';
import { describeEvent, firstSeen, withReason } from '../../events.ts';
import { type Finding, type Fix, linksTo } from '../../finding.ts';
import { editFix, kubectl, kubectlOn } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';
import { hasEnded } from '../pod/containers.ts';
import { lacksNode, pvcNamesOf } from '../pod/scheduling.ts';

export type Pvc = Resource<BodyOf<typeof PVC>>;

const NO_PROVISIONER = 'kubernetes.io/no-provisioner';
const CLASS_NOT_FOUND = /storageclass\S* "[^"]*" not found/;
/** A CSI driver answers so while it is still making a volume that takes long. */
const STILL_PROVISIONING = /code = (DeadlineExceeded|Aborted)\b/;

export function usersOf(pvc: Pvc, context: Context): Pod[] {
  return context.all(POD).filter((pod) => !hasEnded(pod) && pvcNamesOf(pod).includes(pvc.name));
}

/** A PVC's class cannot be changed, and a StatefulSet never replaces a PVC: the old one has to be deleted. */
function classFix(pvc: Pvc, className: string, context: Context): Fix {
  for (const set of context.all(STATEFUL_SET)) {
    const template = set.body.spec?.volumeClaimTemplates?.find(
      ({ metadata }) => pvc.name.replace(/-\d+$/, '') === `${metadata?.name}-${set.name}`,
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
  const others = context.all(STORAGE_CLASS).map(({ name }) => name);
  const event = context.events().findLast(({ message }) => CLASS_NOT_FOUND.test(message));
  return {
    state: 'blocked',
    reason: 'StorageClassMissing',
    message: `StorageClass ${className} does not exist${didYouMean(className, others)}`,
    evidence: [
      ...(event ? [describeEvent(event)] : []),
      ...(others.length > 0 ? [`Classes that exist: ${listing(others, 6)}`] : []),
    ],
    fix: classFix(pvc, className, context),
  };
}

function readProvisioning(pvc: Pvc, provisioner: string | undefined, context: Context): Finding {
  const events = context.events().filter(({ message }) => !CLASS_NOT_FOUND.test(message));
  const failures = withReason(events, 'ProvisioningFailed', 'FailedBinding', 'VolumeMismatch');
  const failure = failures.at(-1);
  const describe = kubectlOn(context, 'describe', pvc);
  if (failure ? STILL_PROVISIONING.test(failure.message) : provisioner !== NO_PROVISIONER) {
    return {
      state: 'slow',
      reason: 'Provisioning',
      message: `Waits for a volume${provisioner ? ` from ${provisioner}` : ''}`,
      evidence: (failure ? failures : events).slice(-1).map(describeEvent),
      fix: {
        text: `Check that ${provisioner ? `the provisioner ${provisioner}` : 'its provisioner'} is running`,
        command: describe,
      },
    };
  }
  const isStatic = failure?.reason !== 'ProvisioningFailed' || failure.message.includes('no volume plugin matched');
  return {
    state: 'struggling',
    reason: isStatic ? 'NoMatchingVolume' : 'ProvisioningFailed',
    message: isStatic ? 'No volume matches it, and nothing will provision one' : 'Its volume cannot be provisioned',
    since: firstSeen(failures),
    evidence: [failure ? describeEvent(failure) : `Its class has the provisioner ${provisioner}`],
    fix: isStatic
      ? editFix('Create a matching PersistentVolume, or name a StorageClass that has a provisioner', pvc, context)
      : { text: 'Fix what the provisioner reports', command: describe },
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

/** A PVC that names its volume needs no class and no provisioner. */
function readNamedVolume(pvc: Pvc, name: string, context: Context): Finding {
  const volume = context.get(PERSISTENT_VOLUME, name);
  const failures = withReason(context.events(), 'FailedBinding', 'VolumeMismatch');
  const isReleased = volume?.body.status?.phase === 'Released';
  const isAbsent = !volume && context.isListed(PERSISTENT_VOLUME);
  const unbound = isAbsent ? 'does not exist' : 'has not been bound to it';
  const problem = isReleased ? 'is still reserved for a deleted PVC' : unbound;
  return {
    state: isReleased || isAbsent || failures.length > 0 ? 'struggling' : 'slow',
    reason: 'NoMatchingVolume',
    message: `PersistentVolume ${name} ${problem}`,
    since: latest([createdAt(pvc), volume && createdAt(volume)]),
    evidence: failures.slice(-1).map(describeEvent),
    fix: isReleased
      ? {
          text: "Free the volume (warning: this PVC then gets the old one's data)",
          command: kubectlOn(context, 'patch', volume, '-p', '{"spec":{"claimRef":null}}'),
        }
      : editFix(
          `Provide a free PersistentVolume ${name} of the same class, size and access modes, or correct volumeName`,
          pvc,
          context,
        ),
  };
}

export function readPending(pvc: Pvc, context: Context): Finding {
  if (pvc.body.spec?.volumeName) return readNamedVolume(pvc, pvc.body.spec.volumeName, context);
  const { annotations = {} } = pvc.metadata;
  const className = annotations['volume.beta.kubernetes.io/storage-class'] ?? pvc.body.spec?.storageClassName;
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

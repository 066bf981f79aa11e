import type { BodyOf } from '../../graph/kind.ts';
import { POD, type Pod } from '../../graph/kinds/pods.ts';
import { CLAIM, STORAGE_CLASS } from '../../graph/kinds/storage.ts';
import { STATEFUL_SET } from '../../graph/kinds/workloads.ts';
import type { Resource } from '../../model/resource.ts';
import { latest } from '../../model/time.ts';
import { didYouMean, listing } from '../../model/wording.ts';
import { conditionsOf, describeCondition } from '../conditions.ts';
import { createdAt } from '../dating.ts';
import { readDeletion } from '../deletion.ts';
import { describeEvent, firstSeen, withReason } from '../events.ts';
import type { Finding } from '../finding.ts';
import { editFix, kubectl, kubectlOn } from '../fixes.ts';
import { hasEnded } from '../pod/containers.ts';
import { claimNamesOf } from '../pod/scheduling.ts';
import type { Context, Rule } from '../rule.ts';

type Claim = Resource<BodyOf<typeof CLAIM>>;

const CLASS_NOT_FOUND = /storageclass\S* "[^"]*" not found/;

function usersOf(claim: Claim, context: Context): Pod[] {
  return context.all(POD).filter((pod) => !hasEnded(pod) && claimNamesOf(pod).includes(claim.name));
}

/** A claim's class cannot be changed, and a StatefulSet never replaces a claim: the old one has to be deleted. */
function classFix(claim: Claim, className: string, context: Context): string {
  for (const set of context.all(STATEFUL_SET)) {
    const template = set.body.spec?.volumeClaimTemplates?.find(
      ({ metadata }) => claim.name.replace(/-\d+$/, '') === `${metadata?.name}-${set.name}`,
    );
    if (!template) continue;
    const pod = `${set.name}-${claim.name.split('-').at(-1)}`;
    const remove = kubectl(context, ['delete', `pvc/${claim.name}`, `pod/${pod}`], claim.namespace);
    const deletion = `delete this claim and its pod (it was never bound, so no data is lost): ${remove}`;
    if (template.spec?.storageClassName !== className)
      return `StatefulSet ${set.name} no longer asks for that class, so ${deletion}`;
    const where = editFix('Correct storageClassName', set, context).replace(/: kubectl .*/, '');
    return `${where} (create it again: claim templates cannot be edited), then ${deletion}`;
  }
  return editFix(`Create StorageClass ${className}, or correct storageClassName`, claim, context);
}

function missingClass(claim: Claim, className: string, context: Context): Finding {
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
    fix: classFix(claim, className, context),
  };
}

function readProvisioning(claim: Claim, provisioner: string | undefined, context: Context): Finding {
  const events = context.events().filter(({ message }) => !CLASS_NOT_FOUND.test(message));
  const failures = withReason(events, 'ProvisioningFailed', 'FailedBinding', 'VolumeMismatch');
  const failure = failures.at(-1);
  const describe = kubectlOn(context, 'describe', claim);
  if (!failure) {
    return {
      state: 'slow',
      reason: 'Provisioning',
      message: `Waits for a volume${provisioner ? ` from ${provisioner}` : ''}`,
      evidence: events.slice(-1).map(describeEvent),
      fix: `Check that ${provisioner ? `the provisioner ${provisioner}` : 'its provisioner'} is running: ${describe}`,
    };
  }
  const isStatic = failure.reason !== 'ProvisioningFailed' || failure.message.includes('no volume plugin matched');
  return {
    state: 'struggling',
    reason: isStatic ? 'NoMatchingVolume' : 'ProvisioningFailed',
    message: isStatic ? 'No volume matches it, and nothing will provision one' : 'Its volume cannot be provisioned',
    since: firstSeen(failures),
    evidence: [describeEvent(failure)],
    fix: isStatic
      ? editFix('Create a matching PersistentVolume, or name a StorageClass that has a provisioner', claim, context)
      : `Mend what the provisioner reports: ${describe}`,
  };
}

function readPending(claim: Claim, context: Context): Finding {
  const { annotations = {} } = claim.metadata;
  const className = annotations['volume.beta.kubernetes.io/storage-class'] ?? claim.body.spec?.storageClassName;
  const storageClass = className ? context.get(STORAGE_CLASS, className) : undefined;
  const lastEvent = context.events().at(-1);
  const users = usersOf(claim, context);
  const servedBy = users[0];
  if (
    className &&
    !storageClass &&
    (context.isListed(STORAGE_CLASS) || CLASS_NOT_FOUND.test(lastEvent?.message ?? ''))
  ) {
    return { ...missingClass(claim, className, context), since: createdAt(claim) };
  }
  const bindsOnUse = (storageClass?.body.volumeBindingMode ?? lastEvent?.reason) === 'WaitForFirstConsumer';
  const isWanted =
    servedBy ?? annotations['volume.kubernetes.io/selected-node'] ?? lastEvent?.reason === 'WaitForPodScheduled';
  if (bindsOnUse && !isWanted)
    return { state: 'working', reason: 'Idle', message: 'Binds when a pod first uses it, and none does yet' };
  const since = latest([
    createdAt(claim),
    storageClass && createdAt(storageClass),
    ...(bindsOnUse ? users.map(createdAt) : []),
  ]);
  const finding = readProvisioning(claim, storageClass?.body.provisioner, context);
  return { ...finding, since: latest([since, finding.since]), servedBy };
}

function readBound(claim: Claim, context: Context): Finding {
  const conditions = conditionsOf(claim.body).filter(({ holds }) => holds);
  const error = conditions.find(({ type }) => type.endsWith('Error'));
  if (error) {
    const fix = editFix('Ask for a size and class that the storage can give', claim, context);
    const evidence = [describeCondition(error)];
    return {
      state: 'struggling',
      reason: 'ResizeFailed',
      message: 'Its volume cannot be changed as asked',
      since: error.since,
      evidence,
      fix,
    };
  }
  const resizing = conditions.find(({ type }) => type === 'Resizing');
  const awaitsMount = conditions.some(({ type }) => type === 'FileSystemResizePending');
  if (resizing && !awaitsMount)
    return { state: 'slow', reason: 'Resizing', message: 'Its volume is being resized', since: resizing.since };
  const notes = awaitsMount ? ['Its file system grows when a pod next mounts it'] : undefined;
  return { state: 'working', reason: 'Ready', message: 'Is bound', notes };
}

function readDeleted(claim: Claim, context: Context): Finding {
  const finding = readDeletion(claim, context);
  const [user] = usersOf(claim, context);
  if (!user) return finding;
  const fix = `Delete the pod that uses it (warning: the claim then goes, and its data may go with it): ${kubectlOn(context, 'delete', user)}`;
  return { ...finding, evidence: [`Pod ${user.name} still uses it`], fix };
}

function read(claim: Claim, context: Context): Finding {
  if (claim.metadata.deletionTimestamp) return readDeleted(claim, context);
  const phase = claim.body.status?.phase ?? 'Pending';
  if (phase === 'Bound') return readBound(claim, context);
  if (phase === 'Pending') return readPending(claim, context);
  if (phase !== 'Lost') return { state: 'unknown', reason: 'StatusUnclear', message: `Its phase is ${phase}` };
  const volume = claim.body.spec?.volumeName;
  const fix = `Create PersistentVolume ${volume} again for the same storage, or restore the data into a new claim`;
  return { state: 'failed', reason: 'VolumeLost', message: `Its PersistentVolume ${volume} is gone`, fix };
}

export const claimRule: Rule<Claim['body']> = { name: 'claim', kinds: [CLAIM], read, readsDeletion: true };

import type { BodyOf } from '../../../graph/kind.ts';
import { PERSISTENT_VOLUME } from '../../../graph/kinds/storage.ts';
import type { Resource } from '../../../model/resource.ts';
import { timeOf } from '../../../model/time.ts';
import { readDeletion } from '../../deletion.ts';
import { describeEvent, warningsSince } from '../../events.ts';
import type { Finding } from '../../finding.ts';
import { kubectl, kubectlOn } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';

type Volume = Resource<BodyOf<typeof PERSISTENT_VOLUME>>;

function readDeleted(volume: Volume, context: Context): Finding {
  const finding = readDeletion(volume, context);
  const { name, namespace } = volume.body.spec?.claimRef ?? {};
  if (volume.body.status?.phase !== 'Bound' || !name) return finding;
  const text = 'Delete the PVC that holds it (warning: its data may be deleted too)';
  const command = kubectl(context, ['delete', `pvc/${name}`], namespace);
  const evidence = [`It is still bound to PVC ${namespace}/${name}`];
  return { ...finding, evidence, fix: { text, command, destructive: true } };
}

function read(volume: Volume, context: Context): Finding {
  if (volume.metadata.deletionTimestamp) return readDeleted(volume, context);
  const { spec, status } = volume.body;
  const since = timeOf(status?.lastPhaseTransitionTime);
  const fix = { text: 'Check its storage driver', command: kubectlOn(context, 'describe', volume) };
  switch (status?.phase ?? 'Pending') {
    case 'Bound':
      return { state: 'working', reason: 'Ready', message: 'Is bound' };
    case 'Available':
      return { state: 'working', reason: 'Idle', message: 'Is free for a PVC' };
    case 'Released': {
      if ((spec?.persistentVolumeReclaimPolicy ?? 'Retain') === 'Retain') {
        return { state: 'working', reason: 'Idle', message: 'Keeps the data of a deleted PVC, as its policy asks' };
      }
      const evidence = warningsSince(context.events(), since).slice(-1).map(describeEvent);
      return {
        state: 'slow',
        reason: 'Terminating',
        message: 'Its PVC is gone, and it has not been reclaimed',
        since,
        evidence,
        fix,
      };
    }
    case 'Failed':
      return {
        state: 'failed',
        reason: 'VolumeFailed',
        message: `Could not be reclaimed: ${status?.message ?? 'no reason is given'}`,
        since,
        fix,
      };
    case 'Pending':
      return { state: 'slow', reason: 'Provisioning', message: 'Is not available yet', since, fix };
    default:
      return { state: 'unknown', reason: 'StatusUnclear', message: `Its phase is ${status?.phase}` };
  }
}

export const volumeRule: Rule<Volume['body']> = {
  name: 'volume',
  kinds: [PERSISTENT_VOLUME],
  read,
  readsDeletion: true,
};

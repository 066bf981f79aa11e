import type { BodyOf } from '../../../graph/kind.ts';
import { VOLUME_ATTACHMENT } from '../../../graph/kinds/storage.ts';
import type { Resource } from '../../../model/resource.ts';
import { MINUTE, timeOf } from '../../../model/time.ts';
import { readDeletion } from '../../deletion.ts';
import type { Finding } from '../../finding.ts';
import { kubectlOn } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';
import { driverError } from '../pod/volumes.ts';

type VolumeAttachment = Resource<BodyOf<typeof VOLUME_ATTACHMENT>>;

/** A cloud refuses for a while to attach a disk that another machine is letting go. */
const DISK_MOVE = 3 * MINUTE;

function read(attachment: VolumeAttachment, context: Context): Finding {
  const { spec, status } = attachment.body;
  const deleted = timeOf(attachment.metadata.deletionTimestamp);
  const volume = `Volume ${spec?.source?.persistentVolumeName ?? 'of a pod'}`;
  const command = kubectlOn(context, 'describe', attachment);
  if (deleted === undefined && status?.attached)
    return { state: 'working', reason: 'Ready', message: `${volume} is attached to node ${spec?.nodeName}` };
  // An error's own time moves with each try.
  const since = deleted ?? createdAt(attachment);
  const error = (deleted === undefined ? status?.attachError : status?.detachError)?.message;
  if (error) {
    const action = deleted === undefined ? 'attached to' : 'detached from';
    return {
      state: 'struggling',
      reason: 'MountFailed',
      diagnosis: deleted === undefined ? 'AttachFailed' : 'DetachFailed',
      message: `${volume} cannot be ${action} node ${spec?.nodeName}: ${driverError(error)}`,
      since,
      tolerance: DISK_MOVE,
      evidence: [error],
      fix: { text: `Fix what the driver ${spec?.attacher} reports`, command },
    };
  }
  const fix = { text: `Check that the controller of the driver ${spec?.attacher} is running`, command };
  // Without its finalizer, the volume would stay attached and Kubernetes would not know.
  if (deleted !== undefined) return { ...readDeletion(attachment, context), fix };
  const message = `${volume} is not attached to node ${spec?.nodeName} yet`;
  return { state: 'slow', reason: 'Provisioning', message, since, fix };
}

export const volumeAttachmentRule: Rule<VolumeAttachment['body']> = {
  name: 'volume-attachment',
  kinds: [VOLUME_ATTACHMENT],
  read,
  readsDeletion: true,
};

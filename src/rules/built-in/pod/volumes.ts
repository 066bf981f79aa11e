/** A pod's volumes, and why one is not attached or mounted. */

import type { KubeEvent } from '../../../graph/event.ts';
import { POD, type Pod, type PodVolume } from '../../../graph/kinds/pods.ts';
import { PVC, VOLUME_ATTACHMENT } from '../../../graph/kinds/storage.ts';
import { brief } from '../../../model/wording.ts';
import { describeEvent } from '../../events.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { editFix, kubectl, kubectlOn } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { isLive } from './containers.ts';

export const SECRETS_STORE_DRIVER = 'secrets-store.csi.k8s.io';

type Trouble = Pick<Finding, 'diagnosis' | 'message' | 'fix' | 'links'>;

export function pvcNamesOf(pod: Pod): string[] {
  return (pod.body.spec?.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) =>
    ephemeral ? `${pod.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  );
}

/** The kubelet names an inline volume as the pod does, and that of a PVC by its PersistentVolume. */
export function volumeNameIn(message: string): string | undefined {
  return /for volume "([^"]+)"/.exec(message)?.[1];
}

export function volumeNamed(pod: Pod, name: string | undefined): PodVolume | undefined {
  return pod.body.spec?.volumes?.find((volume) => volume.name === name);
}

/**
 * What a driver answered, without the layers that passed it on. What `mount` printed comes last:
 * https://github.com/kubernetes/mount-utils/blob/a6241358a7/mount_linux.go
 */
export function driverError(said: string): string {
  const message = said.trimEnd();
  const marks = ['desc = ', ', err: ', '" : ', 'Output: '].map(
    (mark) => message.lastIndexOf(mark) + (message.includes(mark) ? mark.length : 1),
  );
  return brief(message.slice(Math.max(...marks)), 240);
}

/**
 * A volume that one node at a time may use, and that a pod which is not terminating holds elsewhere:
 * https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/controller/volume/attachdetach/reconciler/reconciler.go
 */
export function readContested(pod: Pod, event: KubeEvent, context: Context): Finding | undefined {
  const names = /already used by pod\(s\) ([\w.-]+(?:, [\w.-]+)*)/.exec(event.message)?.[1]?.split(', ') ?? [];
  const holder = names.flatMap((name) => context.get(POD, name) ?? []).find(isLive);
  if (!holder) return undefined;
  return {
    state: 'struggling',
    reason: 'MountFailed',
    diagnosis: 'VolumeInUse',
    message: `Its volume can be attached to one node only, and pod ${holder.name} holds it on another`,
    since: event.first,
    evidence: [describeEvent(event)],
    fix: editFix('Run one replica with the Recreate strategy, or use a ReadWriteMany volume,', pod, context),
  };
}

/** https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/volume/util/operationexecutor/operation_generator.go */
export function explainAttachFailure(pod: Pod, { message }: KubeEvent, context: Context): Trouble {
  const volumes = pvcNamesOf(pod).flatMap((name) => context.get(PVC, name)?.body.spec?.volumeName ?? []);
  const byVolume = context.memo(VOLUME_ATTACHMENT, 'failing', undefined, () =>
    context.all(VOLUME_ATTACHMENT).filter(({ body: { status } }) => status?.attachError ?? status?.detachError),
  );
  const failing = byVolume.filter(({ body }) => volumes.includes(body.spec?.source?.persistentVolumeName ?? ''));
  const links = linksTo(failing, 'explains');
  const command = kubectl(context, ['get', 'volumeattachments']);
  // The second wording replaced the first in https://github.com/kubernetes/kubernetes/pull/138837
  if (/(Multi-Attach error|Waiting for detach) for volume/.test(message)) {
    const fix = { text: 'If it stays attached, check the node that still has it', command };
    return { diagnosis: 'VolumeInUse', message: 'Its volume is still attached to another node', fix, links };
  }
  return {
    diagnosis: 'AttachFailed',
    message: `Its volume ${volumeNameIn(message) ?? ''} cannot be attached to its node: ${driverError(message)}`,
    fix: { text: 'Fix what the storage driver reports', command },
    links,
  };
}

/** https://github.com/kubernetes-sigs/secrets-store-csi-driver/blob/0aad886f70/pkg/secrets-store/nodeserver.go */
function explainSecretsStore(pod: Pod, className: string, message: string, context: Context): Trouble {
  if (/failed to get secretproviderclass .* not found/i.test(message)) {
    return {
      diagnosis: 'SecretsDriverFailed',
      message: `SecretProviderClass ${className} does not exist in its namespace`,
      fix: editFix(`Create SecretProviderClass ${className}, or correct secretProviderClass`, pod, context),
    };
  }
  return {
    diagnosis: 'SecretsDriverFailed',
    message: `The secrets driver cannot fetch the secrets of SecretProviderClass ${className}: ${driverError(message)}`,
    fix: {
      text: "Correct what the class asks for, or give the pod's identity access to it in the secret store",
      command: kubectl(context, ['describe', 'secretproviderclass', className], pod.namespace),
    },
  };
}

/** https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/volume/util/operationexecutor/operation_generator.go */
export function explainMountFailure(pod: Pod, { message }: KubeEvent, context: Context): Trouble {
  const node = pod.body.spec?.nodeName;
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/volume/csi/csi_client.go
  const absent = /driver name (\S+) not found in the list of registered/.exec(message)?.[1];
  if (absent) {
    return {
      diagnosis: 'CsiDriverMissing',
      message: `The CSI driver ${absent} does not run on its node`,
      fix: {
        text: `Install the driver, or make its DaemonSet run on node ${node}`,
        command: kubectl(context, ['describe', 'csinode', node ?? '']),
      },
    };
  }
  const name = volumeNameIn(message);
  const csi = volumeNamed(pod, name)?.csi;
  if (csi?.driver === SECRETS_STORE_DRIVER)
    return explainSecretsStore(pod, csi.volumeAttributes?.secretProviderClass ?? '', message, context);
  const fix = { text: `Check the volume and its driver on node ${node}`, command: kubectlOn(context, 'describe', pod) };
  const hostPath = /hostPath type check failed: (\S+) is not a ([a-z ]+)/.exec(message);
  if (hostPath)
    fix.text = `Create the ${hostPath[2]} ${hostPath[1]} on node ${node}, or correct the path or type of the hostPath`;
  if (name === undefined) return { message: 'One of its volumes cannot be mounted', fix };
  return {
    diagnosis: 'VolumeMountFailed',
    message: `Its volume ${name} cannot be mounted: ${driverError(message)}`,
    fix,
  };
}

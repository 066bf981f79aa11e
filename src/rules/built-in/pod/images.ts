import type { KubeEvent } from '../../../graph/event.ts';
import { SECRET } from '../../../graph/kinds/configuration.ts';
import type { Pod, PodVolume } from '../../../graph/kinds/pods.ts';
import { MINUTE } from '../../../model/time.ts';
import { describeEvent, eventsSince, firstSeen, withReason } from '../../events.ts';
import type { Finding } from '../../finding.ts';
import { editFix } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';
import { type Container, lastStep } from './containers.ts';
import { explainPullError } from './pull-errors.ts';

/** https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/kubelet/images/types.go */
const PULL_TROUBLE =
  /^(ErrImagePull|ImagePullBackOff|ImageInspectError|RegistryUnavailable|SignatureValidationFailed)$/;

/**
 * The imagePullSecrets that the kubelet could not get:
 * https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/kubelet/kubelet_pods.go
 */
function secretsNamedBy(lack: KubeEvent | undefined): string[] {
  return /\(([^()]*)\)/.exec(lack?.message ?? '')?.[1]?.split(', ') ?? [];
}

/** The kubelet's next try may be minutes away, and its error stands until then. */
function readArrivedSecret(
  image: string,
  secrets: readonly string[],
  failure: KubeEvent | undefined,
  context: Context,
): Finding | undefined {
  const arrival = secrets
    .flatMap((name) => context.get(SECRET, name) ?? [])
    .find((secret) => (createdAt(secret) ?? 0) >= (failure?.last ?? Infinity));
  if (!arrival) return undefined;
  const message = `Waits for the kubelet to pull image ${image} again, now that Secret ${arrival.name} is there`;
  return { state: 'slow', reason: 'Starting', message, since: createdAt(arrival) };
}

/** The kubelet reports the image of a volume on the container that mounts it. */
function failingImageVolume(pod: Pod, message: string): PodVolume | undefined {
  return pod.body.spec?.volumes?.find(({ image }) => image?.reference && message.includes(`"${image.reference}"`));
}

/** Reads a container that waits for its image. */
export function readImage(pod: Pod, container: Container, context: Context): Finding | undefined {
  const { reason = '', message = '' } = container.status.state?.waiting ?? {};
  const volume = failingImageVolume(pod, message);
  const image = volume?.image?.reference ?? container.spec.image ?? container.status.image ?? '';
  if (reason === 'InvalidImageName' || reason === 'ErrImageNeverPull') {
    const isInvalid = reason === 'InvalidImageName';
    return {
      state: isInvalid ? 'failed' : 'blocked',
      reason: isInvalid ? 'InvalidImageName' : 'ImageNotFound',
      message: isInvalid
        ? `"${image}" is not a valid image name`
        : `Image ${image} is not on the node, and may not be pulled`,
      since: lastStep(pod),
      evidence: [message],
      fix: editFix(
        isInvalid ? 'Correct the image name' : 'Load the image onto the node, or change imagePullPolicy',
        pod,
        context,
      ),
    };
  }
  if (!PULL_TROUBLE.test(reason)) return undefined;
  const finding = readPull(pod, container, image, context);
  return volume ? { ...finding, message: `${finding.message} (the image of volume ${volume.name})` } : finding;
}

/** https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/kubelet/images/image_manager.go */
function readPull(pod: Pod, container: Container, image: string, context: Context): Finding {
  const { reason = '', message = '' } = container.status.state?.waiting ?? {};
  const events = context.events().filter((event) => event.message.includes(`"${image}"`));
  const failures = withReason(events, 'Failed');
  const failure = failures.at(-1);
  const pulling = withReason(events, 'Pulling').at(-1);
  if (failure?.count === 1 && failures.length === 1 && (pulling?.last ?? 0) > (failure.last ?? Infinity)) {
    // The status keeps the first failure for as long as the second try takes.
    const evidence = [describeEvent(failure)];
    return {
      state: 'slow',
      reason: 'Starting',
      message: `Is pulling image ${image} again`,
      since: failure.last,
      evidence,
    };
  }
  const why = (failure?.message ?? message).replaceAll(image, '');
  const lackedSecret = withReason(context.events(), 'FailedToRetrieveImagePullSecret').slice(-1);
  const secrets = secretsNamedBy(lackedSecret[0]);
  // The kubelet repeats its error before each try, for as long as it is true.
  const lackedSecrets = eventsSince(lackedSecret, (failure?.last ?? 0) - MINUTE).length > 0 ? secrets : [];
  const fixed = readArrivedSecret(image, secrets, failure, context);
  return (
    fixed ?? {
      ...explainPullError({ pod, image, why, lackedSecrets }, context),
      since: firstSeen(failures) ?? lastStep(pod),
      evidence: [failure ? describeEvent(failure) : `${reason}: ${message}`, ...lackedSecret.map(describeEvent)],
    }
  );
}

import type { KubeEvent } from '../../graph/event.ts';
import { SECRET } from '../../graph/kinds/configuration.ts';
import type { Pod } from '../../graph/kinds/pods.ts';
import { createdAt } from '../dating.ts';
import { describeEvent, firstSeen, withReason } from '../events.ts';
import type { Finding } from '../finding.ts';
import { editFix } from '../fixes.ts';
import type { Context } from '../rule.ts';
import { type Container, lastStep } from './containers.ts';

const PULL_TROUBLE =
  /^(ErrImagePull|ImagePullBackOff|ImageInspectError|RegistryUnavailable|SignatureValidationFailed)$/;
const NOT_FOUND = /not found|NotFound|manifest unknown|name unknown|no match(ing manifest)? for/i;
const DENIED = /access denied|unauthorized|forbidden|authentication required|no basic auth|insufficient_scope|denied:/i;

const REMEDIES: [trouble: RegExp, remedy: string][] = [
  [
    /too ?many ?requests|rate limit/i,
    "Log in with an imagePullSecret to lift the registry's rate limit, or name a mirror",
  ],
  [/x509|HTTP response to HTTPS/, 'Give the registry a certificate that the nodes trust, or name another registry'],
  [/no space left/, "Free space on the node's disk, or name a smaller image"],
];

function pullFailure(pod: Pod, image: string, why: string, context: Context): Finding {
  if (DENIED.test(why)) {
    return {
      state: 'blocked',
      reason: 'ImagePullDenied',
      message: `The registry refuses to serve image ${image}: it is private, or does not exist`,
      fix: editFix('Correct the image name, or add an imagePullSecret that may pull it,', pod, context),
    };
  }
  if (NOT_FOUND.test(why)) {
    return {
      state: 'blocked',
      reason: 'ImageNotFound',
      message: `Image ${image} does not exist${/no match/.test(why) ? " for the node's platform" : ''}`,
      fix: editFix('Push that image, or correct its name or tag', pod, context),
    };
  }
  const remedy = REMEDIES.find(([trouble]) => trouble.test(why))?.[1];
  return {
    state: 'struggling',
    reason: 'ImagePullFailing',
    message: `Image ${image} cannot be pulled`,
    fix: editFix(remedy ?? 'Make the registry reachable from the nodes, or correct the image name', pod, context),
  };
}

/** The kubelet's next try may be minutes away, and its complaint stands until then. */
function readArrivedSecret(
  image: string,
  lack: KubeEvent | undefined,
  failure: KubeEvent | undefined,
  context: Context,
): Finding | undefined {
  const arrival = (/\((.*?)\)/.exec(lack?.message ?? '')?.[1]?.split(', ') ?? [])
    .flatMap((name) => context.get(SECRET, name) ?? [])
    .find((secret) => (createdAt(secret) ?? 0) >= (failure?.last ?? Infinity));
  if (!arrival) return undefined;
  const message = `Waits for the kubelet to pull image ${image} again, now that Secret ${arrival.name} is there`;
  return { state: 'slow', reason: 'Starting', message, since: createdAt(arrival) };
}

/** Reads a container that waits for its image. */
export function readImage(pod: Pod, container: Container, context: Context): Finding | undefined {
  const { reason = '', message = '' } = container.status.state?.waiting ?? {};
  const image = container.spec.image ?? container.status.image ?? '';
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
  return PULL_TROUBLE.test(reason) ? readPull(pod, container, image, context) : undefined;
}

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
  const mended = readArrivedSecret(image, lackedSecret[0], failure, context);
  return (
    mended ?? {
      ...pullFailure(pod, image, why, context),
      since: firstSeen(failures) ?? lastStep(pod),
      evidence: [failure ? describeEvent(failure) : `${reason}: ${message}`, ...lackedSecret.map(describeEvent)],
    }
  );
}

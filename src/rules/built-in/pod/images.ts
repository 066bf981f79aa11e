import type { KubeEvent } from '../../../graph/event.ts';
import { SECRET } from '../../../graph/kinds/configuration.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import { MINUTE } from '../../../model/time.ts';
import { describeEvent, eventsSince, firstSeen, withReason } from '../../events.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { editFix, kubectl } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';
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

/** The imagePullSecrets that the kubelet could not get. */
function secretsNamedBy(lack: KubeEvent | undefined): string[] {
  return /\((.*?)\)/.exec(lack?.message ?? '')?.[1]?.split(', ') ?? [];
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

/** Many pods name a pull secret that they do not need, so a missing one is only blamed for a refusal. */
function withMissingSecret(
  finding: Finding,
  pod: Pod,
  image: string,
  secrets: readonly string[],
  context: Context,
): Finding {
  const name = secrets.find((secret) => !context.get(SECRET, secret));
  if (finding.reason !== 'ImagePullDenied' || name === undefined) return finding;
  const login = ['--docker-server=REGISTRY', '--docker-username=USER', '--docker-password=TOKEN'];
  const create = kubectl(context, ['create', 'secret', 'docker-registry', name, ...login], pod.namespace);
  return {
    ...finding,
    message: `The registry refuses to serve image ${image}, and its imagePullSecret ${name} does not exist`,
    fix: { text: 'If the image name is right, create the Secret', command: create },
    links: linksTo(context.producersOf(SECRET, name), 'explains'),
  };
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
  const secrets = secretsNamedBy(lackedSecret[0]);
  // The kubelet repeats its error before each try, for as long as it is true.
  const stillLacked = eventsSince(lackedSecret, (failure?.last ?? 0) - MINUTE).length > 0 ? secrets : [];
  const fixed = readArrivedSecret(image, secrets, failure, context);
  return (
    fixed ?? {
      ...withMissingSecret(pullFailure(pod, image, why, context), pod, image, stillLacked, context),
      since: firstSeen(failures) ?? lastStep(pod),
      evidence: [failure ? describeEvent(failure) : `${reason}: ${message}`, ...lackedSecret.map(describeEvent)],
    }
  );
}

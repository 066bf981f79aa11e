/**
 * What a failed image pull means. The texts are the container runtime's and the registry's, passed on by the kubelet:
 * https://github.com/containerd/containerd/blob/301026e58c/core/remotes/docker/resolver.go
 * https://github.com/cri-o/cri-o/tree/f954a17e50/vendor/go.podman.io/image/v5
 */

import { SECRET } from '../../../graph/kinds/configuration.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import { labelOf } from '../../../model/ref.ts';
import type { FixStep } from '../../../model/report.ts';
import { listing } from '../../../model/wording.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { editFix, kubectl } from '../../fixes.ts';
import type { Context } from '../../rule.ts';

export interface FailedPull {
  pod: Pod;
  image: string;
  /** The error, without the image's name. */
  why: string;
  /** The imagePullSecrets that the kubelet could not get. */
  lackedSecrets: readonly string[];
}

const NOT_FOUND = /not found|NotFound|manifest unknown|name unknown/i;
const OTHER_PLATFORM = /no match(ing manifest)? for|no image found in (manifest list|image index)/;
/** containerd says "not found" of its own store too: https://github.com/containerd/containerd/blob/301026e58c/core/metadata/content.go */
const LOST_ON_NODE = /content digest \S+ not found|parent snapshot \S+ does not exist/;
const DENIED = /access denied|unauthorized|forbidden|authentication required|no basic auth|insufficient_scope|denied:/i;

/** `REGISTRY` in a text stands for the registry's host. */
const TROUBLES: { pattern: RegExp; diagnosis?: Finding['diagnosis']; why: string; remedy: string }[] = [
  {
    pattern: LOST_ON_NODE,
    why: "a part of it is missing from the node's image store",
    remedy: 'Remove the image from the node (crictl rmi) so that it is pulled afresh, or name another image',
  },
  {
    pattern: /short name mode is enforcing/,
    why: "its name has no registry, and the node's runtime will not choose one",
    remedy: "Write the image's full name, with its registry,",
  },
  {
    pattern: /Source image rejected/,
    why: "the node's signature policy rejects it",
    remedy: "Sign the image as the node's policy asks, or name one that it accepts",
  },
  {
    pattern: /too ?many ?requests|rate limit/i,
    diagnosis: 'RegistryRateLimit',
    why: 'the registry REGISTRY limits the rate of pulls',
    remedy: "Log in with an imagePullSecret to lift the registry's rate limit, or name a mirror",
  },
  {
    pattern: /x509|HTTP response to HTTPS/,
    diagnosis: 'RegistryUntrusted',
    why: 'the node does not trust the TLS of the registry REGISTRY',
    remedy: 'Give the registry a certificate that the nodes trust, or name another registry',
  },
  {
    pattern: /no space left/,
    diagnosis: 'NodeDiskFull',
    why: "the node's disk is full",
    remedy: "Free space on the node's disk, or name a smaller image",
  },
  {
    pattern: /no such host/,
    diagnosis: 'RegistryNameUnknown',
    why: 'the name of the registry REGISTRY does not resolve on the node',
    remedy: "Add the registry to the nodes' DNS if its name is right, or else correct the image name",
  },
  {
    pattern: /dial tcp: lookup /,
    diagnosis: 'RegistryNameUnknown',
    why: "the node's DNS server gives no address for the registry REGISTRY",
    remedy: "Fix the nodes' DNS if the registry's name is right, or else correct the image name",
  },
  {
    pattern: /connection refused|i\/o timeout|no route to host|network is unreachable|handshake timeout/,
    diagnosis: 'RegistryUnreachable',
    why: 'the node cannot connect to the registry REGISTRY',
    remedy: 'Make the registry reachable from the nodes, or correct the image name',
  },
];

/** The first part of a name is a host only if it looks like one. */
function registryOf(image: string): string {
  const [first = '', ...rest] = image.split('/');
  return rest.length > 0 && /[.:]|^localhost$/.test(first) ? first : 'docker.io';
}

function createPullSecret({ pod, image }: FailedPull, name: string, text: string, context: Context): FixStep {
  const registry = registryOf(image);
  const server = registry === 'docker.io' ? 'https://index.docker.io/v1/' : registry;
  const login = [`--docker-server=${server}`, '--docker-username=USER', '--docker-password=TOKEN'];
  return { text, command: kubectl(context, ['create', 'secret', 'docker-registry', name, ...login], pod.namespace) };
}

/** Most registries answer alike for a private image and for one that does not exist. */
function explainDenied(pull: FailedPull, context: Context): Omit<Finding, 'state' | 'reason'> {
  const { pod, image, lackedSecrets } = pull;
  const refusal = `The registry refuses to serve image ${image}`;
  if (/^((index\.)?docker\.io\/)?(library\/)?[^/]+$/.test(image)) {
    return {
      diagnosis: 'ImageNameWrong',
      message: `${refusal}: Docker Hub's official images are all public, so this name or tag probably does not exist`,
      fix: editFix('Correct the image name or tag', pod, context),
    };
  }
  // Many pods name a pull secret that they do not need, so a missing one is only blamed for a refusal.
  const absent = lackedSecrets.find((secret) => !context.get(SECRET, secret));
  if (absent !== undefined) {
    const producers = context.producersOf(SECRET, absent);
    const create = createPullSecret(pull, absent, 'If the image name is right, create the Secret', context);
    return {
      diagnosis: 'PullSecretMissing',
      message: `${refusal}, and its imagePullSecret ${absent} does not exist`,
      fix: producers[0] ? `Find out why ${labelOf(producers[0])} has not made it` : create,
      links: linksTo(producers, 'explains'),
    };
  }
  const secrets = listing((pod.body.spec?.imagePullSecrets ?? []).map(({ name = '' }) => name));
  if (secrets) {
    return {
      diagnosis: 'PullSecretRefused',
      message: `${refusal} with imagePullSecret ${secrets}: its login is wrong, or the image does not exist`,
      fix: editFix(`Give ${secrets} a valid login for ${registryOf(image)}, or correct the image name`, pod, context),
    };
  }
  return {
    diagnosis: 'PullSecretMissing',
    message: `${refusal} without a login: it is private, or does not exist`,
    fix: [
      createPullSecret(pull, 'registry-login', 'If the image name is right, create an imagePullSecret', context),
      editFix('Add registry-login to imagePullSecrets', pod, context),
    ],
  };
}

export function explainPullError(pull: FailedPull, context: Context): Finding {
  const { pod, image, why } = pull;
  if (DENIED.test(why)) return { state: 'blocked', reason: 'ImagePullDenied', ...explainDenied(pull, context) };
  const isOtherPlatform = OTHER_PLATFORM.test(why);
  if (isOtherPlatform || (NOT_FOUND.test(why) && !LOST_ON_NODE.test(why))) {
    const remedy = isOtherPlatform
      ? "Build the image for the node's platform, or select nodes by kubernetes.io/arch"
      : 'Push that image, or correct its name or tag';
    return {
      state: 'blocked',
      reason: 'ImageNotFound',
      diagnosis: isOtherPlatform ? 'ImagePlatformMissing' : 'ImageNameWrong',
      message: `Image ${image} does not exist${isOtherPlatform ? " for the node's platform" : ''}`,
      fix: editFix(remedy, pod, context),
    };
  }
  const trouble = TROUBLES.find(({ pattern }) => pattern.test(why));
  const detail = trouble ? `: ${trouble.why.replace('REGISTRY', () => registryOf(image))}` : '';
  return {
    state: 'struggling',
    reason: 'ImagePullFailing',
    diagnosis: trouble?.diagnosis,
    message: `Image ${image} cannot be pulled${detail}`,
    fix: editFix(
      trouble?.remedy ?? 'Make the registry reachable from the nodes, or correct the image name',
      pod,
      context,
    ),
  };
}

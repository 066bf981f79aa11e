import type { KubeEvent } from '../../../graph/event.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import { latest } from '../../../model/time.ts';
import { conditionOf } from '../../conditions.ts';
import { describeEvent, firstSeen, textOf, warningsSince, withReason } from '../../events.ts';
import type { Finding } from '../../finding.ts';
import { editFix, kubectlOn } from '../../fixes.ts';
import type { Reason } from '../../reasons.ts';
import type { Context } from '../../rule.ts';
import { type Container, lastStep, titleOf } from './containers.ts';
import { explainLowMemory } from './exits.ts';
import { nodeLinks } from './readiness.ts';
import { readReference } from './references.ts';
import { explainAttachFailure, explainMountFailure, readContested } from './volumes.ts';

/**
 * A runtime that does not know image volumes gets a mount with no host path, and fails on that:
 * https://github.com/containerd/containerd/blob/301026e58c/internal/cri/opts/spec_linux_opts.go
 */
function readImageVolume(pod: Pod, message: string, context: Context): Finding | undefined {
  const volume = pod.body.spec?.volumes?.find(({ image }) => image);
  if (!volume || !message.includes('failed to mkdir ""')) return undefined;
  return {
    state: 'struggling',
    reason: 'ContainerConfigError',
    diagnosis: 'ImageVolumeUnsupported',
    message: `The container runtime of its node cannot mount image volume ${volume.name}`,
    fix: editFix("Upgrade the node's runtime, or copy the files with an init container", pod, context),
  };
}

/** https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/kubelet/kuberuntime/security_context_others.go */
function readNonRoot(pod: Pod, container: Container, message: string, context: Context): Finding | undefined {
  if (!/will run as root|has non-numeric user|breaks non-root policy/.test(message)) return undefined;
  const user = /non-numeric user \(([^)]*)\)/.exec(message)?.[1];
  const source = message.includes('runAsUser breaks') ? 'its runAsUser is 0' : 'its image runs as root';
  const why = user ? `its image names the user ${user}, and the kubelet can only check a number` : source;
  const id = user ? `the number of the user ${user}` : 'a user other than 0 that the image can run as';
  return {
    state: 'blocked',
    reason: 'ContainerConfigError',
    diagnosis: user ? 'UserNotNumeric' : 'RunsAsRoot',
    message: `${titleOf(container)} has runAsNonRoot, but ${why}`,
    fix: editFix(`Set securityContext.runAsUser of container ${container.name} to ${id}`, pod, context),
  };
}

function readLowMemory(pod: Pod, message: string, reason: Reason, context: Context): Finding | undefined {
  const { why, ...explanation } = explainLowMemory(pod, message, context) ?? {};
  return why === undefined
    ? undefined
    : { ...explanation, state: 'struggling', reason, message: `Cannot start: ${why}` };
}

/** Reads a container that the kubelet could not create. */
export function readCreation(pod: Pod, container: Container, context: Context): Finding | undefined {
  const { reason = '', message = '' } = container.status.state?.waiting ?? {};
  if (!/Error$/.test(reason)) return undefined;
  const events = withReason(context.events(), 'Failed').filter((event) => event.message.includes(message));
  const known = readReference(pod, { text: message, last: events.at(-1)?.last }, context);
  const finding = known ??
    readNonRoot(pod, container, message, context) ??
    readLowMemory(pod, message, 'ContainerConfigError', context) ??
    readImageVolume(pod, message, context) ?? {
      state: reason === 'CreateContainerConfigError' ? 'blocked' : 'struggling',
      reason: 'ContainerConfigError',
      message: `${titleOf(container)} cannot be created: ${message}`,
      fix: editFix(`Correct the settings of container ${container.name}`, pod, context),
    };
  return { since: firstSeen(events) ?? lastStep(pod), evidence: [`${reason}: ${message}`], ...finding };
}

/** https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/kubelet/kuberuntime/kuberuntime_manager.go */
function explainSandbox(pod: Pod, { message }: KubeEvent, context: Context): Omit<Finding, 'state' | 'reason'> {
  const node = pod.body.spec?.nodeName;
  const command = kubectlOn(context, 'describe', pod);
  // https://github.com/containerd/containerd/blob/301026e58c/internal/cri/config/config.go
  // https://github.com/cri-o/cri-o/blob/f954a17e50/internal/oci/oci.go
  const handler = /(?:no runtime for "|failed to find runtime handler )([\w.-]+)/.exec(message)?.[1];
  if (handler) {
    return {
      message: `The container runtime of its node has no handler ${handler}`,
      fix: editFix(`Set up ${handler} on node ${node}, or change runtimeClassName`, pod, context),
    };
  }
  // https://github.com/containerd/containerd/blob/301026e58c/internal/cri/server/podsandbox/sandbox_run.go
  if (message.includes('failed to get sandbox image')) {
    return {
      message: 'Its node cannot get the image for its sandbox',
      fix: { text: `Let the container runtime on node ${node} pull its pause image`, command },
    };
  }
  const isRuntimeDown = /dial unix \S*(containerd|crio|cri-dockerd)\.sock/.test(message);
  const part = isRuntimeDown ? 'container runtime' : 'network plugin';
  return {
    diagnosis: isRuntimeDown ? 'ContainerRuntimeDown' : undefined,
    message: isRuntimeDown
      ? 'The container runtime of its node is down'
      : 'Its node cannot set up its sandbox or network',
    fix: { text: `Check the ${part} on node ${node}`, command },
    links: isRuntimeDown ? nodeLinks(pod, context) : undefined,
  };
}

const isTimeOut = (event: KubeEvent): boolean => textOf(event).startsWith('Unable to');

/**
 * Reads a scheduled pod in which nothing has started. Only events say what holds it up:
 * https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/kubelet/events/event.go
 * https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/kubelet/kubelet.go
 */
export function readMountsAndSandbox(pod: Pod, context: Context): Finding | undefined {
  const events = context.events();
  // The sandbox comes after the mounts, and the images after the sandbox.
  const sandbox = conditionOf(pod.body, 'PodReadyToStartContainers');
  if (sandbox?.holds) return undefined;
  const passed = latest(withReason(events, 'Pulling', 'Pulled', 'Created').map(({ last }) => last && last + 1000));
  const warnings = warningsSince(events, passed);
  const mounts = withReason(warnings, 'FailedMount', 'FailedMapVolume');
  const references = mounts.toReversed().flatMap((event) => {
    const finding = readReference(pod, { text: event.message, last: event.last }, context);
    return finding ? { since: event.first, evidence: [describeEvent(event)], ...finding } : [];
  });
  const reference = references.find(({ state }) => state === 'blocked') ?? references[0];
  // A driver that cannot mount makes no Secret either, and then the missing Secret is only its effect.
  const driverFailures = mounts.filter(({ message }) => message.includes('secrets store'));
  if (reference && driverFailures.length === 0) return reference;

  const attached = latest(withReason(events, 'SuccessfulAttachVolume').map(({ last }) => last && last + 1000));
  const attaching = withReason(warningsSince(warnings, attached), 'FailedAttachVolume');
  const network = withReason(warnings, 'FailedCreatePodSandBox', 'NetworkNotReady');
  const contested = attaching.flatMap((event) => readContested(pod, event, context) ?? []).at(-1);
  if (contested) return contested;
  // The kubelet's time-outs while it waited for a volume are over once that is attached.
  const mounting = mounts.filter((event) => !isTimeOut(event) || (event.last ?? Infinity) >= (attached ?? 0));
  const trouble = [network, attaching, driverFailures, mounting].find((found) => found.length > 0) ?? [];
  // Those time-outs name no cause.
  const event = trouble.findLast((one) => !isTimeOut(one)) ?? trouble.at(-1);
  if (!event) return undefined;
  const isNetwork = trouble === network;
  const reason = isNetwork ? 'SandboxFailed' : 'MountFailed';
  // The runtime words this failure in several ways, and only some of them name the cause.
  const tooSmall = trouble.findLast(({ message }) => explainLowMemory(pod, message, context));
  const lowMemory = tooSmall && readLowMemory(pod, tooSmall.message, reason, context);
  if (lowMemory) return { ...lowMemory, since: firstSeen(trouble), evidence: [describeEvent(tooSmall)] };
  const explainVolume = trouble === attaching ? explainAttachFailure : explainMountFailure;
  return {
    // A volume that moves between nodes takes minutes to be let go.
    state: trouble === attaching || (event.count < 2 && trouble.length < 2) ? 'slow' : 'struggling',
    reason,
    since: firstSeen(trouble),
    evidence: [describeEvent(event)],
    ...(isNetwork ? explainSandbox : explainVolume)(pod, event, context),
  };
}

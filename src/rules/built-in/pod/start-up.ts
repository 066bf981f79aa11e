import type { KubeEvent } from '../../../graph/event.ts';
import { POD, type Pod } from '../../../graph/kinds/pods.ts';
import { latest } from '../../../model/time.ts';
import { conditionOf } from '../../conditions.ts';
import { describeEvent, firstSeen, warningsSince, withReason } from '../../events.ts';
import type { Finding } from '../../finding.ts';
import { editFix, kubectlOn } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { type Container, isLive, lastStep, titleOf } from './containers.ts';
import { readReference } from './references.ts';

/** Reads a container that the kubelet could not create. */
export function readCreation(pod: Pod, container: Container, context: Context): Finding | undefined {
  const { reason = '', message = '' } = container.status.state?.waiting ?? {};
  if (!/Error$/.test(reason)) return undefined;
  const events = withReason(context.events(), 'Failed').filter((event) => event.message.includes(message));
  const finding = readReference(pod, { text: message, last: events.at(-1)?.last }, context) ?? {
    state: reason === 'CreateContainerConfigError' ? 'blocked' : 'struggling',
    reason: 'ContainerConfigError',
    message: `${titleOf(container)} cannot be created: ${message}`,
    fix: editFix(`Correct the settings of container ${container.name}`, pod, context),
  };
  return { since: firstSeen(events) ?? lastStep(pod), evidence: [`${reason}: ${message}`], ...finding };
}

/** A volume that one node at a time may use, and that a pod which is not on its way out holds elsewhere. */
function readContested(pod: Pod, event: KubeEvent, context: Context): Finding | undefined {
  const name = /already used by pod\(s\) ([\w.-]+)/.exec(event.message)?.[1];
  const holder = name === undefined ? undefined : context.get(POD, name);
  if (!holder || !isLive(holder)) return undefined;
  return {
    state: 'struggling',
    reason: 'MountFailed',
    message: `Its volume can be attached to one node only, and pod ${name} holds it on another`,
    since: event.first,
    evidence: [describeEvent(event)],
    fix: editFix('Run one replica with the Recreate strategy, or use a ReadWriteMany volume,', pod, context),
  };
}

/** Reads a scheduled pod in which nothing has started. Only events say what holds it up. */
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
  if (reference) return reference;

  const attached = latest(withReason(events, 'SuccessfulAttachVolume').map(({ last }) => last && last + 1000));
  const attaching = withReason(warningsSince(warnings, attached), 'FailedAttachVolume');
  const network = withReason(warnings, 'FailedCreatePodSandBox', 'NetworkNotReady');
  const contested = attaching.flatMap((event) => readContested(pod, event, context) ?? []).at(-1);
  if (contested) return contested;
  // The kubelet's time-outs while it waited for a volume are over once that is attached.
  const mounting = mounts.filter(
    ({ message, last }) => !message.startsWith('Unable to') || (last ?? Infinity) >= (attached ?? 0),
  );
  const trouble = [network, attaching, mounting].find((found) => found.length > 0) ?? [];
  const event = trouble.at(-1);
  if (!event) return undefined;
  const isNetwork = trouble === network;
  return {
    // A volume that moves between nodes takes minutes to be let go.
    state: trouble === attaching || (event.count < 2 && trouble.length < 2) ? 'slow' : 'struggling',
    reason: isNetwork ? 'SandboxFailed' : 'MountFailed',
    message: isNetwork ? 'Its node cannot set up its sandbox or network' : 'One of its volumes cannot be mounted',
    since: firstSeen(trouble),
    evidence: [describeEvent(event)],
    fix: {
      text: `Check the ${isNetwork ? 'network plugin' : 'volume and its driver'} on node ${pod.body.spec?.nodeName}`,
      command: kubectlOn(context, 'describe', pod),
    },
  };
}

import type { BodyOf } from '../../../graph/kind.ts';
import { NODE } from '../../../graph/kinds/cluster.ts';
import { POD, type Pod } from '../../../graph/kinds/pods.ts';
import { maxBy } from '../../../model/order.ts';
import { latest, MINUTE } from '../../../model/time.ts';
import { withWiring } from '../../calls/miswired-caller.ts';
import { type Condition, describeCondition } from '../../conditions.ts';
import { readDeletion } from '../../deletion.ts';
import { describeEvent, warningsSince, withReason } from '../../events.ts';
import { type Finding, withLinks } from '../../finding.ts';
import { editFix, kubectlOn } from '../../fixes.ts';
import { nameHint } from '../../look-ups.ts';
import type { Context, Rule } from '../../rule.ts';
import { editedAt, fromSeconds } from '../../timestamps.ts';
import { readUnscheduled } from '../scheduling/unscheduled.ts';
import {
  type Container,
  containersOf,
  hasEnded,
  isReady,
  lastStep,
  pendingResizeOf,
  readySince,
} from './containers.ts';
import { readCrashes } from './crashes.ts';
import { readFailed, readSucceeded } from './failed.ts';
import { readImage } from './images.ts';
import { isTask } from './lifecycle.ts';
import { withOutdatedFix } from './outdated.ts';
import { nodeLinks, readDoomed, readSettling, readUnreadyContainer, readUnreadyPod } from './readiness.ts';
import { readCreation, readMountsAndSandbox } from './start-up.ts';
import { readRunningTask } from './task.ts';

/** From the weakest evidence of a failure to the strongest. */
const STRENGTH = ['slow', 'struggling', 'blocked', 'repeated', 'failed'];

function readTerminating(pod: Pod, context: Context): Finding {
  const finding = readDeletion(pod, context);
  // A pod's deletionTimestamp is the end of its grace period.
  if (hasEnded(pod) || !context.hasPassed(finding.since ?? 0)) return finding;
  const text = `Check the kubelet on node ${pod.body.spec?.nodeName}, or remove the pod (warning: its containers may keep running)`;
  const command = kubectlOn(context, 'delete', pod, '--force', '--grace-period=0');
  return withLinks({ fix: { text, command, destructive: true }, ...finding }, nodeLinks(pod, context));
}

/** Only a pod that was made with its nodeName has no condition yet. The node of any other may just have been removed. */
function readUnknownNode(pod: Pod, context: Context): Finding | undefined {
  const name = pod.body.spec?.nodeName;
  if (!name || pod.body.status?.conditions?.length || context.get(NODE, name) || !context.isListed(NODE))
    return undefined;
  return {
    state: 'blocked',
    reason: 'Unschedulable',
    diagnosis: 'NodeNameUnknown',
    message: `Its nodeName is ${name}, and there is no such node${nameHint(NODE, name, context)}`,
    since: lastStep(pod),
    fix: editFix('Correct or remove nodeName', pod, context),
  };
}

function readStarting(pod: Pod, containers: readonly Container[], context: Context): Finding {
  const hasBegun = containers.some(({ status }) => status.state?.running ?? status.state?.terminated);
  const trouble = hasBegun ? undefined : (readUnknownNode(pod, context) ?? readMountsAndSandbox(pod, context));
  if (trouble) return trouble;
  const events = context.events();
  const pull = withReason(events, 'Pulling', 'Pulled').at(-1);
  const since = latest([lastStep(pod), pull?.first]);
  const warning = warningsSince(events, since).findLast(({ reason }) => reason !== 'FailedScheduling');
  return {
    state: 'slow',
    reason: 'Starting',
    message: pull?.reason === 'Pulling' ? 'Is pulling its image' : 'Its containers have not started yet',
    since,
    evidence: [warning, pull].flatMap((event) => (event ? describeEvent(event) : [])),
    links: containers.length === 0 ? nodeLinks(pod, context) : [],
  };
}

/** https://github.com/kubernetes/kubernetes/blob/0e316aaaa7/pkg/kubelet/allocation/handlers.go */
function refusedResize(pod: Pod, resize: Condition, context: Context): Finding {
  return {
    state: 'blocked',
    reason: 'ResizeFailed',
    diagnosis: 'ResizeInfeasible',
    message: `Keeps its old resources, as its node refuses the resize${resize.message ? `: ${resize.message}` : ''}`,
    since: latest([resize.since, editedAt(pod)]),
    evidence: [describeCondition(resize)],
    fix: {
      text: 'Ask for resources that its node can give, or replace the pod with one that has the new ones',
      command: kubectlOn(context, 'edit', pod, '--subresource=resize'),
    },
  };
}

function readServing(pod: Pod, context: Context): Finding {
  const finding: Finding = {
    state: 'working',
    reason: 'Ready',
    message: 'Is running and ready',
    since: readySince(pod),
  };
  const resize = pendingResizeOf(pod);
  if (!resize) return finding;
  // The kubelet tries a Deferred one again when there is room, and an Infeasible one never.
  if (resize.reason === 'Infeasible') return refusedResize(pod, resize, context);
  return { ...finding, notes: [`It keeps its old resources: ${describeCondition(resize)}`] };
}

function readContainers(pod: Pod, containers: readonly Container[], context: Context): Finding {
  const troubles = containers.flatMap(
    (one) => readImage(pod, one, context) ?? readCrashes(pod, one, context) ?? readCreation(pod, one, context) ?? [],
  );
  const worst = maxBy(troubles, ({ state, repeated }) =>
    STRENGTH.indexOf(repeated && state === 'struggling' ? 'repeated' : state),
  );
  if (worst) return worst;

  const running = containers.filter(({ status }) => status.state?.running);
  const holdsUpOthers = running.find(
    ({ role, status }) => role === 'init' || (role === 'sidecar' && status.started === false),
  );
  if (holdsUpOthers) return readUnreadyContainer(pod, holdsUpOthers, context);
  const isStarting = pod.body.status?.phase !== 'Running' || containers.some(({ status }) => status.state?.waiting);
  if (isStarting) return readStarting(pod, containers, context);

  const isMarkedUnready = !isReady(pod) && containers.every(({ role, status }) => role === 'init' || status.ready);
  if (isTask(pod, context)) {
    return withLinks(readRunningTask(pod, containers, context), isMarkedUnready ? nodeLinks(pod, context) : []);
  }
  const unready = running.find(({ status }) => status.ready === false);
  if (unready) return readUnreadyContainer(pod, unready, context);
  if (!isReady(pod)) return readUnreadyPod(pod, context);
  const [doomed] = running.flatMap((one) => readDoomed(pod, one, context) ?? []);
  return (
    doomed ?? readSettling(pod, containers, context) ?? withWiring(readServing(pod, context), pod, containers, context)
  );
}

/** A node that is down leaves its pods' statuses as they were. Nodes are many, so an ordinary start does not ask for them. */
function withNode(finding: Finding, pod: Pod, context: Context): Finding {
  const isStalled = finding.state === 'slow' || finding.reason === 'SandboxFailed';
  if (!isStalled || finding.links?.length || !context.hasPassed((finding.since ?? 0) + MINUTE)) return finding;
  return withLinks(finding, nodeLinks(pod, context));
}

function readPod(pod: Pod, context: Context): Finding {
  const { spec, status } = pod.body;
  const containers = containersOf(pod);
  if (pod.metadata.deletionTimestamp) return readTerminating(pod, context);
  switch (status?.phase ?? 'Pending') {
    case 'Succeeded':
      return readSucceeded(pod, containers, context);
    case 'Failed':
      return readFailed(pod, containers, context);
    case 'Pending':
    case 'Running': {
      const isScheduled = spec?.nodeName || containers.length > 0 || status?.phase === 'Running';
      if (!isScheduled) return withOutdatedFix(readUnscheduled(pod, context), pod, context);
      return withOutdatedFix(withNode(readContainers(pod, containers, context), pod, context), pod, context);
    }
    default:
      return {
        state: 'unknown',
        reason: 'StatusUnclear',
        message: `Its phase is ${status?.phase}`,
        links: nodeLinks(pod, context),
      };
  }
}

export const podRule: Rule<BodyOf<typeof POD>> = {
  name: 'pod',
  kinds: [POD],
  read: readPod,
  budget: ({ body }) => fromSeconds(body.spec?.activeDeadlineSeconds),
  readsDeletion: true,
};

import { NODE } from '../../../graph/kinds/cluster.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import type { FixStep } from '../../../model/report.ts';
import { ORDINARY_START } from '../../../model/root-causes.ts';
import { formatDuration, latest, MINUTE, SECOND, timeOf } from '../../../model/time.ts';
import { listing } from '../../../model/wording.ts';
import { explainWait, leadsInCalls } from '../../calls/leads.ts';
import { conditionOf, describeCondition } from '../../conditions.ts';
import { describeEvent, eventsSince, warningsSince, withReason } from '../../events.ts';
import type { Explanation } from '../../explanation.ts';
import { type Finding, type Link, linksTo } from '../../finding.ts';
import { editFix, kubectl, kubectlOn } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';
import { logEvidence, readContainerLog } from './container-log.ts';
import { type Container, containersOf, declaredPorts, eventsOf, lastStep, startedAt, titleOf } from './containers.ts';
import { explainLog } from './log-faults.ts';
import { portNumberIn, portState } from './ports.ts';
import { explainKill, explainWrongProbe, type ProbeSubject, probeFailures } from './probes.ts';

/** For a pod whose trouble nothing in it explains: its node, if that is down. */
export function nodeLinks(pod: Pod, context: Context): Link[] {
  const name = pod.body.spec?.nodeName;
  const node = name === undefined ? undefined : context.get(NODE, name);
  return linksTo(node && !conditionOf(node.body, 'Ready')?.holds ? [node] : [], 'explains');
}

function startupBudget({ spec: { startupProbe }, status }: Container): number | undefined {
  if (!startupProbe || status.started) return undefined;
  const { initialDelaySeconds = 0, periodSeconds = 10, failureThreshold = 3 } = startupProbe;
  return (initialDelaySeconds + periodSeconds * failureThreshold) * SECOND;
}

/** A container that is ready sooner than this costs no request for its log. */
const QUICK_START = 3 * SECOND;
const SECOND_PORT = 40 * SECOND;

/** With probing on: the container answers on a port that it declares, and still refuses the one that its probe asks. */
function confirmWrongPort(
  pod: Pod,
  container: Container,
  kind: string,
  context: Context,
): Partial<Finding> | undefined {
  if (!context.settings.probes) return undefined;
  const asked = portNumberIn(pod, container.setup.probes?.find((probe) => probe.kind === kind)?.port);
  const open = declaredPorts(pod)
    .filter((port) => port.container === container.name && port.protocol === 'TCP')
    .map(({ number }) => ({ number, ...portState(pod, number, context) }))
    .find(({ outcome }) => outcome === 'listening');
  if (!open || (asked !== undefined && portState(pod, asked, context)?.outcome !== 'refused')) return undefined;
  return {
    state: 'blocked',
    since: latest([startedAt(container), open.openedAt]),
    // A management port may open some time after the main one.
    tolerance: Math.max(SECOND_PORT, startupBudget(container) ?? 0),
    confirmed: true,
    evidence: [`It answers on port ${open.number}`],
  };
}

function whereToLook(pod: Pod, container: Container, context: Context): FixStep[] {
  const text =
    container.role === 'init' ? 'See what it waits for in its log' : "Check the probe's path and port against its log";
  const isLate = context.hasPassed((startedAt(container) ?? 0) + ORDINARY_START);
  const leads = isLate ? leadsInCalls(pod, container, context) : [];
  return [{ text, command: kubectlOn(context, 'logs', pod, '-c', container.name) }, ...leads];
}

/** The deadline comes before the kubelet reports the kill. */
function explainSpentBudget(subject: ProbeSubject, budget: number | undefined): Explanation | undefined {
  const { pod, container, failure, context } = subject;
  if (!failure || budget === undefined || container.status.restartCount) return undefined;
  return context.hasPassed((lastStep(pod) ?? Infinity) + budget) ? explainKill(subject) : undefined;
}

/** Reads a container that runs but is not ready. */
export function readUnreadyContainer(pod: Pod, container: Container, context: Context): Finding {
  const { name, role, status } = container;
  const budget = startupBudget(container);
  const kind = budget === undefined ? 'readiness' : 'startup';
  const failure = warningsSince(
    probeFailures(container, kind, context),
    status.restartCount ? undefined : startedAt(container),
  ).at(-1);
  const isDue = context.hasPassed((startedAt(container) ?? 0) + QUICK_START);
  const log = readContainerLog(pod, container, undefined, isDue ? context : context.atHand());
  const subject = { pod, container, kind, failure, log, context } as const;
  const wrongProbe = failure && explainWrongProbe(subject);
  const {
    why,
    fixedAt,
    evidence = [],
    ...explained
  } = wrongProbe ??
  explainLog(pod, container, log, context) ??
  (isDue ? explainWait(pod, container, context) : undefined) ??
  explainSpentBudget(subject, budget) ??
  {};
  const isInit = role === 'init';
  const unready = wrongProbe ? 'is not ready' : `has not passed its ${kind} probe`;
  const symptom = `${titleOf(container)} ${isInit ? 'has not finished' : unready}`;
  const finding: Finding = {
    state: 'slow',
    reason: isInit ? 'Initializing' : 'NotReady',
    message: why ? `${symptom}: ${why}` : symptom,
    since: lastStep(pod),
    // After a restart the budget is known to have been spent, and the crashes decide.
    budget: status.restartCount ? undefined : budget,
    evidence: [...(failure ? [describeEvent(failure)] : []), ...evidence, ...(wrongProbe ? [] : logEvidence(log))],
    fix: why ? undefined : whereToLook(pod, container, context),
    container: name,
    ...explained,
  };
  const proof = finding.diagnosis === 'ProbePortWrong' ? confirmWrongPort(pod, container, kind, context) : undefined;
  return proof ? { ...finding, ...proof, evidence: [...(finding.evidence ?? []), ...(proof.evidence ?? [])] } : finding;
}

/** Reads a pod whose containers are all ready while it is not. */
export function readUnreadyPod(pod: Pod, context: Context): Finding {
  const since = lastStep(pod);
  const gates = (pod.body.spec?.readinessGates ?? [])
    .map(({ conditionType = '' }) => conditionType)
    .filter((type) => !conditionOf(pod.body, type)?.holds);
  const ended = containersOf(pod).find(({ role, status }) => role === 'main' && status.state?.terminated);
  if (ended) {
    const fix = editFix('Keep that container running, or make it an init container,', pod, context);
    return {
      state: 'slow',
      reason: 'NotReady',
      message: `${titleOf(ended)} has ended, and is not restarted`,
      since,
      fix,
    };
  }
  if (gates.length === 0) {
    // The node controller does this to the pods of a node that has gone silent.
    const node = pod.body.spec?.nodeName ?? '';
    return {
      state: 'slow',
      reason: 'NotReady',
      message: 'Is marked not ready, though its containers were ready when last reported',
      since,
      evidence: withReason(warningsSince(context.events(), since), 'NodeNotReady').slice(-1).map(describeEvent),
      fix: { text: `Check that node ${node} is up`, command: kubectl(context, ['describe', 'node', node]) },
      links: nodeLinks(pod, context),
    };
  }
  return {
    state: 'slow',
    reason: 'ReadinessGatePending',
    message: `Its containers are ready, but readiness gate ${listing(gates)} is not`,
    since,
    evidence: gates.flatMap((type) => conditionOf(pod.body, type) ?? []).map(describeCondition),
    fix: `Check the controller that sets the condition ${gates[0]}`,
  };
}

/** How long after its grace period a killed container may still be reported as Ready. */
const KILL_LAG = 15 * SECOND;

/** Ready comes before the first kill. A wait has seen the events of the pod's start, so this costs no request. */
export function readDoomed(pod: Pod, container: Container, asking: Context): Finding | undefined {
  const probe = container.setup.probes?.find(({ kind }) => kind === 'liveness');
  const since = startedAt(container);
  if (!asking.settings.settlesFirstStart || !probe || since === undefined) return undefined;
  const context = asking.atHand();
  const failure = eventsSince(probeFailures(container, 'liveness', context), since).at(-1);
  // The kill of the run before may share a second with this start.
  const kill = eventsSince(eventsOf(container, context.events()), since + 2 * SECOND).findLast(({ message }) =>
    message.includes('failed liveness probe'),
  );
  // A readiness probe that asks the same has passed since.
  const isOver = container.setup.probes?.some(
    ({ kind, path, port }) => kind === 'readiness' && port !== undefined && port === probe.port && path === probe.path,
  );
  const event = kill ?? (isOver ? undefined : failure);
  if (!event) return undefined;
  const log = readContainerLog(pod, container, undefined, context);
  const wrong = failure && explainWrongProbe({ pod, container, kind: 'liveness', failure, log, context });
  const lasts = kill
    ? (pod.body.spec?.terminationGracePeriodSeconds ?? 30) * SECOND + KILL_LAG
    : (probe.period ?? 10) * SECOND + 2 * USUAL_LAG;
  if (!(kill ?? wrong) || context.hasPassed((event.last ?? 0) + lasts)) return undefined;
  return {
    state: 'slow',
    reason: 'Settling',
    diagnosis: wrong?.diagnosis,
    message: `${titleOf(container)} is ready, but ${kill ? 'is being' : 'may soon be'} restarted: ${wrong?.why ?? 'it fails its liveness probe'}`,
    since: event.last,
    evidence: [describeEvent(failure ?? event)],
    fix: wrong?.fix,
    container: container.name,
  };
}

/** How late an idle kubelet reports a start, given times that are cut to the second. */
const USUAL_LAG = 2 * SECOND;

/**
 * When to count the settle time from. A node's clock may be off, so the last write of the status stands in for the
 * start, unless that was long before. And a kubelet that reported the start late may be later still with an exit.
 */
function settlingSince(pod: Pod, containers: readonly Container[], started: number | undefined): number | undefined {
  const writes = (pod.metadata.managedFields ?? []).filter(({ subresource }) => subresource === 'status');
  const reported = latest(writes.map(({ time }) => timeOf(time)));
  if (started === undefined || reported === undefined) return started;
  if (started > reported || started < (createdAt(pod) ?? 0)) return reported;
  // Where another container has a probe, a later write is no sign of lag.
  const hasProbe = containers.some(({ spec }) => spec.readinessProbe ?? spec.startupProbe);
  const lag = reported - started;
  return hasProbe || lag > MINUTE ? started : reported + Math.max(0, lag - USUAL_LAG);
}

/** With no probe, Ready only means that the process was started. */
export function readSettling(pod: Pod, containers: readonly Container[], context: Context): Finding | undefined {
  const { settle, settlesFirstStart } = context.settings;
  if (!settlesFirstStart) return undefined;
  const unprobed = containers.filter(({ role, spec }) => role !== 'init' && !spec.readinessProbe && !spec.startupProbe);
  const started = settlingSince(pod, containers, latest(unprobed.map(startedAt)));
  // Times are cut to the second, so the start may have been up to a second later.
  if (started === undefined || settle === 0 || context.hasPassed(started + SECOND + settle)) return undefined;
  const message = `Has no readiness probe, so it must stay up for ${formatDuration(settle)}`;
  return { state: 'running', reason: 'Settling', message, since: started, budget: settle + 2 * SECOND };
}

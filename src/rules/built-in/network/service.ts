import { SERVICE } from '../../../graph/kinds/network.ts';
import { POD, type Pod } from '../../../graph/kinds/pods.ts';
import { formatLabels, type Labels } from '../../../model/selector.ts';
import { latest } from '../../../model/time.ts';
import { at } from '../../../model/untrusted.ts';
import { count, didYouMean } from '../../../model/wording.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { editFix } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';
import { editedAt } from '../../timestamps.ts';
import { withProbe } from '../cluster/serving.ts';
import { containersOf, isLive, isReady, pendingResizeOf } from '../pod/containers.ts';
import { REPEATED_RESTARTS } from '../pod/crashes.ts';
import { isTask, TASK_LABELS } from '../pod/lifecycle.ts';
import { AMBIENT_MESH } from '../pod/ports.ts';
import { lastPodChange } from '../workloads/owned-pods.ts';
import { type Backends, backendsOf, readyCount, type Service, workloadsBehind } from './backends.ts';
import { whyPodsAreExpected } from './headless.ts';
import { withListenerCheck } from './listeners.ts';
import { readAddressRefusal, readFailureBehindAddress } from './load-balancer.ts';
import { namesakeHint, typoHint } from './selector-slip.ts';
import { withIdleCheck } from './service-wiring.ts';

/** An indexed Job's pods, or a Spark driver, have a Service of their own. A hook's pod may only share the labels. */
function hasOutlivedTask({ metadata }: Service, matchLabels: Labels, context: Context): boolean {
  const isForTask =
    TASK_LABELS.some((label) => label in matchLabels) ||
    (metadata.ownerReferences ?? []).some(({ kind = '' }) => /^Pod$|Job(Set)?$/.test(kind));
  return isForTask && context.select(POD, { matchLabels }).some(({ body }) => body.status?.phase === 'Succeeded');
}

function readWithoutPods(service: Service, selector: Labels, changedAt: number | undefined, context: Context): Finding {
  const since = latest([changedAt, editedAt(service)]);
  const behind = workloadsBehind(selector, context);
  const workloads = behind.map(({ workload }) => workload);
  if (behind.length > 0 && behind.every(({ isIdle }) => isIdle)) {
    const message = 'Its workload is meant to run no pods now';
    const links = linksTo(workloads, 'shows');
    return withIdleCheck({ state: 'working', reason: 'Idle', message, links }, service, context);
  }
  if (behind.length > 0) {
    return {
      state: 'waiting',
      reason: 'NoEndpoints',
      message: 'Has no pods yet',
      since,
      links: linksTo(workloads, 'explains'),
    };
  }
  if (hasOutlivedTask(service, selector, context))
    return { state: 'working', reason: 'Idle', message: 'Its pods have finished their work' };
  const typo = typoHint(selector, context);
  const isOwned = Boolean(service.metadata.ownerReferences?.length);
  const mayBeUnused = service.body.spec?.clusterIP === 'None' && !isOwned && !typo;
  const expectation = mayBeUnused ? whyPodsAreExpected(service, selector, context) : undefined;
  if (mayBeUnused && !expectation) {
    const notes = [`No pod matches its selector ${formatLabels(selector)}`];
    return { state: 'working', reason: 'Idle', message: 'Is headless, and nothing needs it to have pods', notes };
  }
  const namesake = typo ? '' : namesakeHint(service.name, selector, context);
  const instruction = namesake
    ? 'Correct the selector'
    : 'Deploy the pods that it should reach, or correct the selector';
  return {
    // An operator adds and relabels the pods of its own Services in its own time.
    state: isOwned ? 'slow' : 'blocked',
    reason: 'SelectorMatchesNothing',
    message: `No pod matches its selector ${formatLabels(selector)}${typo}${namesake}`,
    evidence: expectation ? [expectation] : undefined,
    since,
    fix: editFix(instruction, service, context),
  };
}

/** Neither its endpoints nor its pods can be seen, so only what stands near it can speak. */
function readUnseen(selector: Labels | undefined, context: Context): Finding {
  const behind = selector ? workloadsBehind(selector, context) : [];
  const workloads = behind.flatMap(({ workload, isIdle }) => (isIdle ? [] : workload));
  const hint = selector && behind.length === 0 && typoHint(selector, context);
  if (hint) {
    const message = `Its endpoints could not be seen, and no pod in sight matches ${formatLabels(selector)}${hint}`;
    return { state: 'unknown', reason: 'NotSeen', message };
  }
  // A workload that is short of some pods may still serve.
  const isDown = workloads.every(
    ({ body }) => !at(body, 'status', 'readyReplicas') && !at(body, 'status', 'numberAvailable'),
  );
  const links = linksTo(isDown ? workloads : [], 'one-of');
  return { state: 'working', reason: 'Exists', message: 'Exists; its endpoints could not be seen', links };
}

function readUnknownPort(service: Service, { pods }: Backends, context: Context): Finding | undefined {
  const targets = (service.body.spec?.ports ?? []).map(({ targetPort = '0' }) => targetPort);
  const [unknown] = targets;
  if (unknown === undefined || targets.some((target) => /^\d+$/.test(target))) return undefined;
  const offered = pods
    .flatMap(({ body: { spec } }) => [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])])
    .flatMap(({ ports = [] }) => ports.flatMap(({ name }) => name ?? []));
  if (targets.some((target) => offered.includes(target))) return undefined;
  return {
    state: 'blocked',
    reason: 'PortMissing',
    message: `None of its pods has a port named ${unknown}${didYouMean(unknown, offered)}`,
    since: latest([editedAt(service), lastPodChange(pods)]),
    fix: editFix('Correct targetPort', service, context),
  };
}

/** Such a pod fails, as its change is refused, but its callers notice nothing. */
function servesUnresized(pod: Pod): boolean {
  if (pendingResizeOf(pod)?.reason !== 'Infeasible') return false;
  return isReady(pod) && containersOf(pod).every(({ status }) => (status.restartCount ?? 0) < REPEATED_RESTARTS);
}

function readBackends(service: Service, context: Context): Finding {
  const backends = backendsOf(service, context);
  const { selector, pods, endpoints, changedAt } = backends;
  const ready = readyCount(backends);
  if (ready === undefined && !(selector && context.isListed(POD))) return readUnseen(selector, context);
  const live = pods.filter(isLive);
  const since = latest([changedAt, lastPodChange(pods), editedAt(service)]);
  const unknownPort = live.some(isReady) ? readUnknownPort(service, backends, context) : undefined;
  if (unknownPort) return unknownPort;
  if (ready) {
    // A ready endpoint can be a crash loop between crashes, so the pods have the last word, if all can be seen.
    const names = new Set(live.map(({ name }) => name));
    const seesAll = endpoints?.every(({ isReady: takesTraffic, pod = '' }) => !takesTraffic || names.has(pod)) ?? true;
    const role = seesAll && !live.some((pod) => isTask(pod, context) || servesUnresized(pod)) ? 'one-of' : 'shows';
    const serving: Finding = {
      state: 'working',
      reason: 'Ready',
      message: `Has ${count(ready, 'ready endpoint')}`,
      since,
      links: linksTo(live, role),
    };
    return withListenerCheck(serving, service, live, context);
  }
  if (selector && live.length === 0 && !endpoints?.length)
    return readWithoutPods(service, selector, changedAt, context);
  return {
    state: 'waiting',
    reason: 'NoEndpoints',
    message: selector ? 'None of its pods is ready' : 'Has no selector, and nothing has given it a ready endpoint',
    since,
    fix: selector ? undefined : editFix('Create an EndpointSlice for it, or add a selector', service, context),
    links: linksTo(live, 'one-of'),
  };
}

function readLoadBalancer(service: Service, context: Context): Finding | undefined {
  const { spec, status } = service.body;
  if (status?.loadBalancer?.ingress?.length) return readFailureBehindAddress(service, context);
  if (spec?.externalIPs?.length) return undefined;
  const instruction = 'Install a load balancer controller (a cloud provider, MetalLB), or use another type of Service';
  return (
    readAddressRefusal(service, context) ?? {
      state: 'slow',
      reason: 'NoAddress',
      message: 'Its load balancer has no address',
      since: editedAt(service),
      fix: editFix(instruction, service, context),
    }
  );
}

function read(service: Service, context: Context): Finding {
  const { spec } = service.body;
  if (spec?.type === 'ExternalName')
    return { state: 'working', reason: 'Exists', message: `Is an alias for ${spec.externalName}` };
  const found = readBackends(service, context);
  // It is probed in place of its webhook's configuration, where that cannot be read.
  const backends = found.state === 'working' && context.probe() ? withProbe(found, context) : found;
  const balancer =
    spec?.type === 'LoadBalancer' &&
    backends.state !== 'blocked' &&
    backends.reason !== 'NotServing' &&
    !backends.confirmed &&
    readLoadBalancer(service, context);
  return balancer ? { ...balancer, links: backends.links, advisories: backends.advisories } : backends;
}

export const serviceRule: Rule<Service['body']> = {
  name: 'service',
  kinds: [SERVICE],
  read,
  keeps: { annotations: [AMBIENT_MESH] },
};

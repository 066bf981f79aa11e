import type { KubeEvent } from '../../../graph/event.ts';
import type { ContainerSetup } from '../../../graph/kinds/container-setup.ts';
import type { ContainerSpec, ContainerStatus, Pod, Termination } from '../../../graph/kinds/pods.ts';
import { latest, timeOf } from '../../../model/time.ts';
import { type Condition, conditionOf } from '../../conditions.ts';
import { createdAt } from '../../timestamps.ts';

export interface Container {
  name: string;
  /** A sidecar is an init container that keeps running. */
  role: 'init' | 'sidecar' | 'main';
  spec: ContainerSpec;
  status: ContainerStatus;
  setup: ContainerSetup;
}

/** In the order in which they start. */
export function containersOf({ body: { spec, status, derived } }: Pod): Container[] {
  const join = (statuses: ContainerStatus[] = [], specs: ContainerSpec[] = [], isInit = false): Container[] =>
    statuses.map((own) => {
      const ownSpec = specs.find(({ name }) => name === own.name) ?? {};
      const initRole = ownSpec.restartPolicy === 'Always' ? 'sidecar' : 'init';
      const setup = derived?.setup?.find(({ name }) => name === own.name) ?? {};
      return { setup, name: own.name ?? '', role: isInit ? initRole : 'main', spec: ownSpec, status: own };
    });
  return [
    ...join(status?.initContainerStatuses, spec?.initContainers, true),
    ...join(status?.containerStatuses, spec?.containers),
  ];
}

/** `Container app`, `Init container migrate`. */
export function titleOf({ role, name }: Container): string {
  return `${{ init: 'Init container', sidecar: 'Sidecar', main: 'Container' }[role]} ${name}`;
}

export function startedAt({ status }: Container): number | undefined {
  return timeOf(status.state?.running?.startedAt);
}

/** Undefined unless it is ready. */
export function readySince(pod: Pod): number | undefined {
  return timeOf(readiness(pod)?.lastTransitionTime);
}

/** The pod's last step forward, or the moment at which it stopped being ready. A restart is not a step. */
export function lastStep(pod: Pod): number | undefined {
  const ready = readySince(pod);
  if (ready !== undefined) return ready;
  const steps = containersOf(pod).map((container) => {
    const ended = container.status.state?.terminated;
    if (container.role === 'init' && ended?.exitCode === 0) return timeOf(ended.finishedAt);
    return container.status.restartCount ? undefined : startedAt(container);
  });
  const changes = ['PodScheduled', 'Initialized', 'Ready'].map((type) => conditionOf(pod.body, type)?.since);
  return latest([createdAt(pod), timeOf(pod.body.status?.startTime), ...steps, ...changes]);
}

/** Whether the kubelet starts the container again after this exit. Its own rules and policy go ahead of the pod's. */
function isRestarted(pod: Pod, { role, spec }: Container, { exitCode = 0 }: Termination): boolean {
  const isRuled = spec.restartPolicyRules?.some(
    ({ exitCodes }) => exitCodes?.values?.includes(exitCode) === (exitCodes?.operator === 'In'),
  );
  const policy = spec.restartPolicy ?? pod.body.spec?.restartPolicy ?? 'Always';
  return isRuled || (exitCode === 0 ? policy === 'Always' && role !== 'init' : policy !== 'Never');
}

/** How the container ended, if it will not be restarted. */
export function finalExitOf(pod: Pod, container: Container): Termination | undefined {
  const ending = container.status.state?.terminated;
  return ending && !isRestarted(pod, container, ending) ? ending : undefined;
}

/** Argo Workflows' own container, which saves a step's logs and outputs and then ends. */
function isArgoExecutor({ metadata }: Pod, { name }: Container): boolean {
  return name === 'wait' && metadata.labels?.['workflows.argoproj.io/workflow'] !== undefined;
}

/** The kubelet sets the phase only some seconds after the last container has ended. */
export function hasFailed(pod: Pod): boolean {
  const { spec, status } = pod.body;
  if (status?.phase === 'Failed') return true;
  if (spec?.restartPolicy !== 'Never' || status?.phase === 'Succeeded') return false;
  const workers = containersOf(pod).filter((one) => one.role !== 'sidecar' && !isArgoExecutor(pod, one));
  return workers.some((one) => finalExitOf(pod, one)?.exitCode) && !workers.some((one) => one.status.state?.running);
}

export function hasEnded(pod: Pod): boolean {
  return pod.body.status?.phase === 'Succeeded' || hasFailed(pod);
}

/** Says why the cluster stopped the pod: preemption, a drain, a node that went away. */
export function disruptionOf({ body }: Pod): Condition | undefined {
  const condition = conditionOf(body, 'DisruptionTarget');
  return condition?.holds ? condition : undefined;
}

/**
 * Since 1.27, a pod that its node stops is Succeeded if its containers exit with 0. One that always restarts ends in no other way:
 * https://github.com/kubernetes/kubernetes/issues/118310
 */
export function wasStopped(pod: Pod): boolean {
  const { spec, status } = pod.body;
  // One that is being deleted ends so too, and that was asked for.
  if (status?.phase !== 'Succeeded' || pod.metadata.deletionTimestamp) return false;
  const isMarked = disruptionOf(pod) !== undefined || status.reason === 'Evicted' || status.reason === 'Terminated';
  return isMarked || spec?.restartPolicy === 'Always';
}

/** A resize that its node has not granted. Only a pod whose spec was changed can have one. */
export function pendingResizeOf({ metadata, body }: Pod): Condition | undefined {
  const condition = (metadata.generation ?? 1) > 1 ? conditionOf(body, 'PodResizePending') : undefined;
  return condition?.holds ? condition : undefined;
}

/** Neither ended nor terminating. */
export function isLive(pod: Pod): boolean {
  return !hasEnded(pod) && pod.metadata.deletionTimestamp === undefined;
}

function readiness({ body }: Pod): { lastTransitionTime?: string } | undefined {
  return body.status?.conditions?.find(({ type, status }) => type === 'Ready' && status === 'True');
}

export function isReady(pod: Pod): boolean {
  return readiness(pod) !== undefined;
}

export function lengthOf({ startedAt: start, finishedAt }: Termination): number {
  return Math.max(0, (timeOf(finishedAt) ?? 0) - (timeOf(start) ?? Infinity));
}

/** The events that are about this container, or about its whole pod. */
export function eventsOf({ name }: Container, events: readonly KubeEvent[]): KubeEvent[] {
  return events.filter(({ about }) => about.fieldPath?.includes(`{${name}}`) ?? true);
}

export interface DeclaredPort {
  container: string;
  name?: string;
  number: number;
  protocol: string;
}

/** The containers of a pod share one network, so a port of any of them is the pod's. */
export function declaredPorts({ body: { spec } }: Pod): DeclaredPort[] {
  return [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])].flatMap(
    ({ name: container = '', ports = [] }) =>
      ports.flatMap(({ name, containerPort: number, protocol = 'TCP' }) =>
        number ? { container, name, number, protocol } : [],
      ),
  );
}

import { kindOf } from '../graph/kind.ts';
import type { Resource } from '../model/resource.ts';
import { at, flagAt, listAt, textAt } from '../model/untrusted.ts';
import { type Condition, conditionOf, describeCondition } from './conditions.ts';
import type { Finding } from './finding.ts';
import { editFix, kubectl, kubectlOn } from './fixes.ts';
import type { Context } from './rule.ts';
import { createdAt } from './timestamps.ts';

// Kueue suspends any kind of job, or gates a pod, until there is quota for it. Only the job's Workload says why.
// https://github.com/kubernetes-sigs/kueue/blob/ff69552e79/apis/kueue/v1beta2/workload_types.go

export const WORKLOAD = kindOf('kueue.x-k8s.io/v1beta2', 'Workload');

/** From pkg/scheduler/flavorassigner/flavorassigner.go. There is one clause for each flavor, and one that may fit is enough. */
const MAY_FIT_LATER = /insufficient unused quota|borrowing limit|Pending the preemption/;

/** The same file, and pkg/controller/core/workload_controller.go. */
const NEVER_FITS: readonly (readonly [RegExp, string])[] = [
  [/untolerated taint/, "Add a toleration for the flavor's taint, or choose another queue,"],
  [/doesn't match node affinity/, 'Make the node selector fit a flavor of the queue'],
  [/insufficient quota for|unavailable in ClusterQueue/, "Raise the ClusterQueue's quota, or ask for less"],
  [
    /Queue \S+ (doesn't exist|not found|is terminating or missing)/,
    'Create the queue, or correct the label kueue.x-k8s.io/queue-name',
  ],
  [
    /doesn't match ClusterQueue selector/,
    "Add the namespace to the ClusterQueue's namespaceSelector, or choose another queue",
  ],
  [/resources validation failed|didn't satisfy LimitRange/, 'Correct the requests and limits'],
];

function readPending(reserved: Condition, subject: Resource<unknown>, context: Context): Partial<Finding> {
  const why = reserved.message ?? reserved.reason ?? '';
  // Like a running job, a queue takes as long as the jobs in front of it do.
  if (MAY_FIT_LATER.test(why) || reserved.reason?.startsWith('WaitingFor'))
    return { state: 'running', message: `Waits in Kueue for quota: ${why}` };
  const instruction = NEVER_FITS.find(([pattern]) => pattern.test(why))?.[1];
  if (instruction === undefined) return { message: `Kueue has not admitted it: ${why}` };
  return {
    state: 'blocked',
    diagnosis: 'QueueCannotAdmit',
    message: `Kueue can never admit it: ${why}`,
    fix: editFix(instruction, subject, context),
  };
}

function readDeactivated(workload: Resource, context: Context): Partial<Finding> {
  const rejected = listAt(workload.body, 'status', 'admissionChecks').find(
    (check) => at(check, 'state') === 'Rejected',
  );
  const evicted = conditionOf(workload.body, 'Evicted');
  const isKueuesDoing = rejected !== undefined || /DueTo|Exceeded/.test(evicted?.reason ?? '');
  if (!isKueuesDoing)
    return { state: 'suspended', reason: 'Paused', message: `Its Workload ${workload.name} is deactivated` };
  return {
    state: 'failed',
    diagnosis: 'QueueCannotAdmit',
    message: `Kueue has given up on it: ${textAt(rejected, 'message') ?? evicted?.message ?? evicted?.reason}`,
    fix: {
      text: 'Fix what Kueue reports, then activate the Workload again',
      command: kubectlOn(context, 'patch', workload, '--type=merge', '-p', '{"spec":{"active":true}}'),
    },
  };
}

/** A finding for `subject`, unless its Workload was admitted or has finished. */
export function readWorkload(workload: Resource, subject: Resource<unknown>, context: Context): Finding | undefined {
  const holds = (type: string): boolean => conditionOf(workload.body, type)?.holds === true;
  const isActive = flagAt(workload.body, 'spec', 'active') !== false;
  if (holds('Finished') || (holds('Admitted') && isActive)) return undefined;
  const reserved = conditionOf(workload.body, 'QuotaReserved');
  const evicted = conditionOf(workload.body, 'Evicted');
  const shown = [reserved, evicted?.holds ? evicted : undefined].filter((condition) => condition !== undefined);
  const queued: Finding = {
    state: 'slow',
    reason: 'SchedulingGated',
    message: 'Waits for Kueue to consider it',
    since: reserved?.since ?? createdAt(workload),
    evidence: shown.map((condition) => `Workload ${workload.name}: ${describeCondition(condition)}`),
    fix: { text: 'See why its Workload is not admitted', command: kubectlOn(context, 'describe', workload) },
  };
  if (!isActive) return { ...queued, ...readDeactivated(workload, context) };
  if (!reserved) return queued;
  if (!reserved.holds) return { ...queued, ...readPending(reserved, subject, context) };
  const check = listAt(workload.body, 'status', 'admissionChecks').find((entry) => at(entry, 'state') !== 'Ready');
  const awaited = [textAt(check, 'name'), textAt(check, 'message')].filter(Boolean).join(': ');
  return {
    ...queued,
    state: 'running',
    message: `Has its quota in Kueue, and waits for admission check ${awaited}`.trim(),
  };
}

/** A finding, if Kueue holds the object. `isHeld`: it is suspended or gated, which is all that shows without a Workload. */
export function readQueued(resource: Resource<unknown>, isHeld: boolean, context: Context): Finding | undefined {
  const labels = resource.metadata.labels ?? {};
  const queue = labels['kueue.x-k8s.io/queue-name'];
  // Kueue can be set to manage jobs that name no queue, but a plain pause should not cost a request.
  const view = queue !== undefined && isHeld ? context : context.atHand();
  const named = labels['kueue.x-k8s.io/prebuilt-workload-name'] ?? labels['kueue.x-k8s.io/pod-group-name'];
  const workloads = [...view.owned(WORKLOAD), ...(named ? [view.get(WORKLOAD, named) ?? []].flat() : [])];
  const finding = workloads.map((workload) => readWorkload(workload, resource, context)).find(Boolean);
  if (finding || queue === undefined || !isHeld) return finding;
  if (workloads.length > 0 && workloads.every(({ body }) => conditionOf(body, 'Finished')?.holds)) return undefined;
  return {
    state: 'slow',
    reason: 'SchedulingGated',
    message: `Waits for Kueue to admit it from queue ${queue}`,
    fix: {
      text: 'See why its Workload is not admitted',
      command: kubectl(context, ['describe', 'workloads.kueue.x-k8s.io'], resource.namespace),
    },
  };
}

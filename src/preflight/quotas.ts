/** Whether a namespace's ResourceQuotas have room for all that the source adds to it. */

import { podUsage, pvcUsage, quotaUses } from '../fit/quota.ts';
import { type Amounts, sum } from '../fit/requests.ts';
import { RESOURCE_QUOTA } from '../graph/kinds/configuration.ts';
import type { PodSpec } from '../graph/kinds/pods.ts';
import { formatQuantity } from '../model/quantity.ts';
import { groupOf } from '../model/ref.ts';
import { at, fieldsAt, listAt, numberAt, textAt, textsAt } from '../model/untrusted.ts';
import { listing } from '../model/wording.ts';
import { isKind } from '../objects/core-types.ts';
import { podTemplateOf } from '../objects/pod-template.ts';
import type { Manifest } from '../plan/plan.ts';
import { labelOfManifest, refOfManifest } from '../plan/plan-contents.ts';
import { admittedSpec, pvcSpecOf } from './admission.ts';
import type { Overlay } from './overlay.ts';
import type { Problem } from './problem.ts';
import { pvcsOf, whyIdle } from './templates.ts';

const QUOTA = { apiVersion: 'v1', kind: 'ResourceQuota' };
const MUST_BE_SET = /^(?:(requests|limits)\.)?(cpu|memory)$/;

/** What one manifest means for one quota. */
interface Demand {
  manifest: Manifest;
  /** Absent where it has no pods, or the quota does not count them. */
  pod?: PodSpec;
  /** What it will use for good, less what the live object uses now. */
  added: Amounts;
  /** What it needs for a while on top of that: a Job's pod, or the first new pod of a rollout. */
  passing: Amounts;
  isUnseen: boolean;
}

function addTo(total: Amounts, amounts: Amounts, times = 1): Amounts {
  for (const [resource, amount] of amounts) total.set(resource, sum(total.get(resource) ?? 0, amount * times));
  return total;
}

/** https://kubernetes.io/docs/concepts/policy/resource-quotas/#quota-scopes A scope that is not known matches nothing. */
function isInScope(quota: Manifest, manifest: Manifest, pod: PodSpec): boolean {
  const priority = textAt(podTemplateOf(manifest), 'spec', 'priorityClassName');
  const isBestEffort = ![...podUsage(pod).keys()].some((resource) => MUST_BE_SET.test(resource));
  const isTerminating = pod.activeDeadlineSeconds !== undefined;
  const matched = [isBestEffort ? 'BestEffort' : 'NotBestEffort', isTerminating ? 'Terminating' : 'NotTerminating'];
  const scopes = textsAt(quota, 'spec', 'scopes').map((scopeName) => ({ scopeName, operator: 'Exists' }));
  return [...scopes, ...listAt(quota, 'spec', 'scopeSelector', 'matchExpressions')].every((scope) => {
    const [name = '', operator] = [textAt(scope, 'scopeName'), textAt(scope, 'operator')];
    if (name !== 'PriorityClass') return matched.includes(name);
    const holds = operator?.endsWith('In') ? textsAt(scope, 'values').includes(priority ?? '') : priority !== undefined;
    return holds === (operator === 'In' || operator === 'Exists');
  });
}

const hasScopes = (quota: Manifest): boolean =>
  listAt(quota, 'spec', 'scopes').length + listAt(quota, 'spec', 'scopeSelector', 'matchExpressions').length > 0;

function objectUsage(manifest: Manifest, overlay: Overlay): Amounts {
  const group = groupOf(manifest.apiVersion);
  const plural = overlay.served.byKind({ group, kind: manifest.kind })?.plural;
  // Pods and PVCs are counted with their resources.
  if (!plural || isKind(manifest, 'Pod', 'PersistentVolumeClaim')) return new Map();
  const names = group ? [`count/${plural}.${group}`] : [plural, `count/${plural}`];
  const usage: Amounts = new Map(names.map((name) => [name, 1]));
  const type = isKind(manifest, 'Service') ? textAt(manifest, 'spec', 'type') : undefined;
  const hasNodePorts =
    type === 'NodePort' || (type === 'LoadBalancer' && at(manifest, 'spec', 'allocateLoadBalancerNodePorts') !== false);
  if (type === 'LoadBalancer') usage.set('services.loadbalancers', 1);
  return hasNodePorts ? usage.set('services.nodeports', listAt(manifest, 'spec', 'ports').length) : usage;
}

const isTask = (manifest: Manifest): boolean => isKind(manifest, 'Job.batch', 'CronJob.batch');

/** Without `replicas` in the source, the live number stays. A new DaemonSet has at least one pod. */
function replicasOf(manifest: Manifest, live: Manifest | undefined): number {
  const scheduled = numberAt(live, 'status', 'desiredNumberScheduled');
  return numberAt(manifest, 'spec', 'replicas') ?? numberAt(live, 'spec', 'replicas') ?? scheduled ?? 1;
}

/** A Deployment that may have no pod unavailable must start a new one before an old one goes. */
function needsSpareRoom(manifest: Manifest, live: Manifest | undefined): boolean {
  if (!live || !isKind(manifest, 'Deployment.apps') || textAt(manifest, 'spec', 'strategy', 'type') === 'Recreate')
    return false;
  const images = (workload: Manifest): string =>
    listAt(workload, 'spec', 'template', 'spec', 'containers')
      .map((container) => textAt(container, 'image'))
      .join();
  const replicas = replicasOf(manifest, live);
  const { maxUnavailable = '25%', maxSurge } = fieldsAt(manifest, 'spec', 'strategy', 'rollingUpdate');
  const unavailable =
    Number.parseFloat(String(maxUnavailable)) * (String(maxUnavailable).endsWith('%') ? replicas / 100 : 1);
  const isFull = replicas > 0 && numberAt(live, 'status', 'availableReplicas') === replicas;
  return isFull && unavailable < 1 && Number.parseFloat(String(maxSurge)) !== 0 && images(manifest) !== images(live);
}

async function demandOf(manifest: Manifest, quota: Manifest, overlay: Overlay): Promise<Demand> {
  const found = await overlay.live(refOfManifest(manifest));
  const live = typeof found === 'string' ? undefined : found;
  const counted = async (workload: Manifest | undefined): Promise<PodSpec | undefined> => {
    const spec = workload && (await admittedSpec(workload, overlay));
    return workload && spec && isInScope(quota, workload, spec) ? spec : undefined;
  };
  const [pod, livePod] = [await counted(manifest), await counted(live)];
  const replicas = replicasOf(manifest, live);
  const added: Amounts = new Map();
  const passing: Amounts = new Map();
  if (pod && !isTask(manifest)) addTo(added, podUsage(pod), replicas);
  // Pods that the quota refused use none of it.
  const running = live && (numberAt(live, 'status', 'replicas') ?? numberAt(live, 'status', 'currentNumberScheduled'));
  if (livePod && !isTask(manifest)) addTo(added, podUsage(livePod), -(running ?? Number(manifest.kind === 'Pod')));
  if (pod && ((isTask(manifest) && !whyIdle(manifest)) || needsSpareRoom(manifest, live)))
    addTo(passing, podUsage(pod));
  if (!hasScopes(quota)) {
    addTo(added, objectUsage(manifest, overlay));
    if (live) addTo(added, objectUsage(live, overlay), -1);
    addTo(added, await storageAdded(manifest, replicas, overlay));
  }
  return { manifest, pod, added, passing, isUnseen: found === 'unseen' };
}

/** A StatefulSet keeps its PVCs when it is scaled down or deleted, so only those that do not exist are new. */
async function storageAdded(manifest: Manifest, replicas: number, overlay: Overlay): Promise<Amounts> {
  const added: Amounts = new Map();
  const { namespace, name } = manifest.metadata;
  for (const pvc of pvcsOf(manifest)) {
    const existing = (await overlay.allLive({ apiVersion: 'v1', kind: 'PersistentVolumeClaim' }, { namespace })) ?? [];
    const stem = pvc === manifest ? undefined : `${textAt(pvc, 'metadata', 'name')}-${name}`;
    const own = existing.filter(({ metadata }) =>
      stem ? metadata.name?.replace(/-\d+$/, '') === stem : metadata.name === name,
    );
    addTo(added, pvcUsage(pvcSpecOf(pvc)), stem ? Math.max(0, replicas - own.length) : 1);
    if (!stem && own[0]) addTo(added, pvcUsage(pvcSpecOf(own[0])), -1);
  }
  return added;
}

function checkResourcesSet({ manifest, pod }: Demand, name: string, limited: readonly string[]): Problem[] {
  // With pod-level resources, the containers need none.
  if (!pod || pod.resources) return [];
  const containers = [...(pod.initContainers ?? []), ...(pod.containers ?? [])];
  const unset = limited.filter((quotaName) => {
    const [, field, resource] = MUST_BE_SET.exec(quotaName) ?? [];
    if (!resource) return false;
    return containers.some(
      ({ resources }) => !(resources?.limits?.[resource] ?? (field !== 'limits' && resources?.requests?.[resource])),
    );
  });
  if (unset.length === 0) return [];
  return [
    {
      manifest,
      reason: 'QuotaExceeded',
      diagnosis: 'QuotaNeedsResources',
      message: `ResourceQuota ${name} will refuse its pods, as they do not set ${listing(unset, 4)}`,
      fix: `Set ${listing(unset, 4)} for every container in the source`,
      doubt: whyIdle(manifest),
    },
  ];
}

function checkRoom(demands: readonly Demand[], name: string, resource: string, used: number, hard: number): Problem[] {
  const amount = (value: number): string => formatQuantity(resource, value, Math.ceil);
  const of = (amounts: Amounts): number => amounts.get(resource) ?? 0;
  const total = demands.reduce((all, { added }) => sum(all, of(added)), 0);
  const needed = sum(used, total);
  const problem = (manifest: Manifest, need: string, enough: number): Problem => ({
    manifest,
    reason: 'QuotaExceeded',
    diagnosis: 'QuotaExhausted',
    message: `ResourceQuota ${name} has no room: ${resource} has ${amount(used)} of ${amount(hard)} in use, and ${need}`,
    fix: `Ask for less, or raise ${resource} to ${amount(enough)} in ResourceQuota ${name}`,
  });
  const growing = demands.filter(({ added }) => of(added) > 0).sort((one, other) => of(other.added) - of(one.added));
  if (needed > hard && total > 0 && growing[0]) {
    const evidence = growing
      .slice(0, 5)
      .map(({ manifest, added }) => `${labelOfManifest(manifest)} adds ${amount(of(added))}`);
    const doubt = growing.some(({ isUnseen }) => isUnseen)
      ? 'Some of that may exist already, and could not be read'
      : undefined;
    return [{ ...problem(growing[0].manifest, `the source adds ${amount(total)}`, needed), evidence, doubt }];
  }
  return demands.flatMap(({ manifest, added, passing }) => {
    // A rollout's first new pod comes while all the old ones run.
    const peak = sum(isTask(manifest) ? needed : needed - of(added), of(passing));
    if (of(passing) === 0 || peak <= hard) return [];
    const what = isTask(manifest) ? 'its pod needs' : 'its rollout must first start one more pod, which needs';
    const doubt = isTask(manifest) && of(passing) <= hard ? 'It can run when other pods have ended' : undefined;
    return { ...problem(manifest, `${what} ${amount(of(passing))}`, peak), doubt };
  });
}

async function checkQuota(quota: Manifest, manifests: readonly Manifest[], overlay: Overlay): Promise<Problem[]> {
  const { name = '' } = quota.metadata;
  const status = quota.status ?? at(await overlay.live(refOfManifest(quota)), 'status');
  const uses = quotaUses(RESOURCE_QUOTA.project({ spec: quota.spec, status }, {}));
  const demands = await Promise.all(manifests.map((manifest) => demandOf(manifest, quota, overlay)));
  const limited = uses.map(({ resource }) => resource);
  return [
    ...demands.flatMap((demand) => checkResourcesSet(demand, name, limited)),
    ...uses.flatMap(({ resource, used, hard }) => checkRoom(demands, name, resource, used, hard)),
  ];
}

export async function checkQuotas(
  namespace: string,
  manifests: readonly Manifest[],
  overlay: Overlay,
): Promise<Problem[]> {
  const quotas = await overlay.all(QUOTA, { namespace });
  return (await Promise.all(quotas.map((quota) => checkQuota(quota, manifests, overlay)))).flat();
}

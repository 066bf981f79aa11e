/** A pod that no node could take, whatever else runs there. */

import { describeLowLimit, isTooLowToStart, lowestMemoryLimit } from '../fit/memory-limit.ts';
import { fitKey, fitOnNodes, type NodeFit } from '../fit/nodes.ts';
import { podResources } from '../fit/requests.ts';
import type { ClusterNode } from '../graph/kinds/cluster.ts';
import type { PodSpec } from '../graph/kinds/pods.ts';
import { resourceOf } from '../graph/resource-of.ts';
import { selects } from '../model/selector.ts';
import { listAt, numberAt, textAt, textMapAt } from '../model/untrusted.ts';
import { count, didYouMean } from '../model/wording.ts';
import { podTemplateOf } from '../objects/pod-template.ts';
import type { Manifest } from '../plan/plan.ts';
import type { Explanation } from '../rules/built-in/scheduling/explanation.ts';
import { explainObstacle } from '../rules/built-in/scheduling/node-obstacles.ts';
import type { Settings } from '../rules/settings.ts';
import { admittedSpec } from './admission.ts';
import type { Overlay } from './overlay.ts';
import type { Problem } from './problem.ts';
import { whoMay } from './suppliers.ts';
import { whyIdle } from './templates.ts';

/** Karpenter, EKS Auto Mode, GKE Autopilot and OpenShift. */
const AUTOSCALER_GROUPS = ['karpenter.sh', 'eks.amazonaws.com', 'auto.gke.io', 'autoscaling.openshift.io'];
const AUTOSCALER_STATUS = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  namespace: 'kube-system',
  name: 'cluster-autoscaler-status',
};

function nodesOf(overlay: Overlay): Promise<ClusterNode[] | undefined> {
  return overlay.once('nodes', async () => {
    const nodes = await overlay.allLive({ apiVersion: 'v1', kind: 'Node' });
    return nodes?.flatMap((node) => (resourceOf(node) as ClusterNode | undefined) ?? []);
  });
}

async function whyNodeMayCome(overlay: Overlay): Promise<string | undefined> {
  const hasOwnKinds = overlay.once('autoscaler kinds', () =>
    overlay.served.all.some(({ group }) => AUTOSCALER_GROUPS.includes(group)),
  );
  const status = hasOwnKinds || (await overlay.live(AUTOSCALER_STATUS));
  if (status === 'absent') return undefined;
  return status === 'unseen'
    ? 'If the cluster has an autoscaler, it may add such a node'
    : 'The autoscaler may add such a node';
}

function whyObstacleMayGo({ obstacle, closed }: NodeFit, overlay: Overlay): string | undefined {
  if (obstacle?.kind === 'no-nodes') return 'A cluster may start with no nodes';
  if ([obstacle, ...closed].some((nodes) => nodes?.kind === 'down' || nodes?.kind === 'cordoned'))
    return 'A node that would take it may come back';
  if (obstacle?.kind !== 'too-large') return whoMay(['patch', 'update'], 'nodes', undefined, overlay);
  const mayHavePlugin =
    obstacle.resource.includes('/') &&
    overlay.once('has DaemonSet', () => overlay.manifests.some(({ kind }) => kind === 'DaemonSet'));
  return mayHavePlugin ? `A DaemonSet of the source may announce ${obstacle.resource}` : undefined;
}

/** Most clouds run the admission plugin that lets a pod tolerate the taint of a device that it asks for. */
function withDeviceTolerations(spec: PodSpec): PodSpec {
  const devices = [...podResources(spec, 'requests').keys()].filter((resource) => resource.includes('/'));
  return {
    ...spec,
    tolerations: [...(spec.tolerations ?? []), ...devices.map((key) => ({ key, operator: 'Exists' }))],
  };
}

function checkAntiAffinity(manifest: Manifest, spec: PodSpec, usable: readonly ClusterNode[]): Problem[] {
  const replicas = numberAt(manifest, 'spec', 'replicas') ?? 1;
  const labels = textMapAt(podTemplateOf(manifest), 'metadata', 'labels');
  const terms = spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return terms.flatMap(({ labelSelector, topologyKey = '', namespaces }): Problem[] => {
    if (!labelSelector || namespaces?.length || !selects(labelSelector, labels)) return [];
    const domains = new Set(usable.map(({ metadata }) => metadata.labels?.[topologyKey]));
    if (domains.has(undefined) || domains.size >= replicas) return [];
    const unit = topologyKey === 'kubernetes.io/hostname' ? 'node' : `${topologyKey.split('/').at(-1)}`;
    return [
      {
        manifest,
        reason: 'Unschedulable',
        diagnosis: 'AntiAffinityConflict',
        message: `Its required anti-affinity allows one replica for each ${unit}, so it needs ${count(replicas, unit)} and can use ${domains.size}`,
        fix: `Add ${count(replicas - domains.size, unit)}, or run ${count(domains.size, 'replica')}, or make the anti-affinity preferred`,
        doubt: `${count(domains.size, 'replica')} can run`,
      },
    ];
  });
}

export async function checkMemoryLimit(manifest: Manifest, overlay: Overlay): Promise<Problem[]> {
  const limit = lowestMemoryLimit((await admittedSpec(manifest, overlay)) ?? {});
  if (!isTooLowToStart(limit)) return [];
  return [
    {
      manifest,
      reason: 'ContainerConfigError',
      diagnosis: 'MemoryLimitTooLow',
      message: `No node could run its pods: ${describeLowLimit(limit)}`,
      fix: 'Raise the memory limit in the source',
      doubt: whyIdle(manifest),
    },
  ];
}

function checkNodeName(manifest: Manifest, name: string, nodes: readonly ClusterNode[]): Problem[] {
  const names = nodes.map((node) => node.name);
  if (names.includes(name)) return [];
  return [
    {
      manifest,
      reason: 'Unschedulable',
      diagnosis: 'NodeNameUnknown',
      message: `Its nodeName is ${name}, and there is no such node${didYouMean(name, names)}`,
      fix: 'Correct or remove nodeName in the source',
      doubt: whyIdle(manifest),
    },
  ];
}

/** A label that its pods must be spread by, and that none of these nodes has. */
function findSpreadObstacle(manifest: Manifest, usable: readonly ClusterNode[]): Explanation | undefined {
  const key = listAt(podTemplateOf(manifest), 'spec', 'topologySpreadConstraints')
    .filter((constraint) => textAt(constraint, 'whenUnsatisfiable') === 'DoNotSchedule')
    .flatMap((constraint) => textAt(constraint, 'topologyKey') ?? [])
    .find((label) => usable.every(({ metadata }) => metadata.labels?.[label] === undefined));
  if (key === undefined) return undefined;
  return {
    diagnosis: 'TopologySpreadUnmet',
    why: `its topologySpreadConstraints spread by ${key}, and no node that it could use has that label`,
    fix: 'Label the nodes, or correct topologyKey in the source',
  };
}

export async function checkNodes(manifest: Manifest, overlay: Overlay, settings: Settings): Promise<Problem[]> {
  // A DaemonSet is meant to run only where it fits.
  const admitted = manifest.kind === 'DaemonSet' ? undefined : await admittedSpec(manifest, overlay);
  const nodes = admitted && (await nodesOf(overlay));
  if (!admitted || !nodes) return [];
  if (admitted.nodeName) return checkNodeName(manifest, admitted.nodeName, nodes);
  const spec = withDeviceTolerations(admitted);
  const fit = overlay.once(fitKey(spec), () => fitOnNodes(spec, nodes));
  const edit = (instruction: string): { text: string } => ({ text: `${instruction} in the source` });
  const explanation = fit.obstacle
    ? explainObstacle(fit.obstacle, { edit, settings })
    : findSpreadObstacle(manifest, fit.usable);
  if (!explanation) return checkAntiAffinity(manifest, spec, fit.usable);
  const { why, diagnosis, evidence, fix = '' } = explanation;
  const isPlacedOtherwise =
    (spec.schedulerName ?? 'default-scheduler') !== 'default-scheduler' ||
    (fit.obstacle?.kind === 'tainted' && textMapAt(podTemplateOf(manifest), 'spec').runtimeClassName !== undefined);
  const doubt =
    whyIdle(manifest) ??
    (isPlacedOtherwise ? 'Its scheduler or RuntimeClass may place it by other rules' : undefined) ??
    whyObstacleMayGo(fit, overlay) ??
    (await whyNodeMayCome(overlay));
  return [
    {
      manifest,
      reason: 'Unschedulable',
      diagnosis,
      message: `No node could take its pods: ${why}`,
      evidence,
      fix,
      doubt,
    },
  ];
}

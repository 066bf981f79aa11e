/** A Service's selector that matches no pod, and a named port that no container has. */

import { formatLabels, type Labels, selects } from '../model/selector.ts';
import { at, type Fields, listAt, textAt, textMapAt } from '../model/untrusted.ts';
import { didYouMean, listing, nearMatch } from '../model/wording.ts';
import { isKind } from '../objects/core-types.ts';
import { containersOf, podTemplateOf } from '../objects/pod-template.ts';
import type { Manifest } from '../plan/plan.ts';
import { labelOfManifest } from '../plan/plan-contents.ts';
import { backendsOf, scalarAt } from './backends.ts';
import type { Overlay } from './overlay.ts';
import type { Problem } from './problem.ts';
import { operatedIn, whoMay } from './suppliers.ts';
import { templatesOf, wholeTemplateOf } from './templates.ts';

interface Candidate {
  workload: Manifest;
  pod: Fields;
  labels: Labels;
}

const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => ({ apiVersion: 'apps/v1', kind }));

/** Controllers add these to the pods that they make. */
const ADDED_LABEL =
  /^((rollouts-)?pod-template-hash|controller-revision-hash|job-name|controller-uid|(statefulset|apps|batch)\.kubernetes\.io\/.*)$/;

function candidatesIn(workloads: readonly Manifest[]): Candidate[] {
  return workloads.flatMap((workload) =>
    templatesOf(workload).pods.map((pod) => ({ workload, pod, labels: textMapAt(pod, 'metadata', 'labels') })),
  );
}

/** The source's pod templates by namespace, and by namespace and label. */
function plannedWith(key: string, overlay: Overlay): Candidate[] {
  const index = overlay.once('templates by label', () => {
    const byKey = new Map<string, Candidate[]>();
    for (const candidate of candidatesIn(overlay.manifests)) {
      const { namespace } = candidate.workload.metadata;
      for (const label of ['', ...Object.entries(candidate.labels).map((pair) => pair.join('='))])
        if (!byKey.get(`${namespace}/${label}`)?.push(candidate)) byKey.set(`${namespace}/${label}`, [candidate]);
    }
    return byKey;
  });
  return index.get(key) ?? [];
}

/** The pods of a workload that the source replaces say nothing of those to come. */
export function isReplaced(pod: Manifest, overlay: Overlay): boolean {
  const [owner] = listAt(pod, 'metadata', 'ownerReferences');
  const [kind = 'Pod', name = pod.metadata.name ?? ''] = [textAt(owner, 'kind'), textAt(owner, 'name')];
  const workload = kind === 'ReplicaSet' ? { kind: 'Deployment', name: name.replace(/-\w+$/, '') } : { kind, name };
  const apiVersion = textAt(owner, 'apiVersion') ?? 'v1';
  return overlay.planned({ apiVersion, namespace: pod.metadata.namespace, ...workload }) !== undefined;
}

/** Undefined where the pods cannot be seen. */
async function selected(
  selector: Labels,
  namespace: string | undefined,
  overlay: Overlay,
): Promise<Candidate[] | undefined> {
  const fixed = Object.entries(selector).filter(([key]) => !ADDED_LABEL.test(key));
  const matches = ({ labels }: Candidate): boolean => selects({ matchLabels: Object.fromEntries(fixed) }, labels);
  const shortlists = ['', ...fixed.map((pair) => pair.join('='))].map((label) =>
    plannedWith(`${namespace}/${label}`, overlay),
  );
  const planned = shortlists.reduce((one, other) => (other.length < one.length ? other : one)).filter(matches);
  if (planned.length > 0) return planned;
  const [pods, ...workloads] = await Promise.all([
    overlay.allLive({ apiVersion: 'v1', kind: 'Pod' }, { namespace, labelSelector: formatLabels(selector) }),
    ...WORKLOADS.map((type) => overlay.all(type, { namespace })),
  ]);
  const templates = overlay.once(`templates ${namespace}`, () => candidatesIn(workloads.flatMap((list) => list ?? [])));
  const staying = candidatesIn(pods?.filter((pod) => !isReplaced(pod, overlay)) ?? []);
  return pods && [...templates.filter(matches), ...staying];
}

function whyPodsMayCome({ metadata: { namespace } }: Manifest, overlay: Overlay): string | undefined {
  const custom = operatedIn(overlay).find((one) => (one.metadata.namespace ?? namespace) === namespace);
  if (custom) return `The operator of ${labelOfManifest(custom)} may make such pods`;
  return (
    whoMay(['patch', 'update', 'create'], 'pods', namespace, overlay) ??
    ['deployments', 'statefulsets', 'daemonsets']
      .map((plural) => whoMay(['create'], plural, namespace, overlay))
      .find(Boolean)
  );
}

/** Monitoring charts select the control plane, whose pods few clusters show. An operator labels pods with their owner's name. */
function isMeantForOthers({ metadata: { namespace } }: Manifest, selector: Labels, overlay: Overlay): boolean {
  const owners = overlay.once(
    'operated names',
    () => new Set(operatedIn(overlay).map(({ metadata }) => metadata.name)),
  );
  const isControlPlane = (value: string): boolean =>
    namespace === 'kube-system' && /^(kube-|etcd$|coredns$)/.test(value);
  return Object.values(selector).some((value) => owners.has(value) || isControlPlane(value));
}

/** Only the first templates are compared, as each Service may be compared with each of them. */
const MOST_COMPARED = 500;

function unmatched(service: Manifest, selector: Labels, overlay: Overlay): Problem[] {
  const differing = ({ labels }: Candidate): [string, string][] =>
    Object.entries(selector).filter(([key, value]) => labels[key] !== value);
  const near = plannedWith(`${service.metadata.namespace}/`, overlay)
    .slice(0, MOST_COMPARED)
    .filter((candidate) => differing(candidate).length === 1);
  const meant = near.find((candidate) =>
    differing(candidate).every(([key, value]) => nearMatch(value, [candidate.labels[key] ?? []].flat())),
  );
  if (!meant && isMeantForOthers(service, selector, overlay)) return [];
  const shown = meant ?? near[0];
  return [
    {
      manifest: service,
      reason: 'SelectorMatchesNothing',
      message: `Its selector ${formatLabels(selector)} matches no pod of the source or the cluster`,
      evidence: shown
        ? [`The pods of ${labelOfManifest(shown.workload)} have ${formatLabels(shown.labels) || 'no labels'}`]
        : [],
      fix: "Make the selector and the pods' labels agree in the source",
      doubt: meant ? undefined : whyPodsMayCome(service, overlay),
    },
  ];
}

const declaredPorts = (holders: readonly Fields[], field: string): string[] =>
  holders.flatMap((container) => listAt(container, 'ports').flatMap((port) => scalarAt(port, field) ?? []));

function isRouted({ metadata }: Manifest, port: unknown, overlay: Overlay): boolean {
  const routed = overlay.once(
    'routed ports',
    () => new Set(overlay.manifests.flatMap(backendsOf).map((one) => `${one.namespace}/${one.name}/${one.port}`)),
  );
  return ['name', 'port'].some((field) =>
    routed.has(`${metadata.namespace}/${metadata.name}/${scalarAt(port, field)}`),
  );
}

function checkTargetPorts(service: Manifest, candidates: readonly Candidate[], overlay: Overlay): Problem[] {
  // An operator may add containers and ports to its template.
  if (!candidates.every(({ workload }) => wholeTemplateOf(workload))) return [];
  const containers = candidates.flatMap(({ pod }) => containersOf(pod));
  const names = [...new Set(declaredPorts(containers, 'name'))];
  const numbers = [...new Set(declaredPorts(containers, 'containerPort'))];
  const ports = listAt(service, 'spec', 'ports');
  const targetOf = (port: unknown): string => scalarAt(port, 'targetPort') ?? scalarAt(port, 'port') ?? '';
  const undeclared = ports.filter((port) => !names.includes(targetOf(port)) && !numbers.includes(targetOf(port)));
  const isHeadless = at(service, 'spec', 'clusterIP') === 'None';
  return undeclared.flatMap((port): Problem[] => {
    const target = targetOf(port);
    const matters = (undeclared.length === ports.length && !isHeadless) || isRouted(service, port, overlay);
    const isNumber = /^\d+$/.test(target);
    if (isNumber && (!matters || numbers.length === 0)) return [];
    const guess = isNumber ? '' : didYouMean(target, names);
    const sidePort = matters || guess ? undefined : 'No route of the source uses that port';
    return [
      {
        manifest: service,
        reason: isNumber ? 'PortMismatch' : 'PortMissing',
        diagnosis: 'TargetPortWrong',
        message: `Its targetPort ${target} is no port of the pods that it selects${guess}`,
        evidence: [`Their containers declare ${listing([...names, ...numbers], 10) || 'no ports'}`],
        fix: 'Correct targetPort in the source, or give the container that port',
        doubt: isNumber ? 'A container may listen on a port that it does not declare' : sidePort,
      },
    ];
  });
}

export async function checkService(manifest: Manifest, overlay: Overlay): Promise<Problem[]> {
  if (!isKind(manifest, 'Service') || textAt(manifest, 'spec', 'type') === 'ExternalName') return [];
  const selector = textMapAt(manifest, 'spec', 'selector');
  const candidates =
    Object.keys(selector).length > 0 && (await selected(selector, manifest.metadata.namespace, overlay));
  if (!candidates) return [];
  return candidates.length === 0
    ? unmatched(manifest, selector, overlay)
    : checkTargetPorts(manifest, candidates, overlay);
}

/** The kubelet looks a probe's named port up in the probe's own container. */
export function checkProbePorts(manifest: Manifest): Problem[] {
  const containers = wholeTemplateOf(manifest) ? containersOf(podTemplateOf(manifest)) : [];
  return containers.flatMap((container) =>
    ['startupProbe', 'readinessProbe', 'livenessProbe'].flatMap((probe): Problem[] => {
      const port = textAt(container, probe, 'httpGet', 'port') ?? textAt(container, probe, 'tcpSocket', 'port');
      const names = declaredPorts([container], 'name');
      if (port === undefined || /^\d+$/.test(port) || names.includes(port)) return [];
      return [
        {
          manifest,
          reason: 'PortMissing',
          diagnosis: 'ProbePortWrong',
          message: `The ${probe} of container ${container.name} names the port ${port}, which that container does not have${didYouMean(port, names)}`,
          fix: "Correct the probe's port in the source, or give the container that port",
          doubt: probe === 'livenessProbe' ? 'The pod runs, but that probe never checks it' : undefined,
        },
      ];
    }),
  );
}

import type { BodyOf, Kind } from '../../../graph/kind.ts';
import { ENDPOINT_SLICE, ENDPOINTS, type SERVICE } from '../../../graph/kinds/network.ts';
import { POD, type Pod } from '../../../graph/kinds/pods.ts';
import {
  CRON_JOB,
  DAEMON_SET,
  DEPLOYMENT,
  REPLICA_SET,
  REPLICATION_CONTROLLER,
  STATEFUL_SET,
} from '../../../graph/kinds/workloads.ts';
import type { LabelSet } from '../../../graph/pod-label-index.ts';
import { labelOf } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import type { Labels } from '../../../model/selector.ts';
import { latest, timeOf } from '../../../model/time.ts';
import type { Context } from '../../rule.ts';
import { hasEnded, isLive, isReady } from '../pod/containers.ts';

export type Service = Resource<BodyOf<typeof SERVICE>>;
export type ServicePort = NonNullable<NonNullable<Service['body']['spec']>['ports']>[number];

/** What stands behind a Service, as far as can be seen. */
export interface Backends {
  /** Undefined when the Service has no selector. */
  selector?: Record<string, string>;
  /** The selected pods that have not ended. */
  pods: Pod[];
  /** Undefined when its endpoints cannot be seen. */
  endpoints?: { isReady: boolean; pod?: string }[];
  changedAt?: number;
}

/** From the pod alone: a Deployment or a Rollout names its ReplicaSets by the hash of their template. */
export function workloadOf({ name: pod, metadata: { ownerReferences = [], labels = {} } }: Pod): string {
  const { kind = 'Pod', name = pod } = ownerReferences[0] ?? {};
  const rolloutHash = labels['rollouts-pod-template-hash'];
  const suffix = `-${rolloutHash ?? labels['pod-template-hash']}`;
  if (!name.endsWith(suffix)) return labelOf({ kind, name });
  return `${rolloutHash ? 'Rollout' : 'Deployment'}/${name.slice(0, -suffix.length)}`;
}

function endpointsOf(service: Service, context: Context): Pick<Backends, 'endpoints' | 'changedAt'> {
  const matchLabels = { 'kubernetes.io/service-name': service.name };
  const slices = context.select(ENDPOINT_SLICE, { matchLabels }, service.namespace);
  const changedAt = latest(
    slices.map(({ metadata }) => timeOf(metadata.annotations?.['endpoints.kubernetes.io/last-change-trigger-time'])),
  );
  if (slices.length > 0 || context.isListed(ENDPOINT_SLICE, service.namespace)) {
    const endpoints = slices
      .flatMap(({ body }) => body.endpoints ?? [])
      // The API asks consumers to read an absent `ready` as true.
      .map(({ conditions, targetRef }) => ({ isReady: conditions?.ready !== false, pod: targetRef?.name }));
    return { endpoints, changedAt };
  }
  const legacy = context.get(ENDPOINTS, service.name, service.namespace);
  if (!legacy) return {};
  const endpoints = (legacy.body.subsets ?? []).flatMap(({ addresses = [], notReadyAddresses = [] }) => [
    ...addresses.map(({ targetRef }) => ({ isReady: true, pod: targetRef?.name })),
    ...notReadyAddresses.map(({ targetRef }) => ({ isReady: false, pod: targetRef?.name })),
  ]);
  return { endpoints };
}

export function backendsOf(service: Service, context: Context): Backends {
  const matchLabels = service.body.spec?.selector ?? {};
  if (Object.keys(matchLabels).length === 0) return { pods: [], ...endpointsOf(service, context) };
  const pods = context.select(POD, { matchLabels }, service.namespace).filter((pod) => !hasEnded(pod));
  return { selector: matchLabels, pods, ...endpointsOf(service, context) };
}

/** How many backends take traffic. Undefined when neither endpoints nor pods can be seen. */
export function readyCount({ endpoints, pods }: Backends): number | undefined {
  if (!endpoints) return pods.length > 0 ? pods.filter((pod) => isLive(pod) && isReady(pod)).length : undefined;
  // A dual-stack Service lists each pod twice.
  return new Set(endpoints.filter((endpoint) => endpoint.isReady).map((endpoint) => endpoint.pod ?? endpoint)).size;
}

export function workloadsWith<Body>(kind: Kind<Body>, sets: readonly LabelSet[], context: Context): Resource<Body>[] {
  return sets.flatMap(({ workload }) => (workload && context.get(kind, workload.name, workload.namespace)) ?? []);
}

/** The workloads whose pods the selector would match, and whether each is meant to have none now. */
export function workloadsBehind(
  matchLabels: Labels,
  context: Context,
  namespace?: string,
): { workload: Resource<unknown>; isIdle: boolean }[] {
  const behind = <Body>(kind: Kind<Body>): Resource<Body>[] =>
    workloadsWith(kind, context.podLabels(kind, namespace).matching(matchLabels), context);
  const scaled = [...behind(DEPLOYMENT), ...behind(STATEFUL_SET)];
  const [daemons, scheduled] = [behind(DAEMON_SET), behind(CRON_JOB)];
  const usual = [
    ...scaled.map((workload) => ({ workload, isIdle: workload.body.spec?.replicas === 0 })),
    ...daemons.map((workload) => ({ workload, isIdle: workload.body.status?.desiredNumberScheduled === 0 })),
    ...scheduled.map((workload) => ({ workload, isIdle: true })),
  ];
  if (usual.length > 0) return usual;
  // Argo Rollouts and OpenShift run their pods through these.
  const sets = [...behind(REPLICA_SET), ...behind(REPLICATION_CONTROLLER)];
  const ownerOf = ({ metadata }: Resource<unknown>): string | undefined => {
    const owner = metadata.ownerReferences?.[0];
    return owner && `${owner.kind}/${owner.name}`;
  };
  const ownersAtWork = ({ kind }: Resource<unknown>): Set<string> => {
    const type = kind === REPLICA_SET.kind ? REPLICA_SET : REPLICATION_CONTROLLER;
    return context.memo(type, 'owners at work', namespace, () => {
      const atWork = context
        .all<(typeof sets)[number]['body']>(type, namespace)
        .filter(({ body }) => body.spec?.replicas !== 0);
      return new Set(atWork.flatMap((set) => ownerOf(set) ?? []));
    });
  };
  // A revision that was left behind has labels that the current one may have lost.
  const isLeftBehind = (set: (typeof sets)[number]): boolean =>
    set.metadata.ownerReferences?.[0]?.kind === DEPLOYMENT.kind ||
    (set.body.spec?.replicas === 0 && ownersAtWork(set).has(ownerOf(set) ?? ''));
  return sets
    .filter((set) => !isLeftBehind(set))
    .map((workload) => ({ workload, isIdle: workload.body.spec?.replicas === 0 }));
}

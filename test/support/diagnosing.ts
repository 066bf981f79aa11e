import { assess } from '../../src/index.ts';
import { NOW } from './judging.ts';
import { crashLooping, object, ownedBy, pod, running } from './objects.ts';

const LISTED = [
  ...['Pod', 'Service', 'ServiceAccount', 'ResourceQuota'].map((kind) => ['', kind]),
  ...['Deployment', 'StatefulSet', 'ReplicaSet'].map((kind) => ['apps', kind]),
].map(([group, kind]) => ({ fact: 'list', group, kind, namespace: 'shop' }));

/** The report on a namespace that was listed whole. Among the objects may be logs, from `logOf`. */
export function diagnose(...items) {
  const [facts, objects] = [true, false].map((isFact) =>
    items.flat(Infinity).filter((item) => 'fact' in item === isFact),
  );
  const header = { apiVersion: 'kube-verdict/v1', kind: 'Snapshot', metadata: { name: 'snapshot' }, formatVersion: 1 };
  const targets = objects
    .filter(({ kind, metadata }) => /^(Deployment|Service|Pod)$/.test(kind) && !metadata.ownerReferences)
    .map(({ apiVersion, kind, metadata: { namespace, name } }) => ({ apiVersion, kind, namespace, name }));
  return assess([{ ...header, now: NOW.toISOString(), targets, facts: [...LISTED, ...facts] }, ...objects]);
}

export const logOf = (name, lines, more) => ({
  fact: 'log',
  subject: `Pod/shop/${name}`,
  container: 'app',
  lines: [lines].flat(),
  ...more,
});

export const envOf = (values) => Object.entries(values).map(([name, value]) => ({ name, value }));

/** A Deployment, its ReplicaSet and its pod `NAME-1-0`. With no state, it is scaled to zero. */
export function workload(name, state, { env = {}, container, spec, namespace = 'shop', labels = { app: name } } = {}) {
  const [replicas, ready] = [Number(Boolean(state)), Number(Boolean(state?.ready))];
  const status = {
    observedGeneration: 1,
    replicas,
    updatedReplicas: replicas,
    readyReplicas: ready,
    availableReplicas: ready,
  };
  const scaled = { spec: { replicas, template: { metadata: { labels } } }, status };
  const parent = object('apps/v1', 'Deployment', name, { metadata: { generation: 1, namespace }, ...scaled });
  const set = object('apps/v1', 'ReplicaSet', `${name}-1`, {
    metadata: { generation: 1, namespace, ...ownedBy(parent) },
    ...scaled,
  });
  const options = {
    metadata: { labels, namespace, ...ownedBy(set) },
    container: { env: envOf(env), ...container },
    spec,
  };
  return [parent, set, ...(state ? [pod(`${name}-1-0`, state, options)] : [])];
}

/** A workload in a crash loop, with the log of its last run. */
export const crashing = (name, lines, options) => [
  workload(name, crashLooping(), options),
  logOf(`${name}-1-0`, lines),
];

/** A workload that is Ready, with its recent log. */
export const serving = (name, lines = [], options = {}) => [
  workload(name, running(3590), options),
  logOf(`${name}-1-0`, lines, { running: true }),
];

/** A Service and its endpoints. `isReady` is undefined where it has no pod. */
export function serviceFor(name, isReady, { port = 5432, namespace = 'shop', clusterIP = '10.96.0.7', ...more } = {}) {
  const spec = { selector: { app: name }, clusterIP, ports: [{ port, targetPort: port, ...more }] };
  const service = object('v1', 'Service', name, { metadata: { namespace }, spec });
  const slice = object('discovery.k8s.io/v1', 'EndpointSlice', `${name}-x`, {
    metadata: { namespace, labels: { 'kubernetes.io/service-name': name }, ...ownedBy(service) },
    endpoints: isReady === undefined ? [] : [{ conditions: { ready: isReady }, targetRef: { name: `${name}-1-0` } }],
  });
  return [service, slice];
}

/** `failure Pod/web-1-0 LoginRefused` for each cause. */
export const causesOf = ({ causes }) =>
  causes.map(({ severity, kind, name, reason, diagnosis }) => `${severity} ${kind}/${name} ${diagnosis ?? reason}`);

// The parts that the awkward shapes are made of. All are in one namespace, and most are copied from real objects.
import { DUMP_TIME, templates } from '../cluster-dump.js';

export const NAMESPACE = 'big';
export const CREATED = '2026-12-25T04:20:43Z';

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();

const ownedBy = (owner) =>
  owner && [
    {
      apiVersion: owner.apiVersion,
      kind: owner.kind,
      name: owner.metadata.name,
      uid: owner.metadata.uid,
      controller: true,
    },
  ];

export function object(apiVersion, kind, name, fields, owner) {
  const metadata = { name, namespace: NAMESPACE, uid: `${kind}-${name}`, generation: 1, creationTimestamp: CREATED };
  return { apiVersion, kind, metadata: { ...metadata, ownerReferences: ownedBy(owner) }, ...fields };
}

export function clusterObject(apiVersion, kind, name, fields, labels) {
  return { apiVersion, kind, metadata: { name, uid: name, creationTimestamp: CREATED, labels }, ...fields };
}

function copy(template, name, app, owner) {
  const copied = JSON.parse(JSON.stringify(template).replaceAll('"app":"web"', `"app":"${app}"`));
  const uid = `${copied.kind}-${name}`;
  Object.assign(copied.metadata, { name, namespace: NAMESPACE, uid, ownerReferences: ownedBy(owner) });
  delete copied.metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
  return copied;
}

/** `state` is `healthy`, or `broken` for a crash loop. */
export const podOf = (owner, name, app, state = 'healthy') => copy(templates[state].Pod, name, app, owner);
export const replicaSetOf = (owner, name, app, state = 'healthy') =>
  copy(templates[state].ReplicaSet, name, app, owner);
export const serviceOf = (name, app = name) => copy(templates.Service, name, app);

/** A Deployment, its ReplicaSet, one pod and a Service, which `change` may edit. */
export function workload(index, state = 'healthy', change = () => {}) {
  const app = `app-${index}`;
  const deployment = copy(templates[state].Deployment, app, app);
  const replicaSet = replicaSetOf(deployment, `${app}-rs`, app, state);
  const [pod, service] = [podOf(replicaSet, `${app}-rs-0`, app, state), serviceOf(app)];
  const specs = [deployment.spec.template.spec, replicaSet.spec.template.spec, pod.spec];
  const setInContainer = (fields) => {
    for (const spec of specs) Object.assign(spec.containers[0], fields);
  };
  change({ deployment, replicaSet, pod, service, setInContainer });
  return [deployment, replicaSet, pod, service];
}

export const podTemplate = (app) => ({
  selector: { matchLabels: { app } },
  template: { metadata: { labels: { app } }, spec: { containers: [{ name: 'app', image: 'app' }] } },
});

export function statefulSet(replicas, ready, spec) {
  const revisions = { currentRevision: 'r', updateRevision: 'r', updatedReplicas: replicas };
  return object('apps/v1', 'StatefulSet', 'db', {
    spec: { replicas, podManagementPolicy: 'Parallel', ...podTemplate('db'), ...spec },
    status: { observedGeneration: 1, replicas, readyReplicas: ready, availableReplicas: ready, ...revisions },
  });
}

export function node(index) {
  const status = {
    allocatable: { cpu: '4', memory: '8Gi', pods: '110' },
    conditions: [{ type: 'Ready', status: 'True' }],
  };
  const name = `node-${index}`;
  return clusterObject('v1', 'Node', name, { spec: {}, status }, { 'kubernetes.io/hostname': name });
}

export function warning(index, { apiVersion, kind, metadata: { name, namespace, uid } }, reason, message) {
  const seen = { count: 1, firstTimestamp: CREATED, lastTimestamp: '2026-12-25T04:30:00Z' };
  const involvedObject = { apiVersion, kind, name, namespace, uid };
  return object('v1', 'Event', `event-${index}`, { involvedObject, reason, message, type: 'Warning', ...seen });
}

export function keepWaiting(pod, reason, message) {
  const state = { waiting: { reason, message } };
  pod.status.phase = 'Pending';
  Object.assign(pod.status.containerStatuses[0], { ready: false, restartCount: 0, lastState: {}, state });
  return pod;
}

export function keepUnscheduled(pod, message) {
  const condition = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', lastTransitionTime: CREATED };
  delete pod.spec.nodeName;
  pod.status = { phase: 'Pending', conditions: [{ ...condition, message }] };
  return pod;
}

/** A log of the pod. It is no object: `dumpOf` moves it to the header. */
export function logOf(pod, lines, running) {
  return { fact: 'log', subject: `Pod/${NAMESPACE}/${pod.metadata.name}`, container: 'app', lines, running };
}

const NO_TARGETS = ['Event', 'ConfigMap', 'Secret'];
/** Not NetworkPolicies: with that list, blaming one takes the lists of every network plugin's own policies too. */
const LISTED = {
  '': ['Pod', 'Service', 'ConfigMap', 'Secret', 'Node', 'PersistentVolume', 'PersistentVolumeClaim'],
  apps: ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet'],
  'networking.k8s.io': ['Ingress'],
  'storage.k8s.io': ['StorageClass'],
};

/** A snapshot, because only that holds logs, and proves that an object is absent. */
export function dumpOf(parts) {
  const lists = Object.entries(LISTED).flatMap(([group, kinds]) =>
    kinds.map((kind) => ({ fact: 'list', group, kind })),
  );
  const objects = parts.filter(({ fact }) => !fact);
  const targets = objects
    .filter(({ kind, metadata }) => !metadata.ownerReferences && !NO_TARGETS.includes(kind))
    .map(({ apiVersion, kind, metadata: { namespace, name } }) => ({ apiVersion, kind, namespace, name }));
  const header = {
    apiVersion: 'kube-verdict/v1',
    kind: 'Snapshot',
    metadata: { name: 'snapshot' },
    formatVersion: 1,
    now: DUMP_TIME,
    targets,
    facts: [...lists, ...parts.filter(({ fact }) => fact)],
  };
  return JSON.stringify({ apiVersion: 'v1', items: [header, ...objects], kind: 'List' });
}

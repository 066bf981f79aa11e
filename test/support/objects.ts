import { ago } from './judging.ts';

// Small, valid objects to judge at NOW. Each takes the fields that a test is about.

export const object = (apiVersion, kind, name, { metadata = {}, ...rest } = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'shop', creationTimestamp: ago(3600), ...metadata },
  ...rest,
});

export const ownedBy = ({ apiVersion, kind, metadata }) => ({
  ownerReferences: [{ apiVersion, kind, name: metadata.name, controller: true }],
});

export const condition = (type, status, age, more = {}) => ({ type, status, lastTransitionTime: ago(age), ...more });

export const running = (age, more = {}) => ({
  ready: true,
  restartCount: 0,
  state: { running: { startedAt: ago(age) } },
  ...more,
});
export const waiting = (reason, message, more = {}) => ({
  ready: false,
  state: { waiting: { reason, message } },
  ...more,
});

/** A run that ended `age` seconds ago after `length` seconds. */
export const ended = (exitCode, age, length = 1, reason = exitCode ? 'Error' : 'Completed') => ({
  terminated: { exitCode, reason, startedAt: ago(age + length), finishedAt: ago(age) },
});

export const crashLooping = () =>
  waiting('CrashLoopBackOff', 'back-off 1m20s restarting failed container', {
    restartCount: 4,
    lastState: ended(1, 5),
  });

/** A scheduled pod with one container, `app`, in the given state. */
export function pod(name, app = running(3590), { age = 3600, metadata, spec, status, container } = {}) {
  const isWaiting = app.state.waiting && !app.restartCount;
  return object('v1', 'Pod', name, {
    metadata: { creationTimestamp: ago(age), labels: { app: 'web' }, ...metadata },
    spec: { nodeName: 'worker', containers: [{ name: 'app', image: 'shop/web:1', ...container }], ...spec },
    status: {
      phase: isWaiting ? 'Pending' : 'Running',
      conditions: [condition('Ready', app.ready ? 'True' : 'False', age)],
      containerStatuses: [{ name: 'app', ...app }],
      ...status,
    },
  });
}

export const unscheduledPod = (name, message, { age = 30, metadata, spec } = {}) =>
  object('v1', 'Pod', name, {
    metadata: { creationTimestamp: ago(age), ...metadata },
    spec: { containers: [{ name: 'app', resources: { requests: { cpu: 64 } } }], ...spec },
    status: { phase: 'Pending', conditions: [condition('PodScheduled', 'False', age, { message })] },
  });

export const node = (name, { age = 3600, ready = 'True', labels, allocatable, ...spec } = {}) =>
  object('v1', 'Node', name, {
    metadata: {
      creationTimestamp: ago(age),
      labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', ...labels },
    },
    spec,
    status: {
      allocatable: { cpu: '4', memory: '16Gi', ...allocatable },
      conditions: [condition('Ready', ready, Math.min(age, 600))],
    },
  });

/** A snapshot's header, which says that these kinds (`Kind.group`) were listed in full. */
export const listed = (...types) => ({
  apiVersion: 'kube-verdict/v1',
  kind: 'Snapshot',
  metadata: { name: 'snapshot' },
  formatVersion: 1,
  now: ago(0),
  targets: [],
  facts: types.map((type) => {
    const [kind, ...group] = type.split('.');
    return { fact: 'list', group: group.join('.'), kind };
  }),
});

export const event = (
  { kind, metadata },
  reason,
  message,
  { first = 60, last = 1, type = 'Warning', count = 3 } = {},
) =>
  object('v1', 'Event', `${metadata.name}.${reason}.${first}`, {
    involvedObject: { kind, name: metadata.name, namespace: metadata.namespace, uid: metadata.uid },
    ...{ type, reason, message, count, firstTimestamp: ago(first), lastTimestamp: ago(last) },
  });

/** A Deployment, its ReplicaSet and a pod for each container state, with counts to match. */
export function deployment(states, { metadata, spec, status, age = 3600 } = {}) {
  const ready = states.filter((state) => state.ready).length;
  const counts = { observedGeneration: 1, replicas: states.length, readyReplicas: ready, availableReplicas: ready };
  const scaled = { replicas: states.length, template: { metadata: { labels: { app: 'web' } } } };
  const stamps = { generation: 1, creationTimestamp: ago(age) };
  const parent = object('apps/v1', 'Deployment', 'web', {
    metadata: { ...stamps, ...metadata },
    spec: { ...scaled, ...spec },
    status: { ...counts, updatedReplicas: states.length, ...status },
  });
  const set = object('apps/v1', 'ReplicaSet', 'web-1', {
    metadata: { ...stamps, ...ownedBy(parent) },
    spec: scaled,
    status: counts,
  });
  return [parent, set, ...states.map((state, index) => pod(`web-1-${index}`, state, { age, metadata: ownedBy(set) }))];
}

export const service = (spec = {}, more = {}) =>
  object('v1', 'Service', 'web', { spec: { selector: { app: 'web' }, ports: [{ port: 80 }], ...spec }, ...more });

export const endpointSlice = (readiness) =>
  object('discovery.k8s.io/v1', 'EndpointSlice', 'web-x', {
    metadata: { labels: { 'kubernetes.io/service-name': 'web' }, ...ownedBy(service()) },
    endpoints: Object.entries(readiness).map(([name, ready]) => ({ conditions: { ready }, targetRef: { name } })),
  });

// Short forms, for custom resources and what they own.

export const HOUR = 3600;

/** `made('Kind.group', { name, age, owner, metadata, spec, status })`. A null namespace makes it cluster-scoped. */
export function made(type, { name = 'one', namespace = 'shop', age = 24 * HOUR, owner, metadata, ...rest } = {}) {
  const [kind, ...group] = type.split('.');
  const own = { namespace: namespace ?? undefined, generation: 1, creationTimestamp: ago(age) };
  return object(group.length > 0 ? `${group.join('.')}/v1` : 'v1', kind, name, {
    metadata: { ...own, ...(owner && ownedBy(owner)), ...metadata },
    ...rest,
  });
}

/** A condition from its text: `stated('Ready=False/Reason: message', age)`. */
export function stated(text, age = HOUR, more = {}) {
  const [, type, status, reason, message] = /^([^=]+)=(\w+)(?:\/([^:]+))?(?:: (.*))?$/.exec(text);
  return condition(type, status, age, { reason, message, ...more });
}

export const saying = (...texts) => ({ conditions: texts.map((text) => stated(text)) });

export function workingPod({ restartPolicy, ...options } = {}) {
  const { spec, status } = pod('working', running(HOUR), { spec: { restartPolicy } });
  return made('Pod', { name: 'working', spec, status, ...options });
}

export function brokenPod(options = {}) {
  const { spec, status } = pod('broken', waiting('InvalidImageName', 'bad name'), { container: { image: 'SHOP::1' } });
  return made('Pod', { name: 'broken', spec, status, ...options });
}

/** A Deployment without its ReplicaSet and pods. */
export function loneDeployment(available, options = {}) {
  const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: available, availableReplicas: available };
  const progress = available ? 'Progressing=True/NewReplicaSetAvailable' : 'Progressing=False/ProgressDeadlineExceeded';
  return made('Deployment.apps', {
    name: 'web',
    spec: { replicas: 1 },
    status: { observedGeneration: 1, ...counts, ...saying(progress) },
    ...options,
  });
}

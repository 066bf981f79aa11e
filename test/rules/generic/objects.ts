import { ago } from '../../support/judging.ts';

// Builders for model-labelled test objects. Ages are in seconds before NOW.

export const HOUR = 3600;

/** `made('Kind.group', { name, age, owner, metadata, spec, status })`. A null namespace makes it cluster-scoped. */
export function made(type, { name = 'one', namespace = 'shop', age = 24 * HOUR, owner, metadata, ...rest } = {}) {
  const [kind, ...group] = type.split('.');
  const ownerReferences = owner && [
    { apiVersion: owner.apiVersion, kind: owner.kind, name: owner.metadata.name, controller: true },
  ];
  return {
    apiVersion: group.length > 0 ? `${group.join('.')}/v1` : 'v1',
    kind,
    metadata: {
      name,
      namespace: namespace ?? undefined,
      generation: 1,
      creationTimestamp: ago(age),
      ownerReferences,
      ...metadata,
    },
    ...rest,
  };
}

/** `condition('Ready=False/Reason: message', age)`. */
export function condition(text, age = HOUR, more = {}) {
  const [, type, status, reason, message] = /^([^=]+)=(\w+)(?:\/([^:]+))?(?:: (.*))?$/.exec(text);
  return { type, status, reason, message, lastTransitionTime: ago(age), ...more };
}

export const saying = (...texts) => ({ conditions: texts.map((text) => condition(text)) });

export function workingPod(options = {}) {
  const running = { name: 'main', ready: true, restartCount: 0, state: { running: { startedAt: ago(HOUR) } } };
  return made('Pod', {
    spec: { containers: [{ name: 'main', image: 'shop:1' }], restartPolicy: options.restartPolicy },
    status: { phase: 'Running', ...saying('Ready=True'), containerStatuses: [running] },
    name: 'working',
    ...options,
  });
}

export function brokenPod(options = {}) {
  const waiting = {
    name: 'main',
    ready: false,
    state: { waiting: { reason: 'InvalidImageName', message: 'bad name' } },
  };
  return made('Pod', {
    spec: { nodeName: 'node', containers: [{ name: 'main', image: 'SHOP::1' }] },
    status: { phase: 'Pending', ...saying('Ready=False'), containerStatuses: [waiting] },
    name: 'broken',
    ...options,
  });
}

export function deployment(available, options = {}) {
  const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: available, availableReplicas: available };
  const progress = available ? 'Progressing=True/NewReplicaSetAvailable' : 'Progressing=False/ProgressDeadlineExceeded';
  return made('Deployment.apps', {
    name: 'web',
    spec: { replicas: 1 },
    status: { observedGeneration: 1, ...counts, ...saying(progress) },
    ...options,
  });
}

export function warning({ apiVersion, kind, metadata: { name, namespace } }, message, first, last) {
  return made('Event', {
    name: `${name}.1`,
    involvedObject: { apiVersion, kind, name, namespace },
    type: 'Warning',
    reason: 'Trouble',
    message,
    count: 9,
    firstTimestamp: ago(first),
    lastTimestamp: ago(last),
  });
}

/** The status, with the patience of one that is Progressing: `Progressing slow`. */
export const outcome = ({ status, patience }) => (patience ? `${status} ${patience}` : status);

export const blamed = ({ cause }) => cause && `${cause.kind}/${cause.name}`;

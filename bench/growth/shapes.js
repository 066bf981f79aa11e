// Namespaces in which many objects could each be compared with many others. A shape takes a size and gives objects.
import {
  CREATED,
  clusterObject,
  keepUnscheduled,
  keepWaiting,
  logOf,
  node,
  object,
  podOf,
  podTemplate,
  replicaSetOf,
  serviceOf,
  statefulSet,
  times,
  warning,
  workload,
} from './objects.js';

const workloads = (size, state, change) =>
  times(size, (index) => workload(index, state, (parts) => change?.(parts, index)));

const pvc = (name, spec, phase) => object('v1', 'PersistentVolumeClaim', name, { spec, status: { phase } });
const mount = (pod, claimName) => {
  pod.spec.volumes = [{ name: 'data', persistentVolumeClaim: { claimName } }];
  return pod;
};
const UNBOUND = '0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.';

/** Each has the address of `hostOf` in its env, and complains of it in its log. */
function callers(size, state, hostOf, complaint, change) {
  return times(size, (index) => {
    const host = hostOf(index);
    const objects = workload(index, state, (parts) => {
      parts.setInContainer({ env: [{ name: 'API_URL', value: `http://${host}:80` }] });
      change?.(parts, index);
    });
    const lines = ['INFO starting', ...times(3, () => `ERROR dial tcp${complaint(host)}`)];
    return [...objects, logOf(objects[2], lines, state === 'healthy' || undefined)];
  });
}
const refused = (host) => ` ${host}:80: connect: connection refused`;
const timedOut = (host) => ` ${host}:80: i/o timeout`;
const unknown = (host) => `: lookup ${host}: no such host`;

function ingress(index, service, secretName) {
  const paths = [{ path: '/', backend: { service: { name: service, port: { number: 80 } } } }];
  return object('networking.k8s.io/v1', 'Ingress', `in-${index}`, {
    spec: { tls: [{ secretName }], rules: [{ host: `h${index}.example.com`, http: { paths } }] },
    status: { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } },
  });
}

/** It admits only a port that the pods do not have. */
function policy(index, app) {
  const spec = { podSelector: { matchLabels: { app } }, policyTypes: ['Ingress'], ingress: [{ ports: [{ port: 9 }] }] };
  return object('networking.k8s.io/v1', 'NetworkPolicy', `policy-${index}`, { spec });
}

function withStatefulSet(size, ready, make, spec) {
  const set = statefulSet(size, ready, spec);
  return [
    set,
    ...times(size, (index) => make(podOf(set, `db-${index}`, 'db', ready ? 'healthy' : 'broken'), index, set)),
  ];
}

const NETWORK = {
  'Healthy workloads': (size) => workloads(size),
  'Ten Services that share all pods': (size) => [
    ...withStatefulSet(size, size, (pod) => pod),
    ...times(10, (index) => serviceOf(`db-${index}`, 'db')),
  ],
  'A Service for each pod': (size) =>
    withStatefulSet(size, size, (pod, index) => {
      const service = serviceOf(`db-${index}`, 'db');
      pod.metadata.labels['statefulset.kubernetes.io/pod-name'] = pod.metadata.name;
      service.spec.selector['statefulset.kubernetes.io/pod-name'] = pod.metadata.name;
      return [pod, service];
    }),
  'Services that match no pod': (size) =>
    workloads(size, 'healthy', ({ service }, index) => {
      service.spec.selector = { app: `apq-${index}` };
    }),
  'Workloads scaled to zero': (size) =>
    workloads(size, 'healthy', ({ deployment }) => {
      deployment.spec.replicas = 0;
      deployment.status = { observedGeneration: 1 };
    }).filter(({ kind }) => kind === 'Deployment' || kind === 'Service'),
  'Ingresses with Certificates': (size) =>
    times(size, (index) => [
      ...workload(index),
      ingress(index, `app-${index}`, `tls-${index}`),
      object('cert-manager.io/v1', 'Certificate', `tls-${index}`, {
        spec: { secretName: `tls-${index}`, issuerRef: { name: 'issuer' } },
        status: { conditions: [{ type: 'Ready', status: 'True' }] },
      }),
    ]),
  'Ingresses with misspelt backends': (size) =>
    times(size, (index) => [
      ...workload(index),
      object('v1', 'Secret', `tls-${index}`, { type: 'kubernetes.io/tls' }),
      ingress(index, `apq-${index}`, `tsl-${index}`),
    ]),
  'Callers of misspelt hosts': (size) => callers(size, 'broken', (index) => `apq-${index}`, unknown),
  'Callers of one Service that is down': (size) => callers(size, 'broken', () => 'app-0', refused),
  'Callers that each need the next': (size) => callers(size, 'broken', (index) => `app-${index + 1}`, refused),
  'Callers of IP addresses': (size) =>
    callers(size, 'broken', (index) => `10.97.${index >> 8}.${index & 255}`, refused),
  'Callers of Services with a wrong port': (size) =>
    callers(
      size,
      'healthy',
      (index) => `app-${(index + 1) % size}`,
      refused,
      ({ setInContainer }) => setInContainer({ ports: [{ containerPort: 9090 }], readinessProbe: undefined }),
    ),
  'Callers that NetworkPolicies block': (size) => [
    ...callers(size, 'broken', (index) => `app-${size + index}`, timedOut),
    ...times(size, (index) => [...workload(size + index), policy(index, `app-${size + index}`)]),
  ],
  'Healthy callers with NetworkPolicies': (size) => [
    ...callers(size, 'healthy', (index) => `app-${(index + 1) % size}`, timedOut),
    ...times(size, (index) => policy(index, `app-${index}`)),
  ],
};

const WORKLOADS = {
  'A StatefulSet in a crash loop, with logs': (size) =>
    withStatefulSet(size, 0, (pod, index, set) => [
      pod,
      logOf(pod, [`FATAL shard ${index} is damaged`]),
      warning(index, set, 'RecreatingFailedPod', `StatefulSet big/db is recreating failed Pod db-${index}`),
    ]),
  'Workloads that each fail differently': (size) =>
    workloads(size, 'broken', ({ pod }, index) => {
      if (index % 2) keepWaiting(pod, 'ImagePullBackOff', `Back-off pulling image "example.com/i${index}": not found`);
      else pod.status.containerStatuses[0].lastState.terminated.message = `boom ${index}`;
    }),
  'Misspelt ConfigMaps': (size) => [
    ...times(size, (index) => object('v1', 'ConfigMap', `settings-of-app-${index}`, { data: { a: 'b' } })),
    ...workloads(size, 'broken', ({ pod, setInContainer }, index) => {
      setInContainer({ envFrom: [{ configMapRef: { name: `setting-of-app-${index}` } }] });
      keepWaiting(pod, 'CreateContainerConfigError', `configmap "setting-of-app-${index}" not found`);
    }),
  ],
  'Old ReplicaSets of a broken Deployment': (size) => {
    const objects = workload(0, 'broken', ({ deployment, replicaSet }) => {
      for (const { metadata } of [deployment, replicaSet])
        metadata.annotations['deployment.kubernetes.io/revision'] = String(size + 1);
    });
    const old = times(size, (index) => {
      const replicaSet = replicaSetOf(objects[0], `old-${index}`, 'app-0');
      replicaSet.metadata.annotations['deployment.kubernetes.io/revision'] = String(index + 1);
      replicaSet.spec.replicas = 0;
      return { ...replicaSet, status: { observedGeneration: 1, replicas: 0 } };
    });
    return [...objects, ...old, ...times(10, (index) => podOf(objects[1], `new-${index}`, 'app-0', 'broken'))];
  },
  'Evicted pods': (size) => {
    const objects = workload(0);
    const evicted = (index) => ({
      ...podOf(objects[1], `evicted-${index}`, 'app-0'),
      status: { phase: 'Failed', reason: 'Evicted', message: `The node was low on resource: memory. ${index}` },
    });
    return [...objects, ...times(size, evicted)];
  },
  'Events of one pod': (size) => {
    const objects = workload(0, 'broken');
    const failure = (index) => warning(index, objects[2], 'Unhealthy', `Readiness probe failed: ${index}`);
    return [...objects, ...times(size * 10, failure)];
  },
  'Stuck Jobs of a CronJob': (size) => {
    const status = { lastScheduleTime: CREATED };
    const cronJob = object('batch/v1', 'CronJob', 'job', { spec: { schedule: '* * * * *' }, status });
    const run = (index) => {
      const fields = { spec: podTemplate('job'), status: { active: 1, startTime: CREATED } };
      const job = object('batch/v1', 'Job', `job-${index}`, fields, cronJob);
      const pod = podOf(job, `job-${index}`, 'job', 'broken');
      return [job, keepWaiting(pod, 'ImagePullBackOff', 'Back-off pulling image "app": not found')];
    };
    return [cronJob, ...times(size, run)];
  },
  'PDBs and HPAs': (size) =>
    times(size, (index) => [
      ...workload(index),
      object('policy/v1', 'PodDisruptionBudget', `app-${index}`, {
        spec: {
          minAvailable: 1,
          selector: { matchExpressions: [{ key: 'app', operator: 'In', values: [`app-${index}`] }] },
        },
        status: { observedGeneration: 1, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1, disruptionsAllowed: 0 },
      }),
      object('autoscaling/v2', 'HorizontalPodAutoscaler', `app-${index}`, {
        spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: `app-${index}` }, maxReplicas: 2 },
        status: { currentReplicas: 1, desiredReplicas: 1, conditions: [{ type: 'AbleToScale', status: 'True' }] },
      }),
    ]),
};

const CAPACITY = {
  'Unschedulable pods, a node for every ten': (size) => [
    ...times(size / 10, node),
    ...workloads(size, 'broken', ({ pod, setInContainer }, index) => {
      setInContainer({ resources: { requests: { cpu: `${4001 + index}m` } } });
      keepUnscheduled(pod, `0/${size / 10} nodes are available: ${size / 10} Insufficient cpu.`);
    }),
  ],
  'PVCs of a missing class': (size) =>
    withStatefulSet(
      size,
      0,
      (pod, index) => {
        const pending = pvc(`data-db-${index}`, { storageClassName: 'absent' }, 'Pending');
        const event = warning(index, pending, 'ProvisioningFailed', 'storageclass.storage.k8s.io "absent" not found');
        return [keepUnscheduled(mount(pod, pending.metadata.name), UNBOUND), pending, event];
      },
      { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { storageClassName: 'absent' } }] },
    ),
  'PVCs that fit no volume': (size) =>
    times(size, (index) => {
      const common = { storageClassName: '', accessModes: ['ReadWriteOnce'] };
      const volume = { spec: { ...common, capacity: { storage: '1Gi' } }, status: { phase: 'Available' } };
      return [
        ...workload(index, 'broken', ({ pod }) => keepUnscheduled(mount(pod, `data-${index}`), UNBOUND)),
        pvc(`data-${index}`, { ...common, resources: { requests: { storage: `${2 + (index % 20)}Gi` } } }, 'Pending'),
        clusterObject('v1', 'PersistentVolume', `volume-${index}`, volume),
      ];
    }),
};

const widget = (name, fields, owner) => object('example.com/v1', 'Widget', name, { spec: {}, ...fields }, owner);

const OPERATORS = {
  'One large custom resource': (size) => {
    const condition = (index) => ({
      type: `Part${index}Ready`,
      status: index % 2 ? 'False' : 'True',
      reason: 'Failed',
    });
    const items = times(size * 5, (index) => ({ name: `item-${index}`, secretRef: { name: `secret-${index}` } }));
    return [widget('large', { spec: { items }, status: { conditions: times(size, condition) } })];
  },
  'A chain of owners': (size) => {
    const chain = [];
    for (let index = 0; index < size; index += 1) chain.push(widget(`link-${index}`, {}, chain.at(-1)));
    return [...chain, podOf(chain.at(-1), 'last', 'last', 'broken')];
  },
  'An Argo CD Application': (size) => {
    const resource = (index) => ({ group: 'apps', kind: 'Deployment', namespace: 'big', name: `app-${index}` });
    const application = object('argoproj.io/v1alpha1', 'Application', 'all', {
      spec: { destination: { server: 'https://kubernetes.default.svc', namespace: 'big' } },
      status: { health: { status: 'Degraded' }, sync: { status: 'Synced' }, resources: times(size, resource) },
    });
    return [application, ...times(size, (index) => workload(index, index % 2 ? 'broken' : 'healthy'))];
  },
  'A chain of Flux dependencies': (size) =>
    times(size, (index) => {
      const why = index
        ? { reason: 'DependencyNotReady', message: `dependency 'big/step-${index - 1}' is not ready` }
        : { reason: 'BuildFailed', message: 'kustomize build failed' };
      return object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', `step-${index}`, {
        spec: { dependsOn: index ? [{ name: `step-${index - 1}` }] : [] },
        status: { observedGeneration: 1, conditions: [{ type: 'Ready', status: 'False', ...why }] },
      });
    }),
};

export const SHAPES = { ...NETWORK, ...WORKLOADS, ...CAPACITY, ...OPERATORS };

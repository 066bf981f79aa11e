import { describe, expect, test } from 'vitest';
import { healthKeys } from '../../src/export/health-keys.ts';
import { ago, judge } from '../support/judging.ts';
import { argoHealth } from './sandbox.ts';

const objectOf =
  (apiVersion, kind) =>
  (age, { spec = {}, status = {}, ...metadata } = {}) => ({
    apiVersion,
    kind,
    metadata: { name: 'it', namespace: 'shop', creationTimestamp: ago(age), ...metadata },
    spec,
    status,
  });
const claim = objectOf('v1', 'PersistentVolumeClaim');
const service = objectOf('v1', 'Service');
const ingress = objectOf('networking.k8s.io/v1', 'Ingress');
const prometheus = objectOf('monitoring.coreos.com/v1', 'Prometheus');
const kiali = objectOf('kiali.io/v1alpha1', 'Kiali');

function pod(age, { container = {}, more = [], phase = 'Running', restartPolicy = 'Never', ...metadata } = {}) {
  const main = { name: 'app', ready: true, restartCount: 0, state: { running: { startedAt: ago(age) } }, ...container };
  const conditions = [{ type: 'Ready', status: main.ready ? 'True' : 'False', lastTransitionTime: ago(age) }];
  const containerStatuses = [main, ...more];
  return objectOf('v1', 'Pod')(age, {
    ...metadata,
    spec: { nodeName: 'n', restartPolicy, containers: containerStatuses.map(({ name }) => ({ name, image: 'i' })) },
    status: { phase, conditions, containerStatuses },
  });
}

const owned = (kind) => ({ ownerReferences: [{ apiVersion: 'x.io/v1', kind, name: 'o', controller: true }] });
const annotated = (key, value) => ({ annotations: { [key]: value } });
const stuck = (reason) => ({ phase: 'Pending', container: { ready: false, state: { waiting: { reason } } } });
const exit = (exitCode, age, length = 2) => ({
  terminated: { exitCode, startedAt: ago(age + length), finishedAt: ago(age) },
});
const crashed = (restartCount, state, lastState) => ({
  restartPolicy: 'Always',
  container: { ready: Boolean(state.running), restartCount, state, lastState },
});
const upFor = (age) => ({ running: { startedAt: ago(age) } });
const BACK_OFF = { waiting: { reason: 'CrashLoopBackOff' } };
const HOOK = annotated('argocd.argoproj.io/hook', 'PreSync');
const PROXY = { name: 'istio-proxy', ready: true, state: upFor(900) };
const BALANCED = { type: 'LoadBalancer' };
const ADDRESS = { loadBalancer: { ingress: [{ hostname: 'lb.example.com' }] } };
const PROVISIONING = annotated('volume.kubernetes.io/storage-provisioner', 'csi.example.com');
const FAST = { spec: { storageClassName: 'fast' } };
const conditions = (...entries) => ({ status: { conditions: entries } });

describe('says what Verdict says of', () => {
  test.each([
    ['a ready pod that never restarts', pod(900), 'Healthy'],
    ["an operator's pod", pod(900, owned('NifiCluster')), 'Healthy'],
    ['a hook', pod(9000, HOOK), 'Progressing'],
    ['a hook that would restart', pod(900, { ...HOOK, restartPolicy: 'Always' }), 'Progressing'],
    ['a Helm hook', pod(900, annotated('helm.sh/hook', 'test')), 'Progressing'],
    ['a skipped hook', pod(900, annotated('argocd.argoproj.io/hook', 'Skip')), 'Healthy'],
    ["a Job's pod", pod(9000, owned('Job')), 'Progressing'],
    ["a workflow's pod", pod(900, { labels: { 'workflows.argoproj.io/workflow': 'w' } }), 'Progressing'],
    ['a declared task', pod(900, annotated('kube-verdict/lifecycle', 'task')), 'Progressing'],
    ['a declared service', pod(900, { ...owned('Job'), ...annotated('kube-verdict/lifecycle', 'service') }), 'Healthy'],
    [
      'a task past its own deadline',
      pod(900, { ...owned('Job'), ...annotated('kube-verdict/deadline', '5m') }),
      'Degraded',
    ],
    ['a finished hook', pod(900, { ...HOOK, phase: 'Succeeded', container: { state: exit(0, 5) } }), 'Healthy'],
    ['a failed hook', pod(900, { ...HOOK, phase: 'Failed', container: { state: exit(1, 5) } }), 'Degraded'],
    ['a task held by a sidecar', pod(900, { ...HOOK, container: { state: exit(0, 30) }, more: [PROXY] }), 'Degraded'],
    ['a task beside a sidecar', pod(900, { ...HOOK, more: [PROXY] }), 'Progressing'],
    ['an invalid image', pod(1, stuck('InvalidImageName')), 'Degraded'],
    ['a first failed pull', pod(30, stuck('ErrImagePull')), 'Progressing'],
    ['a hook that cannot pull', pod(90, { ...HOOK, ...stuck('ImagePullBackOff') }), 'Degraded'],
    ['a pod that is not yet ready', pod(599, { container: { ready: false } }), 'Progressing'],
    ['a pod that never gets ready', pod(600, { container: { ready: false } }), 'Degraded'],
    ['a first crash', pod(20, crashed(0, exit(1, 5))), 'Progressing'],
    ['a crash loop', pod(90, crashed(4, BACK_OFF, exit(1, 5))), 'Degraded'],
    ['a crash loop while it is ready', pod(90, crashed(4, upFor(3), exit(1, 50))), 'Degraded'],
    ['a pod that recovered', pod(900, crashed(4, upFor(300), exit(1, 350))), 'Healthy'],
    ['a rare crash of an old pod', pod(90_000, crashed(4, BACK_OFF, exit(1, 5, 9000))), 'Progressing'],
    ['a bound claim', claim(900, { status: { phase: 'Bound' } }), 'Healthy'],
    ['a lost claim', claim(1, { status: { phase: 'Lost' } }), 'Degraded'],
    ['a claim being provisioned', claim(500, { ...FAST, ...PROVISIONING }), 'Progressing'],
    ['a claim never provisioned', claim(700, { ...FAST, ...PROVISIONING }), 'Degraded'],
    ['a claim with no class', claim(700), 'Degraded'],
    ['a plain Service', service(900), 'Healthy'],
    ['a new load balancer', service(60, { spec: BALANCED }), 'Progressing'],
    ['a load balancer with no address', service(700, { spec: BALANCED }), 'Degraded'],
    ['a load balancer with an address', service(700, { spec: BALANCED, status: ADDRESS }), 'Healthy'],
    [
      'a load balancer with external IPs',
      service(700, { spec: { ...BALANCED, externalIPs: ['192.0.2.1'] } }),
      'Healthy',
    ],
    ['an Ingress with no address', ingress(700), 'Degraded'],
    ['an Ingress with an address', ingress(700, { status: ADDRESS }), 'Healthy'],
    ['an Ingress that was just edited', ingress(9000, { managedFields: [{ time: ago(60) }] }), 'Progressing'],
    [
      'an Ingress whose status was written',
      ingress(700, { managedFields: [{ time: ago(6), subresource: 'status' }] }),
      'Degraded',
    ],
    ['an available Prometheus', prometheus(900, conditions({ type: 'Available', status: 'True' })), 'Healthy'],
    ['an older Kiali', kiali(900, conditions({ type: 'Running', status: 'True', reason: 'Successful' })), 'Healthy'],
  ])('%s', (_, object, status) => {
    expect({ argo: argoHealth(object).status, ours: judge(object).status }).toEqual({ argo: status, ours: status });
  });
});

test('a paused Prometheus holds up no sync wave while it serves', () => {
  const paused = (status) =>
    prometheus(900, {
      spec: { paused: true },
      ...conditions({ type: 'Available', status, lastTransitionTime: ago(800) }),
    });
  expect(argoHealth(paused('True'))).toMatchObject({ status: 'Healthy', message: expect.stringContaining('paused') });
  expect(argoHealth(paused('False')).status).toBe('Degraded');
});

describe('does not guess', () => {
  test('whether a pending claim binds on first use, unless it is told', () => {
    const pending = claim(9000, FAST);
    expect(argoHealth(pending)).toMatchObject({ status: 'Progressing', message: expect.stringContaining('may bind') });
    expect(argoHealth(pending, { firstConsumerClasses: ['fast'] }).status).toBe('Healthy');
    expect(argoHealth(pending, { firstConsumerClasses: [] })).toMatchObject({
      status: 'Degraded',
      message: expect.stringContaining('StorageClass fast'),
    });
    expect(argoHealth(claim(9000, { ...FAST, ...owned('StatefulSet') })).status).toBe('Degraded');
    expect(argoHealth(claim(9000, { ...FAST, ...annotated('kube-verdict/deadline', '1h') })).status).toBe('Degraded');
  });

  test('when an old claim got its first pod', () => {
    const wanted = { ...FAST, ...annotated('volume.kubernetes.io/selected-node', 'n') };
    const since = (age) => argoHealth(claim(9000, { ...wanted, managedFields: [{ time: ago(age) }] })).status;
    expect([argoHealth(claim(9000, wanted)).status, since(60), since(700)]).toEqual([
      'Progressing',
      'Progressing',
      'Degraded',
    ]);
  });

  test("a Deployment's deadline, or that a hook's Secret will not come", () => {
    expect(argoHealth(pod(900, { ...owned('ReplicaSet'), container: { ready: false } })).status).toBe('Progressing');
    expect(argoHealth(pod(60, { ...HOOK, ...stuck('CreateContainerConfigError') })).status).toBe('Progressing');
    expect(argoHealth(pod(60, stuck('CreateContainerConfigError'))).status).toBe('Degraded');
  });

  test('that a Prometheus with no status works', () => {
    expect([5, 60].map((age) => argoHealth(prometheus(age)).status)).toEqual(['Progressing', 'Unknown']);
  });
});

test.each([
  [60, { type: 'Available', status: 'Degraded' }, 'Progressing'],
  [700, { type: 'Available', status: 'False' }, 'Degraded'],
  [90, { type: 'Reconciled', status: 'False' }, 'Degraded'],
  [700, { type: 'Available', status: 'True', observedGeneration: 1 }, 'Progressing'],
])('a Prometheus of %i s with %j is %s', (age, condition, status) => {
  expect(argoHealth(prometheus(age, { generation: 2, ...conditions(condition) })).status).toBe(status);
});

const AT_WORK = { type: 'Running', status: 'True', reason: 'Running' };
test.each([
  [60, [AT_WORK], 'Progressing'],
  [700, [AT_WORK], 'Degraded'],
  [9000, [{ ...AT_WORK, ansibleResult: { failures: 0 } }], 'Progressing'],
  [700, [], 'Degraded'],
  [60, [{ type: 'Failure', status: 'True' }, AT_WORK], 'Degraded'],
  [
    60,
    [
      { type: 'Failure', status: 'False' },
      { type: 'Successful', status: 'True' },
    ],
    'Healthy',
  ],
])('a Kiali of %i s with %j is %s', (age, entries, status) => {
  expect(argoHealth(kiali(age, conditions(...entries))).status).toBe(status);
});

describe('deadlines', () => {
  const around = (seconds, metadata, options) =>
    [seconds - 1, seconds].map((age) => argoHealth(ingress(age, metadata), options).status).join(' ');

  test.each([
    ['90s', 90],
    ['30m', 1800],
    ['2h', 7200],
    ['1h30m', 5400],
    ['2d', 172_800],
  ])('the annotation %s', (text, seconds) => {
    expect(around(seconds, annotated('kube-verdict/deadline', text))).toBe('Progressing Degraded');
  });

  test('the option, and none', () => {
    expect(around(120, {}, { deadline: 120_000 })).toBe('Progressing Degraded');
    expect(around(9000, {}, { deadline: Infinity })).toBe('Progressing Progressing');
    expect(around(9000, annotated('kube-verdict/deadline', 'none'))).toBe('Progressing Progressing');
  });

  test.each([-8 * 3600, 5.5 * 3600])("do not depend on the controller's zone (%i s)", (offset) => {
    expect(around(600, {}, { offset })).toBe('Progressing Degraded');
  });

  test('give a reason that does not change with time', () => {
    const [first, second] = [700, 9000].map((age) => argoHealth(ingress(age, { spec: { ingressClassName: 'edge' } })));
    expect(first.message).toMatch('class edge has published no address');
    expect(second.message).toBe(first.message);
  });
});

test.each(Object.entries(healthKeys()))('%s has no syntax from after Lua 5.1', (_, script) => {
  const code = script.replace(/"[^"\n]*"|--.*/g, '');
  expect(code).not.toMatch(/\/\/|<<|>>|[&|\\]|~[^=]|::|\bgoto\b|<const>|<close>/);
  // Lua 5.1 reads a line that starts with a bracket as a call of the line before.
  expect(code).not.toMatch(/^\s*\(/m);
});

import { describe, expect, test } from 'vitest';
import { ago, blamed, judge } from '../../support/judging.ts';
import {
  brokenPod,
  crashLooping,
  deployment,
  endpointSlice,
  event,
  HOUR,
  loneDeployment,
  made,
  object,
  ownedBy,
  pod,
  running,
  saying,
  service,
  stated,
} from '../../support/objects.ts';

const WIDGET = 'Widget.example.com';
const READY = saying('Ready=True');

describe('Warning events beside a good status', () => {
  const widget = made(WIDGET, { status: READY });
  const failing = (times, reason = 'SyncFailed', message = 'access denied') =>
    event(widget, reason, message, { first: 1800, last: 60, count: 17, ...times });

  test('are the cause while they keep coming', () => {
    const { status, cause } = judge([widget, failing()]);
    expect([status, cause.diagnosis]).toEqual(['Degraded', 'ControllerKeepsFailing']);
    expect(cause.message).toContain('access denied');
  });

  test.each([
    ['have stopped', [failing({ first: HOUR, last: 1500 })]],
    ['came twice', [failing({ count: 2 })]],
    ['came in one burst', [failing({ first: 70 })]],
    ['were followed by a success', [failing(), event(widget, 'Synced', 'done', { type: 'Normal', last: 30 })]],
    ['are lost races', [failing({}, 'UpdateFailed', 'the object has been modified')]],
    ['are an audit', [failing({}, 'PolicyViolation', 'validation error')]],
    ['are about backups', [failing({}, 'BackupFailed')]],
    ['name no failure', [failing({}, 'LowDisk', '80% used')]],
  ])('do not count if they %s', (_story, events) => {
    expect(judge([widget, ...events]).status).toBe('Healthy');
  });

  test.each([
    ['an edit', { manager: 'kubectl' }],
    ['a later status', { manager: 'operator', subresource: 'status' }],
  ])('do not count after %s', (_story, write) => {
    const metadata = { managedFields: [{ ...write, time: ago(20) }] };
    expect(judge([made(WIDGET, { status: READY, metadata }), failing()]).status).toBe('Healthy');
  });

  test.each([WIDGET, 'TargetGroupBinding.elbv2.k8s.aws'])('count for a %s with no status', (type) => {
    const silent = made(type);
    expect(judge([silent, event(silent, 'FailedNetworkReconcile', 'no group', { first: 900 })]).status).toBe(
      'Degraded',
    );
  });
});

test.each([
  ['Degraded', { 'example.com/sync-error': 'bucket is gone' }],
  ['Degraded', { 'example.com/status': 'Failed' }],
  ['Healthy', { 'example.com/status': 'Synced', 'example.com/on-error': 'fail', 'example.com/errors': 'ignore' }],
])('it is %s with the annotations %j', (wanted, annotations) => {
  expect(judge(made(WIDGET, { status: READY, metadata: { annotations } })).status).toBe(wanted);
});

test.each([
  ['Degraded', { connectionState: { status: 'Failed', message: 'no route' } }, {}],
  ['Degraded', { state: 'ERROR' }, {}],
  ['Healthy', { rule: [{ status: 'Disabled' }], website: { error: '404.html' }, access: { state: 'DENIED' } }, {}],
  ['Healthy', { alert: { state: 'Failed' } }, { alert: { state: 'Failed' } }],
])('a managed resource is %s when it observes %j', (wanted, atProvider, forProvider) => {
  expect(judge(made(WIDGET, { spec: { forProvider }, status: { ...READY, atProvider } })).status).toBe(wanted);
});

describe("a policy's ancestors", () => {
  const ancestor = (text, observedGeneration, age = HOUR) => ({
    conditions: [stated(text, age, { observedGeneration })],
  });

  test.each([
    ['Degraded', [ancestor('Accepted=True', 2), ancestor('Accepted=False/Conflicted', 2)]],
    ['Healthy', [ancestor('Accepted=True', 2, 5), ancestor('Accepted=False/Conflicted', 1)]],
    ['Progressing', [ancestor('Accepted=True', 2, 5), ancestor('Accepted=True', 1)]],
    ['Healthy', [ancestor('Accepted=True', 2), ancestor('Accepted=True', 1)]],
  ])('make it %s: %j', (wanted, ancestors) => {
    const metadata = { generation: 2, managedFields: [{ manager: 'kubectl', time: ago(100) }] };
    expect(judge(made(WIDGET, { metadata, status: { ancestors } })).status).toBe(wanted);
  });
});

test.each([
  ['Degraded', 'one', { 'cluster-name': 'one' }],
  ['Degraded', 'one', { 'ops.example.com/widget-name': 'one' }],
  ['Degraded', 'one-data', { 'example.com/cluster': 'one' }],
  ['Degraded', 'data', { 'app.kubernetes.io/instance': 'one', 'app.kubernetes.io/managed-by': 'widget-operator' }],
  ['Healthy', 'one', { app: 'one', 'app.kubernetes.io/instance': 'one', 'app.kubernetes.io/managed-by': 'Helm' }],
  ['Healthy', 'one', { 'cluster-name': 'two' }],
  ['Healthy', 'one', { 'other.io/cluster': 'one' }],
])('it is %s beside a failed Deployment %s labelled %j', (wanted, name, labels) => {
  const widget = made(WIDGET, { spec: { instances: 1 }, status: READY });
  expect(judge([widget, loneDeployment(0, { name, metadata: { labels } })]).status).toBe(wanted);
});

test('a user does not run the cluster whose name it shares', () => {
  const database = loneDeployment(0, { name: 'one', metadata: { labels: { 'cluster-name': 'one' } } });
  expect(judge([made('User.example.com', { status: READY }), database]).status).toBe('Healthy');
});

describe('a pod that runs but is not ready', () => {
  const counts = { desiredWorkerReplicas: 2, readyWorkerReplicas: 1 };
  const unready = running(HOUR, { ready: false });
  const family = (ownerStatus, states) => {
    const owner = made('WidgetService.example.com', { status: ownerStatus });
    const cluster = made(WIDGET, { owner, status: { state: 'ready', ...counts } });
    return [owner, cluster, ...states.map((state, index) => pod(`p${index}`, state, { metadata: ownedBy(cluster) }))];
  };

  test.each([
    ['Healthy', 'counts it and is Ready', { ...READY, cluster: counts }, [running(HOUR), unready]],
    ['Degraded', 'has not counted it', READY, [running(HOUR), unready]],
    ['Degraded', 'has no ready pod', { ...READY, cluster: counts }, [unready]],
    ['Degraded', 'has a pod that crashes', { ...READY, cluster: counts }, [running(HOUR), crashLooping()]],
  ])('leaves %s an owner that %s', (wanted, _story, status, states) => {
    expect(judge(family(status, states)).status).toBe(wanted);
  });

  test.each([
    ['Healthy', 'standby'],
    ['Degraded', 'replica'],
  ])('leaves its owner %s with the role %s', (wanted, role) => {
    const owner = made(WIDGET, { status: READY });
    const pods = [running(HOUR), unready].map((state, index) =>
      pod(`p${index}`, state, { metadata: { ...ownedBy(owner), labels: { role } } }),
    );
    expect(judge([owner, ...pods]).status).toBe(wanted);
    expect(blamed(judge([owner, ...pods, brokenPod({ owner })]))).toMatch(/^Pod/);
  });
});

describe('a load balancer', () => {
  const address = (more) => ({ loadBalancer: { ingress: [{ ip: '203.0.113.1', ...more }] } });
  const behind = [endpointSlice({ 'web-1-0': true }), ...deployment([running(HOUR)])];
  const balanced = (status) => service({ type: 'LoadBalancer' }, { status });
  const ingress = (status, annotations) =>
    object('networking.k8s.io/v1', 'Ingress', 'web', {
      metadata: { annotations },
      spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
      status,
    });

  test.each([
    ['Service', address()],
    ['Service', {}],
    ['Ingress', address()],
    ['Ingress', {}],
  ])('quotes its controller for a %s with the status %j', (kind, status) => {
    const objects = kind === 'Service' ? [balanced(status)] : [ingress(status), service()];
    const failure = event(objects[0], 'SyncLoadBalancerFailed', 'no subnet is tagged', { first: 900, count: 9 });
    const verdict = judge([...objects, ...behind, failure]);
    expect([verdict.status, blamed(verdict)]).toEqual(['Degraded', `${kind}/web`]);
    expect(verdict.cause.message).toContain('no subnet is tagged');
    expect(verdict.cause.fix).not.toMatch(/Install|publish/);
  });

  test.each([
    ['no pool matches', saying('RequestSatisfied=False/NoPool: no pool matches')],
    ['port 80: MixedProtocolNotSupported', address({ ports: [{ port: 80, error: 'MixedProtocolNotSupported' }] })],
  ])('is Degraded when its status says %s', (words, status) => {
    expect(judge([balanced(status), ...behind]).cause.message).toContain(words);
  });

  test.each([
    ['Degraded', { 'k8s1-a-shop-web-80-b': 'UNHEALTHY' }],
    ['Degraded', { 'k8s-be-30080--a': 'UNHEALTHY' }],
    ['Healthy', { 'k8s1-a-shop-web-80-b': 'HEALTHY', 'k8s1-a-kube-system-default-http-backend-80-c': 'UNHEALTHY' }],
  ])('makes an Ingress %s with the backends %j', (wanted, backends) => {
    const annotated = ingress(address(), { 'ingress.kubernetes.io/backends': JSON.stringify(backends) });
    expect(judge([annotated, service(), ...behind]).status).toBe(wanted);
  });

  test('is not blamed for pods that are down', () => {
    const annotated = ingress(address(), { 'ingress.kubernetes.io/backends': '{"k8s1-a-shop-web-80-b":"UNHEALTHY"}' });
    const down = [endpointSlice({ 'web-1-0': false }), ...deployment([crashLooping()])];
    expect(blamed(judge([annotated, service(), ...down]))).toBe('Pod/web-1-0');
  });
});

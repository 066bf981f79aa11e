import { describe, expect, test } from 'vitest';
import { ago, judge } from '../../support/judging.ts';
import { condition, event, listed, node, object, ownedBy, pod, unscheduledPod } from '../../support/objects.ts';

const HOSTNAME = 'kubernetes.io/hostname';
const SEEN = listed('Node', 'Event', 'Pod');
const CONTROL_PLANE = node('cp', {
  labels: { 'node-role.kubernetes.io/control-plane': '' },
  taints: [{ key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' }],
  allocatable: { memory: '64Gi' },
});
const GPU_TAINT = { key: 'dedicated', value: 'gpu', effect: 'NoSchedule' };
const UNREACHABLE = { key: 'node.kubernetes.io/unreachable', effect: 'NoSchedule' };

const asking = (requests) => ({ containers: [{ name: 'app', resources: { requests } }] });
const requiring = (...matchExpressions) => ({
  affinity: {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } },
  },
});
const pending = (spec, objections = '1 node(s) had untolerated taint(s)', more = {}) =>
  unscheduledPod('web', `0/9 nodes are available: ${objections}. preemption: 0/9 nodes are available.`, {
    age: 70,
    spec: { ...asking({ cpu: '100m' }), ...spec },
    ...more,
  });

function explain(...objects) {
  const { status, cause, suspect } = judge([...objects, SEEN]);
  return { status, ...(cause ?? suspect) };
}

describe('a pod that no node could ever take is Degraded after a minute', () => {
  test.each([
    [
      'a typo in a label',
      { nodeSelector: { 'kubernetes.io/os': 'linx' } },
      [node('a')],
      'NodeSelectorUnmatched',
      'kubernetes.io/os=linx, and no node that takes pods matches; did you mean linux?',
    ],
    [
      'another zone, which is no typo',
      { nodeSelector: { zone: 'eu-1b' } },
      [node('a', { labels: { zone: 'eu-1a' } })],
      'NodeSelectorUnmatched',
      /zone=eu-1b, and no node that takes pods matches$/,
    ],
    [
      'labels that are on different nodes',
      { nodeSelector: { disk: 'ssd', pool: 'db' } },
      [node('a', { labels: { disk: 'ssd' } }), node('b', { labels: { pool: 'db' } })],
      'NodeSelectorUnmatched',
      'disk=ssd and pool=db',
    ],
    [
      'an affinity that only the control plane meets',
      requiring({ key: 'state', operator: 'NotIn', values: ['maintenance'] }),
      [node('a', { labels: { state: 'maintenance' } })],
      'NodeAffinityUnmatched',
      'its node affinity asks for state!=maintenance',
    ],
    [
      'more memory than any worker has',
      asking({ memory: '32Gi' }),
      [node('a'), node('b', { allocatable: { memory: '24Gi' } })],
      'RequestExceedsNodes',
      'it asks for 32Gi of memory, and the largest node has 24Gi',
    ],
    [
      'containers that only fit one by one',
      { containers: ['a', 'b'].map((name) => ({ name, resources: { requests: { cpu: '2500m' } } })) },
      [node('a')],
      'RequestExceedsNodes',
      'it asks for 5 CPUs, and the largest node has 4',
    ],
    [
      'a pod-level request',
      { resources: { requests: { cpu: '6' } } },
      [node('a')],
      'RequestExceedsNodes',
      'it asks for 6 CPUs',
    ],
    [
      'a taint on the only node with the device',
      asking({ 'nvidia.com/gpu': '1' }),
      [node('a'), node('b', { taints: [GPU_TAINT], allocatable: { 'nvidia.com/gpu': '1' } })],
      'TaintNotTolerated',
      'Node/b has the taint dedicated=gpu:NoSchedule',
    ],
    [
      'a toleration of another value',
      { tolerations: [{ key: 'dedicated', value: 'db' }] },
      [node('a', { taints: [GPU_TAINT] })],
      'TaintNotTolerated',
      'Node/a has the taint dedicated=gpu:NoSchedule',
    ],
    [
      'the taint of a control plane that it selects',
      { nodeSelector: { [HOSTNAME]: 'cp' } },
      [node('a')],
      'TaintNotTolerated',
      'Node/cp has the taint node-role.kubernetes.io/control-plane:NoSchedule',
    ],
  ])('%s', (_, spec, nodes, diagnosis, words) => {
    const found = explain(pending(spec), CONTROL_PLANE, ...nodes);
    expect(found).toMatchObject({ status: 'Degraded', reason: 'Unschedulable', diagnosis });
    expect(found.message).toMatch(words);
    expect(explain(pending(spec, undefined, { age: 50 }), CONTROL_PLANE, ...nodes)).toMatchObject({
      status: 'Progressing',
      diagnosis,
    });
  });
});

describe('patience lasts while a node could still come', () => {
  const stuck = pending({ nodeSelector: { pool: 'gpu' } });
  const said = (reason, message, last = 1) => event(stuck, reason, message, { type: 'Normal', first: 65, last });

  test.each([
    ['an autoscaler adds one', [said('TriggeredScaleUp', 'pod triggered scale-up')], 'AwaitsScaleUp'],
    ['a node is starting', [node('new', { age: 200, ready: 'False' })], 'NodeSelectorUnmatched'],
    ['a node has just joined', [node('new', { age: 20 })], 'NodeSelectorUnmatched'],
    ['a node group is at its limit', [said('NotTriggerScaleUp', '1 max node group size reached')], 'AutoscalerAtLimit'],
    ['the node is cordoned', [node('b', { labels: { pool: 'gpu' }, unschedulable: true })], 'NodesCordoned'],
  ])('%s', (_, more, diagnosis) => {
    expect(explain(stuck, node('a'), ...more)).toMatchObject({ status: 'Progressing', diagnosis });
  });

  test('but not for an autoscaler that declines, or an old node that is down', () => {
    const declined = said('NotTriggerScaleUp', "pod didn't trigger scale-up: 1 node(s) didn't match");
    expect(explain(stuck, node('a'), declined, node('old', { ready: 'False' })).status).toBe('Degraded');
  });

  test("a failed scale-up is the cause, and the pod's selector is not", () => {
    const failed = said('FailedScaleUp', 'Node scale up in zones b failed: GCE quota exceeded. Pod is at risk.', 30);
    const found = explain(stuck, node('a'), failed, said('NotTriggerScaleUp', '1 in backoff after failed scale-up'));
    expect(found.message).toBe('No node fits it, and the autoscaler failed to add one: GCE quota exceeded');
    expect(found.fix).not.toMatch(/selector/i);
  });

  test('nothing is proven without events, without all nodes, or with the nodes of an older snapshot', () => {
    expect(judge([stuck, node('a'), listed('Node')]).status).toBe('Progressing');
    expect(judge([stuck, node('a'), listed('Event')]).status).toBe('Progressing');
    const { allocatable: _, ...status } = node('a').status;
    expect(explain(pending(asking({ cpu: '1' })), { ...node('a'), status }).status).toBe('Progressing');
  });
});

describe('the objection that covers the nodes it could use is followed', () => {
  const cordoned = (name) => node(name, { unschedulable: true });

  test('a cordoned control plane is not to be uncordoned', () => {
    const master = node('master', { labels: { 'kubernetes.io/role': 'master' }, unschedulable: true });
    expect(explain(pending(), master, node('a', { taints: [GPU_TAINT] })).steps.at(-1).command).toBe(
      'kubectl taint node a dedicated=gpu:NoSchedule-',
    );
    expect(explain(pending(), master, cordoned('a'), cordoned('b')).steps).toMatchObject([
      { command: 'kubectl uncordon a b' },
    ]);
  });

  test('its only node is down, which is then the cause', () => {
    const down = node('a', { ready: 'Unknown', taints: [UNREACHABLE] });
    expect(explain(pending({ nodeSelector: { [HOSTNAME]: 'a' } }), down, node('b'))).toMatchObject({
      kind: 'Node',
      name: 'a',
      diagnosis: 'KubeletDown',
    });
  });

  test.each([
    ['1 node(s) were unschedulable, 3 Insufficient cpu, 1 Insufficient memory', 'NodesFull', /100m CPU/, /memory/],
    ["1 node(s) had untolerated taint(s), 2 node(s) didn't have free ports", 'HostPortInUse', /hostPort/, /tolerat/],
    [
      "1 Insufficient cpu, 2 node(s) didn't match pod topology spread constraints",
      'TopologySpreadUnmet',
      /Spread/,
      /cpu/,
    ],
    [
      '1 node(s) were unschedulable, 3 node(s) had untolerated taint {db: yes}',
      'TaintNotTolerated',
      /db=yes/,
      /cordon/,
    ],
  ])('from the message alone: %s', (objections, diagnosis, words, notOffered) => {
    const { suspect } = judge(pending({}, objections));
    expect(suspect).toMatchObject({ diagnosis, message: expect.stringMatching(words) });
    expect(suspect.fix).not.toMatch(notOffered);
  });
});

describe('anti-affinity', () => {
  const term = { topologyKey: HOSTNAME, labelSelector: { matchLabels: { app: 'web' } } };
  const spec = { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } };
  const deployment = object('apps/v1', 'Deployment', 'web');
  const set = (name) => object('apps/v1', 'ReplicaSet', name, { metadata: ownedBy(deployment), spec: { replicas: 3 } });
  const stuck = pending(spec, "1 node(s) didn't match pod anti-affinity rules", { metadata: ownedBy(set('new')) });
  const beside = (metadata) =>
    explain(stuck, deployment, set('new'), set('old'), node('worker'), pod('other', undefined, { metadata }));

  test('between replicas counts the nodes', () => {
    expect(beside(ownedBy(set('new')))).toMatchObject({
      status: 'Degraded',
      message: expect.stringContaining('it needs 3 nodes and can use 1'),
      evidence: expect.arrayContaining(['In the way: other on worker']),
    });
  });

  test('is no failure while the partner is terminating', () => {
    expect(beside({ ...ownedBy(set('new')), deletionTimestamp: ago(-20) }).status).toBe('Progressing');
  });

  test('with the old revision asks for another strategy', () => {
    expect(beside(ownedBy(set('old'))).fix).toContain('maxUnavailable to 1');
  });

  test('with another workload names its labels', () => {
    expect(beside({}).message).toContain('away from pods with app=web');
  });
});

describe('a pod that no scheduler has answered', () => {
  const unanswered = (age, spec) => ({ ...pending(spec, '', { age }), status: { phase: 'Pending' } });
  const lease = (renewed) =>
    object('coordination.k8s.io/v1', 'Lease', 'kube-scheduler', {
      metadata: { namespace: 'kube-system', managedFields: [{ manager: 'kube-scheduler', time: ago(renewed) }] },
    });

  test('is quiet at first, then a suspect, and a failure if the Lease agrees', () => {
    expect(explain(unanswered(5)).diagnosis).toBeUndefined();
    expect(explain(unanswered(90), lease(2))).toMatchObject({ status: 'Progressing', diagnosis: 'SchedulerSilent' });
    expect(explain(unanswered(90), lease(100))).toMatchObject({ status: 'Degraded', diagnosis: 'SchedulerSilent' });
  });

  test('may name the wrong one', () => {
    expect(explain(unanswered(90, { schedulerName: 'default-sheduler' })).message).toContain('mean default-scheduler?');
  });
});

describe('devices', () => {
  const DRA = 'resource.k8s.io/v1';
  const claim = object(DRA, 'ResourceClaim', 'gpu', {
    spec: { devices: { requests: [{ exactly: { deviceClassName: 'gpu.example.com' } }] } },
  });
  const gpus = object(DRA, 'DeviceClass', 'gpu.example.com', {
    spec: { selectors: [{ cel: { expression: 'device.driver == "gpu.example.com"' } }] },
  });
  const stuck = pending({ resourceClaims: [{ resourceClaimName: 'gpu' }] }, '1 cannot allocate all claims');
  const seen = listed('DeviceClass.resource.k8s.io', 'ResourceSlice.resource.k8s.io');
  const slice = (driver) => object(DRA, 'ResourceSlice', 's', { spec: { driver } });

  test.each([
    [[], 'DeviceClass gpu.example.com does not exist'],
    [[gpus, slice('net.example.com')], 'no driver publishes any'],
    [[gpus, slice('gpu.example.com')], 'none that matches is free'],
  ])('%#: say what is lacking', (more, words) => {
    const { cause, suspect } = judge([stuck, claim, ...more, seen]);
    expect((cause ?? suspect).message).toContain(words);
  });

  test('a ResourceClaim that no pod uses is idle', () => {
    expect(judge([claim, gpus, seen])).toMatchObject({ status: 'Healthy', reason: 'Exists' });
  });
});

test.each([
  ['container runtime is down', 'ContainerRuntimeDown'],
  ['container runtime network not ready: cni plugin not initialized', 'NetworkPluginDown'],
])('a node that reports "%s" is diagnosed', (message, diagnosis) => {
  const broken = { ...node('a'), status: { conditions: [condition('Ready', 'False', 90, { message })] } };
  expect(judge(broken).cause.diagnosis).toBe(diagnosis);
});

test.each([
  ['every node lacks', 'Degraded', ''],
  ['a full node may have', 'Progressing', '1 Insufficient cpu, '],
])('a label to spread by that %s is %s after a minute', (_, status, full) => {
  const objections = `${full}${full ? 1 : 2} node(s) didn't match pod topology spread constraints (missing required label)`;
  expect(explain(pending({}, objections), node('a'), node('b'))).toMatchObject({
    status,
    diagnosis: 'TopologySpreadUnmet',
  });
});

test.each([
  ['was made with it', [], 'NodeNameUnknown'],
  ['was scheduled there', [condition('PodScheduled', 'True', 30)], undefined],
])('a pod on a node that does not exist, which %s', (_, conditions, diagnosis) => {
  const more = { age: 30, spec: { nodeName: 'worker-9' }, status: { phase: 'Pending', conditions } };
  expect(explain(object('v1', 'Pod', 'web', more), node('worker-1')).diagnosis).toBe(diagnosis);
});

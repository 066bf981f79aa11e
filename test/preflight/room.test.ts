import { expect, test } from 'vitest';
import { node, object } from '../support/objects.ts';
import { fails, outcome, PASSES, unplaced, warns, workload } from './support.ts';

const asking = (memory, { image = 'web:1', pod, ...more } = {}) =>
  workload(pod, { container: { image, resources: { requests: { memory } } }, ...more });
const quota = (hard, used = {}, more = {}) =>
  object('v1', 'ResourceQuota', 'team', { spec: { hard, ...more }, status: { used } });
const memory = (used, more) => quota({ 'requests.memory': '4Gi' }, { 'requests.memory': used }, more);
const running = (replicas) => asking('1Gi', { replicas, status: { replicas, availableReplicas: replicas } });
const range = (limit) => object('v1', 'LimitRange', 'sizes', { spec: { limits: [{ type: 'Container', ...limit }] } });
const claim = {
  metadata: { name: 'data' },
  spec: { storageClassName: '', resources: { requests: { storage: '1Gi' } } },
};
const database = workload({}, { kind: 'StatefulSet', name: 'db', replicas: 2, volumeClaimTemplates: [claim] });
const storage = quota({ 'requests.storage': '2Gi' }, { 'requests.storage': '1Gi' });
const highOnly = {
  scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['high'] }] },
};

test.each([
  ['is exactly filled', [asking('1Gi', { replicas: 3 })], [memory('1Gi')], PASSES],
  [
    'has no room for every replica',
    [asking('1Gi', { replicas: 4 })],
    [memory('1Gi')],
    fails('1Gi of 4Gi in use, and the source adds 4Gi'),
  ],
  ['has room for each but not both', [asking('3Gi'), asking('3Gi', { name: 'api' })], [memory('0')], fails('adds 6Gi')],
  ['is full of what is deployed again', [asking('1Gi', { replicas: 4 })], [memory('4Gi'), running(4)], PASSES],
  [
    'has no room to start a rollout',
    [asking('1Gi', { replicas: 2, image: 'web:2' })],
    [memory('4Gi'), running(2)],
    fails('one more pod'),
  ],
  ['lets an old pod go first', [asking('1Gi', { replicas: 4, image: 'web:2' })], [memory('4Gi'), running(4)], PASSES],
  ['is raised by the source', [asking('6Gi'), quota({ 'requests.memory': '8Gi' })], [memory('0')], PASSES],
  ['needs a request', [workload()], [memory('0')], fails('do not set requests.memory')],
  [
    "takes a LimitRange's default",
    [workload()],
    [memory('0'), range({ defaultRequest: { memory: '5Gi' } })],
    fails('adds 5Gi'),
  ],
  ['is full for a Job now', [asking('1Gi', { kind: 'Job' })], [memory('4Gi')], warns('its pod needs 1Gi')],
  ['is too small for a Job', [asking('5Gi', { kind: 'Job' })], [memory('0')], fails('its pod needs 5Gi')],
  ['is for other priorities', [asking('5Gi')], [memory('0', highOnly)], PASSES],
  ['is for its scope', [asking('5Gi')], [memory('0', { scopes: ['NotBestEffort'] })], fails('adds 5Gi')],
  ['has no room for the PVCs', [database], [storage], fails('requests.storage')],
  ['already counts one PVC', [database], [storage, object('v1', 'PersistentVolumeClaim', 'data-db-0')], PASSES],
  [
    'counts objects',
    [object('v1', 'ConfigMap', 'a')],
    [quota({ configmaps: '1' }, { configmaps: '1' })],
    fails('configmaps'),
  ],
])('a quota that %s', async (_, source, live, expected) => {
  expect(await outcome(source, live)).toMatch(expected);
});

const selecting = (more) => workload({ nodeSelector: { pool: 'gpu' }, ...more });
const tainted = node('gpu', { labels: { pool: 'gpu' }, taints: [{ key: 'gpu', effect: 'NoSchedule' }] });
const autoscaler = object('v1', 'ConfigMap', 'cluster-autoscaler-status', { metadata: { namespace: 'kube-system' } });
const apart = [{ topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'web' } } }];
const spreading = (whenUnsatisfiable) =>
  workload({ topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable }] });
const limitedTo = (memory) => workload({}, { container: { resources: { limits: { memory } } } });

test.each([
  ['is too large', asking('512Gi'), [], fails('it asks for 512Gi of memory, and the largest node has 16Gi')],
  ['is too large, beside an autoscaler', asking('512Gi'), [autoscaler], warns('512Gi')],
  ['selects no node', selecting(), [], fails('pool=gpu')],
  ['selects a tainted node', selecting(), [tainted], fails('taint gpu:NoSchedule')],
  ['tolerates that', selecting({ tolerations: [{ key: 'gpu', operator: 'Exists' }] }), [tainted], PASSES],
  [
    'selects a cordoned node',
    selecting(),
    [node('gpu', { labels: { pool: 'gpu' }, unschedulable: true })],
    warns('cordoned'),
  ],
  ['names no node', workload({ nodeName: 'worker-9' }), [], fails('nodeName is worker-9')],
  ['names a node', workload({ nodeName: 'gpu' }), [tainted], PASSES],
  ['spreads by a label that no node has', spreading('DoNotSchedule'), [], fails('spread by zone')],
  ['spreads by one that a node has', spreading('DoNotSchedule'), [node('b', { labels: { zone: 'b' } })], PASSES],
  ['only prefers to spread', spreading('ScheduleAnyway'), [], PASSES],
  ['has a memory limit in millibytes', limitedTo('128m'), [], fails('did you mean 128Mi?')],
  ['has a memory limit of 0, which is none', limitedTo('0'), [], PASSES],
  ['has its own scheduler', selecting({ schedulerName: 'volcano' }), [], warns('pool=gpu')],
  ['is of a DaemonSet', asking('512Gi', { kind: 'DaemonSet' }), [], PASSES],
  [
    'needs a node for each replica',
    workload(
      { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } } },
      { replicas: 3 },
    ),
    [],
    warns('needs 3 nodes'),
  ],
])('a pod that %s', async (_, source, live, expected) => {
  expect(await outcome(source, live)).toMatch(expected);
});

// test/cluster/preflight.test.ts compares each control, and each kind of limit, with the API server.
test.each([
  ['restricted', 'latest', fails('level restricted')],
  ['restricted', 'v1.7', PASSES],
  ['baseline', 'latest', PASSES],
])("the source's own namespace enforces %s of %s", async (level, version, expected) => {
  const labels = { 'pod-security.kubernetes.io/enforce': level, 'pod-security.kubernetes.io/enforce-version': version };
  const source = [
    workload({ securityContext: { runAsNonRoot: true } }),
    unplaced('v1', 'Namespace', 'shop', { metadata: { labels } }),
  ];
  expect(await outcome(source)).toMatch(expected);
});

test('a LimitRange names the amount that it refuses', async () => {
  expect(await outcome(asking('1Mi'), [range({ min: { memory: '8Mi' } })])).toMatch(
    fails('container app has a memory request of 1Mi, and the minimum is 8Mi'),
  );
});

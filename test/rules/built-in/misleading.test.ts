import { describe, expect, test } from 'vitest';
import { headerObject } from '../../../src/snapshot/header.ts';
import { ago, judge } from '../../support/judging.ts';
import {
  condition,
  crashLooping,
  deployment,
  ended,
  endpointSlice,
  event,
  object,
  ownedBy,
  pod,
  running,
  service,
} from '../../support/objects.ts';
import { verdict } from '../../support/process.ts';

// Objects that look well, or on their way, and are not; and the other way round.

describe('pods that are replaced without end', () => {
  const refusal = { phase: 'Failed', reason: 'SysctlForbidden', message: 'Pod was rejected' };
  const database = (generation = 1) =>
    object('apps/v1', 'StatefulSet', 'db', {
      metadata: { generation },
      status: { observedGeneration: generation, replicas: 1, updatedReplicas: 1 },
    });
  const deletions = (more) =>
    event(database(), 'SuccessfulDelete', 'delete Pod db-0 in StatefulSet db successful', { type: 'Normal', ...more });
  const fresh = pod('db-0', { state: {} }, { age: 1, metadata: ownedBy(database()) });
  fresh.status = { phase: 'Pending' };

  test('fail a StatefulSet, though each new pod looks like progress', () => {
    expect(judge([database(), fresh, deletions({ count: 12 })]).cause).toMatchObject({
      reason: 'PodFailed',
      fix: expect.stringContaining('kubectl events'),
    });
  });

  test('are not the pods of rollouts, of failures far apart, or one that is starting', () => {
    const starting = pod('db-0', running(1, { ready: false }), { age: 2, metadata: ownedBy(database()) });
    expect(judge([database(13), fresh, deletions({ count: 12 })]).status).toBe('Progressing');
    expect(judge([database(), fresh, deletions({ count: 3, first: 3500 })]).status).toBe('Progressing');
    expect(judge([database(), starting, deletions({ count: 12 })]).status).toBe('Progressing');
  });

  test('are counted by their creations where the controller tells of each deletion many times', () => {
    const told = (reason, message, count, first) =>
      event(database(), reason, message, { count, first, type: 'Normal' });
    const created = (count) =>
      judge([
        database(),
        fresh,
        deletions({ count: 13 }),
        told('RecreatingTerminatedPod', 'StatefulSet shop/db is recreating terminated Pod db-0', 13, 60),
        told('SuccessfulCreate', 'create Pod db-0 in StatefulSet db successful', count, 90),
        told('SuccessfulCreate', 'create Claim data-db-0 Pod db-0 in StatefulSet db success', 1, 91),
      ]).status;
    expect([created(3), created(4)]).toEqual(['Progressing', 'Degraded']);
  });

  test('are over for a pod that is ready again', () => {
    const set = { ...database(), spec: { replicas: 2 } };
    set.status = { ...set.status, replicas: 2, updatedReplicas: 2, readyReplicas: 1, availableReplicas: 1 };
    const next = { ...fresh, metadata: { ...fresh.metadata, name: 'db-1', uid: 'db-1' } };
    const back = pod('db-0', running(20), { age: 21, metadata: ownedBy(set) });
    expect(judge([set, back, next, deletions({ count: 5, last: 22 })]).status).toBe('Progressing');
  });

  test('do not fail a StatefulSet that has just been fixed', () => {
    const fixedAt = (age) => {
      const fixed = database(2);
      fixed.metadata.managedFields = [{ manager: 'kubectl', time: ago(age) }];
      return judge([fixed, fresh, deletions({ count: 40 })]).status;
    };
    expect([fixedAt(2), fixedAt(40)]).toEqual(['Progressing', 'Degraded']);
  });

  test('fail a DaemonSet once one node has lost three, and the last is the cause', async () => {
    const status = { observedGeneration: 1, desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 2 };
    const agent = object('apps/v1', 'DaemonSet', 'agent', { status });
    const refused = pod('agent-d', { state: {} }, { age: 2, metadata: ownedBy(agent), status: refusal });
    const lostOn = (...nodes) =>
      nodes.map((node, index) =>
        event(agent, 'FailedDaemonPod', `Found failed daemon pod shop/p${index} on node ${node}, will try to kill it`, {
          first: 10 + index,
          count: 1,
        }),
      );
    expect(judge([agent, refused, ...lostOn('a', 'a', 'a')]).cause?.name).toBe('agent-d');
    expect(judge([agent, refused, ...lostOn('a', 'b', 'c')]).status).toBe('Progressing');
    const besideReady = (age) => {
      const ready = pod('agent-e', running(age), { age, metadata: ownedBy(agent), spec: { nodeName: 'a' } });
      return judge([agent, ready, ...lostOn('a', 'a', 'a')]).status;
    };
    // The older one is what maxSurge keeps until a successor works.
    expect([besideReady(5), besideReady(900)]).toEqual(['Progressing', 'Degraded']);

    const targets = [{ apiVersion: 'apps/v1', kind: 'DaemonSet', ...agent.metadata }];
    const header = headerObject({
      formatVersion: 1,
      now: ago(0),
      targets,
      facts: [{ fact: 'list', group: '', kind: 'Node' }],
    });
    const withOnlyNode = async (name) => {
      const items = [header, agent, ...lostOn('a', 'a', 'a'), { apiVersion: 'v1', kind: 'Node', metadata: { name } }];
      return (await verdict(['check', '--from', '-'], { input: JSON.stringify(items) })).code;
    };
    expect([await withOnlyNode('a'), await withOnlyNode('b')]).toEqual([1, 3]);
  });
});

test('a Parallel StatefulSet is not failed by the revision that it is replacing', () => {
  const rolling = (podManagementPolicy) => {
    const set = object('apps/v1', 'StatefulSet', 'db', {
      spec: { replicas: 2, podManagementPolicy },
      status: { replicas: 2, updatedReplicas: 1, currentRevision: 'a', updateRevision: 'b' },
    });
    const of = (hash) => ({ ...ownedBy(set), labels: { 'controller-revision-hash': hash } });
    const fresh = pod('db-1', running(2, { ready: false }), { age: 3, metadata: of('b') });
    return judge([set, pod('db-0', crashLooping(), { metadata: of('a') }), fresh]).status;
  };
  expect([rolling('Parallel'), rolling('OrderedReady')]).toEqual(['Progressing', 'Degraded']);
});

describe('a Job', () => {
  test("in Kueue's queue is not paused on purpose", () => {
    const suspended = (labels) =>
      judge(
        object('batch/v1', 'Job', 'run', { metadata: { labels, creationTimestamp: ago(9) }, spec: { suspend: true } }),
      );
    expect(suspended({}).status).toBe('Suspended');
    expect(suspended({ 'kueue.x-k8s.io/queue-name': 'gpus' })).toMatchObject({
      status: 'Progressing',
      message: expect.stringContaining('gpus'),
    });
  });

  test('that was just resumed starts afresh', () => {
    const resumed = object('batch/v1', 'Job', 'run', { spec: { completions: 2 }, status: { startTime: ago(1) } });
    const done = pod('a', { state: ended(0, 3000) }, { metadata: ownedBy(resumed), status: { phase: 'Succeeded' } });
    expect(judge([resumed, done]).status).toBe('Progressing');
  });
});

describe('a CronJob', () => {
  const cronJob = (status, spec) => object('batch/v1', 'CronJob', 'sync', { spec, status });
  const run = (name, age, status) =>
    object('batch/v1', 'Job', name, { metadata: { ...ownedBy(cronJob()), creationTimestamp: ago(age) }, status });
  const success = run('sync-1', 900, { conditions: [condition('Complete', 'True', 890)] });

  test('that keeps no failed Jobs is not Healthy by an old success', () => {
    const lastRunAt = (age) => judge([cronJob({ lastScheduleTime: ago(age), lastSuccessfulTime: ago(890) }), success]);
    expect(lastRunAt(300)).toMatchObject({ status: 'Degraded', reason: 'LastRunFailed' });
    expect(lastRunAt(900).status).toBe('Healthy');
  });

  test('whose runs are each replaced before they end is not Healthy by the one at work', () => {
    const judged = (name, last, lastSuccessfulTime) => {
      const status = { lastScheduleTime: ago(30), lastSuccessfulTime, active: [{ name: 'sync-3' }] };
      const schedule = cronJob(status, { concurrencyPolicy: 'Replace' });
      const created = event(schedule, 'SuccessfulCreate', `Created job ${name}`, { type: 'Normal', first: last, last });
      return judge([schedule, success, run('sync-3', 30, { active: 1, startTime: ago(30) }), created]);
    };
    expect(judged('sync-2', 330, ago(890)).cause.fix).toContain('schedule');
    expect(judged('sync-3', 30, ago(890)).status).toBe('Healthy');
    expect(judged('sync-0', 1200, ago(890)).status).toBe('Healthy');
    expect(judged('sync-2', 330, undefined).status).toBe('Healthy');
  });
});

describe('an autoscaler', () => {
  const inactive = (reason, message) =>
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
      spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
      status: {
        conditions: [
          condition('AbleToScale', 'True', 3000),
          condition('ScalingActive', 'False', 3000, { reason, message }),
        ],
      },
    });

  test('whose target has just come up from zero gets time for its first samples', () => {
    const target = (age) =>
      deployment([running(age)], { status: { conditions: [condition('Available', 'True', age)] } });
    const starved = inactive('FailedGetResourceMetric', 'no metrics returned from resource metrics API');
    expect([20, 900].map((age) => judge([starved, ...target(age)]).status)).toEqual(['Progressing', 'Degraded']);
  });

  test('that shares its pods with another does not blame the metrics', () => {
    expect(judge(inactive('AmbiguousSelector', 'controlled by multiple HPAs')).cause).toMatchObject({
      reason: 'CannotScale',
      fix: expect.stringContaining('one autoscaler'),
    });
  });
});

describe('a claim', () => {
  test.each([
    ['20Gi', '10Gi', 'Degraded'],
    ['1Ti', '1000G', 'Degraded'],
    ['10G', '10Gi', 'Healthy'],
    ['1.5Gi', '1536Mi', 'Healthy'],
    ['1e9', '1G', 'Healthy'],
    ['1288490188800m', '1288490189', 'Healthy'],
    ['10Gi', undefined, 'Healthy'],
  ])('that asks for %s and has long had %s is %s', (wanted, given, status) => {
    const claim = object('v1', 'PersistentVolumeClaim', 'data', {
      metadata: { annotations: { 'volume.kubernetes.io/storage-provisioner': 'ebs.csi.aws.com' } },
      spec: { resources: { requests: { storage: wanted } } },
      status: { phase: 'Bound', capacity: { storage: given } },
    });
    expect(judge(claim).status).toBe(status);
    claim.metadata.annotations = {};
    expect(judge(claim).status, 'bound by hand').toBe('Healthy');
  });

  test.each([
    ['DeadlineExceeded', 'Progressing'],
    ['Aborted', 'Progressing'],
    ['InvalidArgument', 'Degraded'],
  ])('whose driver has answered %s for three minutes is %s', (code, status) => {
    const claim = object('v1', 'PersistentVolumeClaim', 'data', { metadata: { creationTimestamp: ago(200) } });
    const failure = event(claim, 'ProvisioningFailed', `rpc error: code = ${code} desc = no`, { first: 180 });
    expect(judge([claim, failure]).status).toBe(status);
  });

  test('that binds on first use, and whose class cannot be seen, never fails by time alone', () => {
    const claim = object('v1', 'PersistentVolumeClaim', 'data', {
      metadata: { creationTimestamp: ago(120) },
      spec: { storageClassName: 'gp3' },
    });
    expect(judge(claim, { deadline: 60_000 })).toMatchObject({ status: 'Unknown', reason: 'NotSeen' });
  });
});

describe('a Service with no pods', () => {
  const empty = [service(), endpointSlice({})];

  test('is idle once its task has finished', () => {
    const labels = { app: 'web', 'job-name': 'train' };
    const after = (phase, selector) =>
      judge([
        service({ selector }),
        empty[1],
        pod('p', { state: ended(0, 900) }, { metadata: { labels }, status: { phase } }),
      ]);
    expect(after('Succeeded', { 'job-name': 'train' })).toMatchObject({ status: 'Healthy', reason: 'Idle' });
    expect(after('Failed', { 'job-name': 'train' }).status).toBe('Degraded');
    expect(after('Succeeded', { app: 'web' }).status).toBe('Degraded');
  });

  test.each([
    ['apps/v1', 'ReplicaSet'],
    ['v1', 'ReplicationController'],
  ])("is idle before an operator's %s %s at zero", (apiVersion, kind) => {
    const spec = { replicas: 0, template: { metadata: { labels: { app: 'web' } } } };
    const under = (owner) => object(apiVersion, kind, 'web-1', { metadata: ownedBy(owner), spec });
    expect(judge([...empty, under(object('argoproj.io/v1alpha1', 'Rollout', 'web'))]).reason).toBe('Idle');
    // A Deployment's old revision has labels that its new one may have lost.
    expect(judge([...empty, under(object('apps/v1', 'Deployment', 'web'))]).reason).toBe('SelectorMatchesNothing');
    const rollout = object('argoproj.io/v1alpha1', 'Rollout', 'web');
    const relabelled = object(apiVersion, kind, 'web-2', {
      metadata: ownedBy(rollout),
      spec: { replicas: 1, template: { metadata: { labels: { app: 'shop' } } } },
    });
    expect(judge([...empty, under(rollout), relabelled]).reason).toBe('SelectorMatchesNothing');
  });
});

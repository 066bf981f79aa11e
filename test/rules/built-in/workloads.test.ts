import { describe, expect, test } from 'vitest';
import { ago, judge } from '../../support/judging.ts';
import {
  condition,
  crashLooping,
  deployment,
  ended,
  event,
  object,
  ownedBy,
  pod,
  running,
} from '../../support/objects.ts';

const up = running(3000);

describe('Deployment', () => {
  test('is Healthy when its pods are, and idle at zero', () => {
    expect(judge(deployment([up, up]))).toMatchObject({ status: 'Healthy', message: '2 of 2 pods are available' });
    expect(judge(deployment([]))).toMatchObject({ status: 'Healthy', reason: 'Idle' });
  });

  test('does not hide a crashing pod behind counts that look full', () => {
    const flapping = running(2, { restartCount: 5, lastState: ended(1, 3, 5) });
    expect(judge(deployment([up, flapping])).cause).toMatchObject({ kind: 'Pod', name: 'web-1-1' });
  });

  test('is not failed by an evicted pod that was replaced', () => {
    const [parent, set, live] = deployment([up]);
    const evicted = pod(
      'old',
      { state: ended(137, 900) },
      { metadata: ownedBy(set), status: { phase: 'Failed', reason: 'Evicted' } },
    );
    const verdict = judge([parent, set, live, evicted]);
    expect(verdict.status).toBe('Healthy');
    expect(verdict.children[0].children).toContainEqual(
      expect.objectContaining({ name: 'old', reason: 'Evicted', ignored: true }),
    );
  });

  test('takes neither health nor failure from an older generation', () => {
    const metadata = { generation: 2, managedFields: [{ manager: 'kubectl', time: ago(2) }] };
    for (const state of [up, crashLooping()]) {
      expect(judge(deployment([state], { metadata }))).toMatchObject({ status: 'Progressing', reason: 'NotObserved' });
    }
  });

  test('is not failed by the revision that it is replacing', () => {
    const revision = (number) => ({ annotations: { 'deployment.kubernetes.io/revision': number } });
    const [parent, old, crashing] = deployment([crashLooping()], { metadata: revision('2'), status: { replicas: 2 } });
    Object.assign(old.metadata, revision('1'));
    const fresh = { ...old, metadata: { ...old.metadata, name: 'web-2', ...revision('2') } };
    const starting = pod('web-2-0', running(5, { ready: false }), { age: 6, metadata: ownedBy(fresh) });
    expect(judge([parent, old, crashing, fresh, starting])).toMatchObject({
      status: 'Progressing',
      reason: 'RollingOut',
    });
  });

  test('is not overdue in the moment when its status lags behind a pod that has just become ready', () => {
    const [parent, set] = deployment([up], { status: { availableReplicas: 0 } });
    expect(judge([parent, set, pod('new', running(1), { age: 1, metadata: ownedBy(set) })]).status).toBe('Progressing');
  });

  test('with Recreate, blames the node of an old pod that will not go', () => {
    const spec = { replicas: 1, strategy: { type: 'Recreate' }, selector: { matchLabels: { app: 'web' } } };
    const [parent, old] = deployment([], { spec });
    old.spec = { replicas: 0 };
    const stuck = pod('old', up, { metadata: { ...ownedBy(old), deletionTimestamp: ago(900) } });
    const node = object('v1', 'Node', 'worker', { status: { conditions: [condition('Ready', 'Unknown', 1000)] } });
    expect(judge([parent, old, stuck, node]).cause).toMatchObject({ kind: 'Node', name: 'worker' });
  });

  test('finds the pods of its current revision in a file with no ReplicaSets', () => {
    const flapping = running(2, { restartCount: 5, lastState: ended(1, 3, 5) });
    const withCurrent = (name) => {
      const conditions = [condition('Progressing', 'True', 9, { message: `ReplicaSet "${name}" is progressing.` })];
      const spec = { selector: { matchLabels: { app: 'web' } } };
      return deployment([flapping], { spec, status: { conditions } }).filter(({ kind }) => kind !== 'ReplicaSet');
    };
    expect(judge(withCurrent('web-1')).cause.name).toBe('web-1-0');
    expect(judge(withCurrent('web-2')).status).toBe('Healthy');
  });

  test('alone in a file, is dated from its last scaling', () => {
    const [parent] = deployment([up], { spec: { replicas: 2 } });
    const scaled = event(parent, 'ScalingReplicaSet', 'Scaled up', { first: 3000, last: 10, type: 'Normal' });
    expect(judge([parent, scaled]).status).toBe('Progressing');
  });

  test.each([
    [[200, 100, 20], 'Degraded', 'refused-20'],
    [[100, 20], 'Progressing', undefined],
    [[3000, 2000, 20], 'Progressing', undefined],
  ])('whose pods of %j s ago were refused by their node is %s', (ages, status, blamed) => {
    const [parent, set, fresh] = deployment([running(2, { ready: false })], { age: 3 });
    const refusal = { metadata: ownedBy(set), status: { phase: 'Failed', reason: 'SysctlForbidden' } };
    const refused = ages.map((age) => pod(`refused-${age}`, { state: {} }, { age, ...refusal }));
    const verdict = judge([parent, set, fresh, ...refused]);
    expect([verdict.status, verdict.cause?.name]).toEqual([status, blamed]);
  });

  test('gives its pods its progressDeadlineSeconds', () => {
    const slow = deployment([running(100, { ready: false })], { age: 100, spec: { progressDeadlineSeconds: 60 } });
    expect(judge(slow).cause).toMatchObject({ kind: 'Pod', reason: 'NotReady' });
  });

  test("keeps its controller's timeout unless the user allows longer", () => {
    const timedOut = condition('Progressing', 'False', 100, {
      reason: 'ProgressDeadlineExceeded',
      lastUpdateTime: ago(100),
    });
    const objects = deployment([running(700, { ready: false })], {
      age: 700,
      spec: { progressDeadlineSeconds: 600 },
      status: { conditions: [timedOut] },
    });
    expect(judge(objects, { deadline: Infinity }).cause).toMatchObject({ kind: 'Pod', reason: 'NotReady' });
    expect(judge(objects, { deadline: 1_800_000 }).status).toBe('Progressing');
  });

  test('is Suspended when paused, unless its pods fail', () => {
    const paused = { spec: { paused: true }, status: { updatedReplicas: 0 } };
    expect(judge(deployment([up], paused))).toMatchObject({
      status: 'Suspended',
      message: expect.stringContaining('not been delivered'),
    });
    expect(judge(deployment([crashLooping()], paused)).status).toBe('Degraded');
  });

  test.each([
    ['pods "x" is forbidden: exceeded quota: team, requested: cpu=1', 'QuotaExceeded'],
    [
      'pods "x" is forbidden: error looking up service account: serviceaccount "app" not found',
      'ServiceAccountMissing',
    ],
    ['pods "x" is forbidden: violates PodSecurity "restricted:latest"', 'CreateRefused'],
  ])('says why no pod can be created: %s', (message, reason) => {
    const [parent, set] = deployment([], { spec: { replicas: 1 } });
    set.spec = { replicas: 1 };
    set.status.conditions = [condition('ReplicaFailure', 'True', 30, { message })];
    expect(judge([parent, set]).cause).toMatchObject({ kind: 'ReplicaSet', reason, evidence: [message] });
  });
});

test('a ReplicationController is judged by its pods', () => {
  const controller = object('v1', 'ReplicationController', 'rc', { spec: { replicas: 1 }, status: { replicas: 1 } });
  expect(judge([controller, pod('p', crashLooping(), { metadata: ownedBy(controller) })]).cause.name).toBe('p');
});

describe('StatefulSet and DaemonSet', () => {
  const fresh = { creationTimestamp: ago(30) };
  const set = (updateStrategy, updatedReplicas) =>
    object('apps/v1', 'StatefulSet', 'db', {
      metadata: fresh,
      spec: { replicas: 3, updateStrategy },
      status: { replicas: 3, readyReplicas: 3, updatedReplicas, currentRevision: 'a', updateRevision: 'b' },
    });
  const daemons = (type, status) =>
    object('apps/v1', 'DaemonSet', 'agent', {
      metadata: fresh,
      spec: { updateStrategy: { type } },
      status: { observedGeneration: 1, desiredNumberScheduled: 2, numberAvailable: 2, ...status },
    });

  test.each([
    ['a rolling update under way', set({ type: 'RollingUpdate' }, 2), 'Progressing', 'RollingOut'],
    ['a partition that is reached', set({ rollingUpdate: { partition: 2 } }, 1), 'Healthy', 'Ready'],
    ['a partition that is not reached', set({ rollingUpdate: { partition: 1 } }, 1), 'Progressing', 'RollingOut'],
    ['a StatefulSet on OnDelete', set({ type: 'OnDelete' }, 0), 'Healthy', 'Ready'],
    [
      'a DaemonSet that is rolling',
      daemons('RollingUpdate', { updatedNumberScheduled: 1 }),
      'Progressing',
      'RollingOut',
    ],
    ['a DaemonSet on OnDelete', daemons('OnDelete', { updatedNumberScheduled: 1 }), 'Healthy', 'Ready'],
    [
      'a DaemonSet on OnDelete that is short',
      daemons('OnDelete', { numberAvailable: 1 }),
      'Progressing',
      'ReplicasUnavailable',
    ],
    ['a DaemonSet with no node', daemons('RollingUpdate', { desiredNumberScheduled: 0 }), 'Healthy', 'Idle'],
  ])('%s', (_, workload, status, reason) => {
    expect(judge(workload)).toMatchObject({ status, reason });
  });

  test('says that a broken pod of an old revision has to be deleted', () => {
    const stuck = set({}, 0);
    const old = pod('db-0', crashLooping(), {
      metadata: { ...ownedBy(stuck), labels: { 'controller-revision-hash': 'a' } },
    });
    expect(judge([stuck, old]).cause.fix).toContain('kubectl delete pod/db-0 -n shop');
    expect(judge([set({ rollingUpdate: { partition: 1 } }, 2), old]).cause.fix).toContain('kubectl logs');
  });

  test('a partition counts from the first ordinal', () => {
    const numbered = set({ rollingUpdate: { partition: 1 } }, 1);
    numbered.spec.ordinals = { start: 5 };
    const metadata = { ...ownedBy(numbered), labels: { 'controller-revision-hash': 'a' } };
    const fixFor = (name) => judge([numbered, pod(name, crashLooping(), { metadata })]).cause.fix;
    expect(fixFor('db-5')).toContain('kubectl logs');
    expect(fixFor('db-6')).toContain('kubectl delete pod/db-6');
  });

  test('a StatefulSet waits for a pod that will not go', () => {
    const waitingSet = set({}, 2);
    const stuck = pod('db-2', up, { metadata: { ...ownedBy(waitingSet), deletionTimestamp: ago(900) } });
    expect(judge([waitingSet, stuck]).cause).toMatchObject({ name: 'db-2', reason: 'Terminating' });
  });

  test('a rollback is not over while a pod of the abandoned revision runs', () => {
    const rolledBack = set({}, 2);
    rolledBack.status.updateRevision = 'a';
    expect(judge(rolledBack)).toMatchObject({ status: 'Progressing', reason: 'RollingOut' });
  });
});

describe('Job and CronJob', () => {
  const job = (status, metadata = {}, name = 'run') => object('batch/v1', 'Job', name, { metadata, status });
  const attempt = (parent, name, age) =>
    pod(
      name,
      { state: ended(3, age) },
      { age: age + 2, metadata: ownedBy(parent), spec: { restartPolicy: 'Never' }, status: { phase: 'Failed' } },
    );
  const failed = { conditions: [condition('Failed', 'True', 50, { reason: 'BackoffLimitExceeded' })] };
  const complete = { conditions: [condition('Complete', 'True', 50)] };

  test('a failed attempt does not fail a Job that goes on, until it has repeated', () => {
    const retrying = job({ failed: 1 });
    expect(judge([retrying, attempt(retrying, 'a', 90)])).toMatchObject({
      status: 'Progressing',
      patience: 'struggling',
    });
    const attempts = [attempt(retrying, 'a', 90), attempt(retrying, 'b', 60), attempt(retrying, 'c', 5)];
    expect(judge([retrying, ...attempts]).cause.name).toBe('c');
    const atWork = pod('d', running(2000), { metadata: ownedBy(retrying) });
    expect(judge([retrying, ...attempts, atWork])).toMatchObject({ status: 'Progressing', deadline: null });
  });

  test('an attempt whose phase has not caught up with its failure is only an attempt', () => {
    const retrying = job({ active: 1 });
    const ending = attempt(retrying, 'a', 1);
    ending.status.phase = 'Running';
    expect(judge([retrying, ending])).toMatchObject({ status: 'Progressing', reason: 'JobRetrying' });
  });

  test('pods that fail side by side, or are preempted, are not repeated attempts', () => {
    const retrying = job({ failed: 3 });
    const attempts = ['a', 'b', 'c'].map((name) => attempt(retrying, name, 5));
    expect(judge([{ ...retrying, spec: { parallelism: 3 } }, ...attempts]).status).toBe('Progressing');
    for (const { status } of attempts) status.conditions.push(condition('DisruptionTarget', 'True', 6));
    expect(judge([retrying, ...attempts]).status).toBe('Progressing');
  });

  test('a failed Job blames the pod that its policy names, and none whose index succeeded later', () => {
    const message = 'Container app for pod shop/a failed with exit code 3 matching FailJob rule at index 0';
    const stopped = job({ conditions: [condition('Failed', 'True', 5, { reason: 'PodFailurePolicy', message })] });
    const pods = [attempt(stopped, 'a', 90), attempt(stopped, 'b', 60), attempt(stopped, 'c', 30)];
    expect(judge([stopped, ...pods]).cause.name).toBe('a');
    for (const { metadata } of pods.slice(1)) metadata.labels = { 'batch.kubernetes.io/job-completion-index': '1' };
    pods[2].status.phase = 'Succeeded';
    expect(judge([job(failed), ...pods]).cause.name).toBe('a');
  });

  test('a complete Job is Healthy whatever its earlier attempts', () => {
    const done = job(complete);
    expect(judge([done, attempt(done, 'a', 90)]).status).toBe('Healthy');
  });

  const cronJob = (status = {}, spec = {}) =>
    object('batch/v1', 'CronJob', 'nightly', { spec: { schedule: '@daily', ...spec }, status });
  const run = (status, age) => job(status, { ...ownedBy(cronJob()), creationTimestamp: ago(age) }, `run-${age}`);

  test.each([
    ['that has not run', [cronJob()], 'Healthy'],
    ['that is suspended', [cronJob({}, { suspend: true }), run(failed, 100)], 'Suspended'],
    ['whose last run failed', [cronJob(), run(complete, 200), run(failed, 100)], 'Degraded'],
    ['that has succeeded since', [cronJob(), run(failed, 200), run(complete, 100)], 'Healthy'],
    ['whose later success was cleaned up', [cronJob({ lastSuccessfulTime: ago(50) }), run(failed, 200)], 'Healthy'],
    ['with a run at work', [cronJob(), run({ active: 1, startTime: ago(100) }, 100)], 'Healthy'],
    [
      'whose status shows a run that did not succeed',
      [cronJob({ lastScheduleTime: ago(300), lastSuccessfulTime: ago(900) })],
      'Degraded',
    ],
    [
      'that cannot create Jobs',
      [cronJob(), event(cronJob(), 'FailedCreate', 'exceeded quota', { first: 300 })],
      'Degraded',
    ],
    [
      'whose run is stuck',
      [cronJob(), run({}, 100), pod('p', crashLooping(), { metadata: ownedBy(run({}, 100)) })],
      'Degraded',
    ],
    ['that missed its time', [cronJob(), event(cronJob(), 'MissSchedule', 'Missed', { first: 300 })], 'Degraded'],
    [
      'of a cluster that records no successes',
      [{ ...cronJob({ lastScheduleTime: ago(300) }), apiVersion: 'batch/v1beta1' }],
      'Healthy',
    ],
  ])('a CronJob %s', (_, objects, status) => {
    expect(judge(objects).status).toBe(status);
  });

  test.each([
    ['Forbid', 4, 1, 0.1, 'Degraded'],
    ['Allow', 4, 1, 0.1, 'Healthy'],
    ['Forbid', 4, 24, 0.1, 'Healthy'],
    ['Forbid', 5, 2, 1.9, 'Healthy'],
    ['Forbid', 0.5, 0.1, 0.01, 'Healthy'],
  ])(
    '%s with a run of %d h, every %d h, that used to take %d h: %s',
    (concurrencyPolicy, age, period, usual, status) => {
      const before = run(
        { conditions: [condition('Complete', 'True', (age + period - usual) * 3600)] },
        (age + period) * 3600,
      );
      const atWork = run({ active: 1, startTime: ago(age * 3600) }, age * 3600);
      expect(judge([cronJob({}, { concurrencyPolicy }), before, atWork]).status).toBe(status);
    },
  );
});

describe('autoscalers and budgets', () => {
  const autoscaler = (...conditions) =>
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
      spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' } },
      status: { conditions },
    });
  const able = condition('AbleToScale', 'True', 900);
  const inactive = (age, reason, message) => condition('ScalingActive', 'False', age, { reason, message });
  const budget = (status) =>
    object('policy/v1', 'PodDisruptionBudget', 'web', {
      spec: { selector: { matchLabels: { app: 'web' } } },
      status: { expectedPods: 2, desiredHealthy: 2, ...status },
    });

  test.each([
    [
      'a short gap in metrics',
      autoscaler(able, inactive(90, 'FailedGetResourceMetric')),
      'Progressing',
      'MetricsUnavailable',
    ],
    [
      'a long gap in metrics',
      autoscaler(able, inactive(400, 'FailedGetResourceMetric')),
      'Degraded',
      'MetricsUnavailable',
    ],
    [
      'pods with no request',
      autoscaler(able, inactive(30, 'FailedGetResourceMetric', 'missing request for cpu')),
      'Degraded',
      'MetricsUnavailable',
    ],
    ['a target at zero', autoscaler(able, inactive(400, 'ScalingDisabled')), 'Healthy', 'Idle'],
    [
      'no target',
      autoscaler(condition('AbleToScale', 'False', 30, { reason: 'FailedGetScale' })),
      'Degraded',
      'CannotScale',
    ],
    ['a budget that is met', budget({ currentHealthy: 2 }), 'Healthy', 'Ready'],
    ['a budget that has long been unmet', budget({ currentHealthy: 1 }), 'Degraded', 'BudgetUnmet'],
  ])('%s', (_, subject, status, reason) => {
    expect(judge(subject)).toMatchObject({ status, reason });
  });

  test('an autoscaler with no samples blames the pod that crashes', () => {
    const starved = autoscaler(
      able,
      inactive(400, 'FailedGetResourceMetric', 'no metrics returned from resource metrics API'),
    );
    expect(judge([starved, ...deployment([crashLooping()])]).cause.name).toBe('web-1-0');
  });

  test('an unmet budget blames the pod', () => {
    expect(judge([budget({ currentHealthy: 1 }), pod('p', crashLooping())]).cause.name).toBe('p');
  });
});

import { describe, expect, test } from 'vitest';
import { ago, blamed, judge } from '../../support/judging.ts';
import {
  condition,
  deployment,
  ended,
  event,
  made,
  object,
  ownedBy,
  pod,
  running,
  saying,
  stated,
  waiting,
} from '../../support/objects.ts';

// What the kubelet and the controllers really write. The objects are model-labelled.

const has = (words: string): unknown => expect.stringContaining(words);
const POLICY = 'admission webhook "validation.gatekeeper.sh" denied the request: [team-label] has no team';

describe('a pod that its node stopped', () => {
  const LOW = 'The node was low on resource: memory. Threshold quantity: 100Mi, available: 8Mi. ';
  const SHUTDOWN = 'Pod was terminated in response to imminent node shutdown.';
  const REJECTED = 'Pod was rejected: Pod was rejected as the node is shutting down.';
  const byKubelet = (message: string) => saying(`DisruptionTarget=True/TerminationByKubelet: ${message}`);
  const clean = (status = {}, more = {}, name = 'p') =>
    pod(name, { state: ended(0, 5) }, { status: { phase: 'Succeeded', ...status }, ...more });

  test.each([
    ['Evicted', byKubelet(LOW), 'Request as much'],
    ['PodFailed', byKubelet(SHUTDOWN), 'shut down'],
    ['PodFailed', { reason: 'Terminated', message: SHUTDOWN }, 'shut down'],
  ])('is %s although it exited with 0', (reason, status, fix) => {
    expect(judge(clean(status))).toMatchObject({ status: 'Degraded', reason, cause: { fix: has(fix) } });
  });

  test('for its own storage limit has only an event to say so', () => {
    const stopped = clean({}, { spec: { restartPolicy: 'Always' } });
    expect(judge(stopped)).toMatchObject({ status: 'Degraded', reason: 'PodFailed' });
    const evicted = event(stopped, 'Evicted', 'Usage of EmptyDir volume "tmp" exceeds the limit "1Gi". ');
    expect(judge([stopped, evicted]).cause).toMatchObject({ reason: 'Evicted', fix: has('storage limit') });
  });

  test('counts as a success if it is a task, as it does for its Job', () => {
    const task = clean(byKubelet(LOW), { metadata: { labels: { 'job-name': 'import' } } });
    expect(judge(task)).toMatchObject({ status: 'Healthy', reason: 'Completed', notes: [has('low on resource')] });
  });

  test.each([
    ['NodeShutdown', REJECTED, 'shut down'],
    ['Evicted', 'The node was low on resource: pids. ', 'process IDs'],
    ['Evicted', 'The node was low on resource: inodes. ', 'describe node'],
    ['Evicted', 'Pod was rejected: The node had condition: [PIDPressure]. ', 'process IDs'],
    ['UnexpectedAdmissionError', 'Pod was rejected: Update plugin resources failed due to x', 'describe node'],
    ['Preempting', 'Preempted in order to admit critical pod', 'critical pod'],
    ['NodeAffinity', 'Pod Predicate NodeAffinity failed', 'what its node allows'],
  ])('with %s, "%s", has a fix that fits', (reason, message, fix) => {
    expect(judge(pod('p', { state: {} }, { status: { phase: 'Failed', reason, message } })).cause.fix).toContain(fix);
  });

  const replacedThrice = (status: object, metadata = {}) => {
    const objects = deployment([waiting('ContainerCreating', '')], { age: 5 });
    const more = { age: 30, metadata: { ...ownedBy(objects[1]), ...metadata } };
    return judge([...objects, ...['a', 'b', 'c'].map((name) => clean(status, more, name))]);
  };

  test('again and again fails its Deployment, whatever the exit code', () => {
    expect(replacedThrice(byKubelet(LOW))).toMatchObject({ status: 'Degraded', cause: { reason: 'Evicted' } });
  });

  test('because it was deleted does not fail its Deployment', () => {
    expect(
      replacedThrice(saying('DisruptionTarget=True/EvictionByEvictionAPI'), { deletionTimestamp: ago(-20) }).status,
    ).toBe('Progressing');
  });

  test('by shutting down does not fail its Deployment', () => {
    expect(replacedThrice({ phase: 'Failed', reason: 'NodeShutdown', message: REJECTED }).status).toBe('Progressing');
  });

  test('again and again fails its DaemonSet, whatever the exit code', () => {
    const counts = { observedGeneration: 1, desiredNumberScheduled: 1, updatedNumberScheduled: 1 };
    const set = made('DaemonSet.apps', { age: 100, status: counts });
    const said = 'Found succeeded daemon pod shop/one-x on node worker, will try to delete it';
    const losses = event(set, 'SucceededDaemonPod', said, { first: 90, count: 4, type: 'Normal' });
    expect(judge([set, losses])).toMatchObject({ status: 'Degraded', reason: 'PodFailed' });
  });
});

describe('a Deployment', () => {
  const refused = (why: string, metadata = {}) =>
    deployment([running(3000)], {
      metadata: { generation: 2, ...metadata },
      status: saying(`Progressing=False/ReplicaSetCreateError: Failed to create new replica set "web-2": ${why}`),
    });

  test('whose ReplicaSet is refused says why, although its generation is never observed', () => {
    expect(judge(refused(POLICY)).cause).toMatchObject({ reason: 'CreateRefused', message: has('team-label') });
    expect(judge(refused('exceeded quota: team')).cause).toMatchObject({ evidence: [has('exceeded quota')] });
  });

  test('whose ReplicaSet was refused gets time after an edit', () => {
    const managedFields = [{ manager: 'kubectl', time: ago(1) }];
    expect(judge(refused(POLICY, { managedFields })).status).toBe('Progressing');
  });

  const undeletable = saying(`ReplicaFailure=True/FailedDelete: ${POLICY}`);

  test('is not scaled to zero while its pods cannot be deleted', () => {
    const [parent, set, live] = deployment([running(3000)], { spec: { replicas: 0 } });
    const stuck = { ...set, spec: { ...set.spec, replicas: 0 }, status: { ...set.status, ...undeletable } };
    expect(judge([parent, stuck, live])).toMatchObject({ status: 'Degraded', cause: { reason: 'CannotScale' } });
  });

  test('does not take a refused deletion for a refused creation', () => {
    const [parent] = deployment([running(3000)], { status: { replicas: 2, ...undeletable } });
    expect(judge(parent).reason).not.toBe('CreateRefused');
  });
});

test('a StatefulSet that waits for its old PVC to go blames the PVC', () => {
  const set = made('StatefulSet.apps', { name: 'db', spec: { replicas: 1 }, status: { observedGeneration: 1 } });
  const said = 'create Pod db-0 in StatefulSet db failed error: pvc data-db-0 is being deleted';
  const metadata = { deletionTimestamp: ago(3000), finalizers: ['example.com/backup'] };
  const pvc = object('v1', 'PersistentVolumeClaim', 'data-db-0', { metadata, status: { phase: 'Bound' } });
  const verdict = judge([set, event(set, 'FailedCreate', said, { first: 3000 }), pvc]);
  expect(blamed(verdict)).toBe('PersistentVolumeClaim/data-db-0');
});

test('a CronJob whose Jobs are refused names the policy', () => {
  const cronJob = made('CronJob.batch', { spec: { schedule: '@hourly' } });
  const refusal = event(cronJob, 'FailedCreate', `Error creating job: ${POLICY}`, { first: 300 });
  expect(judge([cronJob, refusal]).cause).toMatchObject({ reason: 'NotScheduling', diagnosis: 'PolicyRefuses' });
});

describe('an autoscaler', () => {
  const unable = (text: string, age: number) =>
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
      spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' } },
      status: { conditions: [stated(`AbleToScale=False/${text}`, age)] },
    });

  test('that cannot write the scale is dated by its events, as each try renews the condition', () => {
    const hpa = unable('FailedUpdateScale: denied', 5);
    const tries = (first: number, count: number) => event(hpa, 'FailedRescale', 'New size: 3', { first, count });
    expect(judge([hpa, tries(600, 40)]).status).toBe('Degraded');
    expect(judge([hpa, tries(3000, 2)]).status).toBe('Progressing');
  });

  test('is not told to create a target that only could not be read', () => {
    expect(judge(unable('FailedGetScale: Unauthorized', 40)).status).toBe('Progressing');
    expect(judge(unable('FailedGetScale: Unauthorized', 400)).cause.fix).not.toContain('Create');
    expect(judge(unable('FailedGetScale: deployments/scale.apps "web" not found', 400)).cause.fix).toContain('Create');
  });
});

test('a budget that cannot count its pods blocks drains', () => {
  const status = { observedGeneration: 1, currentHealthy: 2, expectedPods: 0, disruptionsAllowed: 0 };
  const verdict = judge(made('PodDisruptionBudget.policy', { status }));
  expect(verdict.message).not.toContain('no pods');
  expect(verdict.advisories).toMatchObject([{ reason: 'BudgetBlocksDrain', fix: has('minAvailable') }]);
});

describe('a PVC', () => {
  const pvc = (spec: object, status: object, age = 3600) => made('PersistentVolumeClaim', { age, spec, status });

  test('that is Lost because another has its volume does not call the volume gone', () => {
    const lost = pvc({ volumeName: 'disk' }, { phase: 'Lost' });
    const volume = made('PersistentVolume', { name: 'disk', namespace: null, status: { phase: 'Bound' } });
    for (const proof of [volume, event(lost, 'ClaimMisbound', 'Two claims are bound to the same volume')])
      expect(judge([lost, proof])).toMatchObject({ reason: 'VolumeLost', message: has('another PVC') });
    expect(judge(pvc({}, { phase: 'Lost' })).message).not.toContain('undefined');
  });

  test.each(['Infeasible', 'Pending'])('whose %s change of class was taken back is Healthy', (status) => {
    const left = {
      phase: 'Bound',
      modifyVolumeStatus: { status, targetVolumeAttributesClassName: 'gold' },
      ...saying('ModifyVolumeError=True/InvalidArgument'),
    };
    expect(judge(pvc({}, left)).status).toBe('Healthy');
    expect(judge(pvc({ volumeAttributesClassName: 'gold' }, left)).status).toBe('Degraded');
  });

  test('whose change outlasts one call to the driver is still under way', () => {
    const conditions = [
      condition('ModifyingVolume', 'True', 100),
      stated('ModifyVolumeError=True/DeadlineExceeded', 90),
    ];
    const status = { phase: 'Bound', modifyVolumeStatus: { status: 'InProgress' }, conditions };
    expect(judge(pvc({ volumeAttributesClassName: 'gold' }, status))).toMatchObject({ reason: 'Resizing' });
  });

  test.each([
    'VolumeSnapshot by Name nightly: snapshot nightly is not Ready',
    'PersistentVolumeClaim by Name seed: the PVC DataSource seed must have a status of Bound.  Got {Pending}',
  ])('waits for its source: %s', (why) => {
    const copy = pvc({ storageClassName: 'fast' }, { phase: 'Pending' }, 100);
    const said = `failed to provision volume with StorageClass "fast": error getting handle for DataSource Type ${why}`;
    const verdict = judge([copy, event(copy, 'ProvisioningFailed', said, { first: 99 })]);
    expect(verdict).toMatchObject({ status: 'Progressing', reason: 'Provisioning', message: has('copies') });
  });
});

describe("a pod's volume", () => {
  const stuck = pod('p', waiting('ContainerCreating'), { age: 100 });

  test('that cannot be mounted shows what mount printed', () => {
    const said =
      'MountVolume.SetUp failed for volume "data" : mount failed: exit status 32\nMounting command: mount\nMounting arguments: -t nfs a:/b /c\nOutput: mount.nfs: access denied by server\n';
    const { cause } = judge([stuck, event(stuck, 'FailedMount', said, { first: 99 })]);
    expect(cause.message).toBe('Its volume data cannot be mounted: mount.nfs: access denied by server');
  });

  test('is held by any staying pod of those that use it', () => {
    const said = 'Multi-Attach error for volume "pvc-1" Volume is already used by pod(s) gone, old';
    const { cause } = judge([stuck, event(stuck, 'FailedAttachVolume', said, { first: 99 }), pod('old')]);
    expect(cause.message).toContain('pod old holds it');
  });
});

import { describe, expect, test } from 'vitest';
import { ago, judge } from '../../support/judging.ts';
import {
  condition,
  crashLooping,
  ended,
  event,
  object,
  ownedBy,
  pod,
  running,
  unscheduledPod,
  waiting,
} from '../../support/objects.ts';

const probed = { container: { readinessProbe: { httpGet: {} } } };

describe('role', () => {
  const never = (metadata) => pod('p', running(100), { metadata, spec: { restartPolicy: 'Never' } });
  const under = (apiVersion, kind) => ownedBy(object(apiVersion, kind, 'owner'));

  test.each([
    ['no owner', {}],
    ['a virtual machine', under('kubevirt.io/v1', 'VirtualMachineInstance')],
    ['a runner', under('actions.github.com/v1alpha1', 'EphemeralRunner')],
    [
      'a ReplicaSet, and a hook annotation',
      { ...under('apps/v1', 'ReplicaSet'), annotations: { 'helm.sh/hook': 'pre-install' } },
    ],
    ['the hook type Skip', { annotations: { 'argocd.argoproj.io/hook': 'Skip' } }],
    [
      'a Job, but the service annotation',
      { ...under('batch/v1', 'Job'), annotations: { 'kube-verdict/lifecycle': 'service' } },
    ],
  ])('a running pod with %s is a service', (_, metadata) => {
    expect(judge(never(metadata))).toMatchObject({ status: 'Healthy', reason: 'Ready' });
  });

  test.each([
    ['a Job', under('batch/v1', 'Job')],
    ['a workflow', under('argoproj.io/v1alpha1', 'Workflow')],
    ['a TaskRun', under('tekton.dev/v1', 'TaskRun')],
    ['a Helm hook', { annotations: { 'helm.sh/hook': 'pre-install' } }],
    ['the task annotation', { annotations: { 'kube-verdict/lifecycle': 'task' } }],
  ])('a running pod with %s is a task, with no deadline', (_, metadata) => {
    expect(judge(never(metadata), { deadline: 1000 })).toMatchObject({
      status: 'Progressing',
      reason: 'Running',
      deadline: null,
    });
  });

  test('a hook annotation on the owner makes a task', () => {
    const owner = object('example.io/v1', 'Migration', 'm', {
      metadata: { annotations: { 'argocd.argoproj.io/hook': 'PreSync' } },
    });
    expect(judge([never(ownedBy(owner)), owner]).reason).toBe('Running');
  });

  test('an override makes a task', () => {
    const overrides = [{ match: { kind: 'pods', labels: { app: 'web' } }, lifecycle: 'task' }];
    expect(judge(never({}), { overrides }).reason).toBe('Running');
  });

  test("a task's deadline is its activeDeadlineSeconds", () => {
    const task = pod('p', running(100), {
      metadata: under('batch/v1', 'Job'),
      spec: { activeDeadlineSeconds: 300 },
      status: { startTime: ago(100) },
    });
    expect(judge(task).deadline).toBe(ago(-200));
  });

  test('a task that only a mesh sidecar keeps alive is blocked', () => {
    const containerStatuses = [
      { name: 'app', state: ended(0, 60) },
      { name: 'istio-proxy', ...running(100) },
    ];
    const task = pod('p', running(100), {
      metadata: under('batch/v1', 'Job'),
      spec: { restartPolicy: 'Never' },
      status: { containerStatuses },
    });
    expect(judge(task)).toMatchObject({
      status: 'Degraded',
      cause: { reason: 'SidecarKeepsTaskAlive', message: expect.stringContaining('istio-proxy') },
    });
  });
});

describe('crashes', () => {
  const restarted = (restartCount, upFor, lastRun, more) =>
    running(upFor, { restartCount, lastState: ended(1, upFor + 1, lastRun), ...more });

  test.each([
    [
      'down after one crash',
      waiting('CrashLoopBackOff', '', { restartCount: 1, lastState: ended(1, 5) }),
      {},
      'Progressing',
      'CrashLoop',
    ],
    ['down after the third restart', crashLooping(), {}, 'Degraded', 'CrashLoop'],
    [
      'shown as terminated',
      { ready: false, restartCount: 3, state: ended(1, 1), lastState: ended(1, 30) },
      {},
      'Degraded',
      'CrashLoop',
    ],
    ['exiting 0 again and again', { ready: false, restartCount: 5, state: ended(0, 1) }, {}, 'Degraded', 'CrashLoop'],
    [
      'down once after a run of days',
      { ready: false, restartCount: 9, state: ended(1, 2, 200_000) },
      {},
      'Progressing',
      'CrashLoop',
    ],
    [
      'in a first back-off, with old restarts',
      waiting('CrashLoopBackOff', 'back-off 10s restarting', { restartCount: 9, lastState: ended(1, 2) }),
      {},
      'Progressing',
      'CrashLoop',
    ],
    ['Ready between crashes', restarted(4, 3, 5), {}, 'Degraded', 'CrashLoop'],
    ['up for less than twice its last run', restarted(4, 100, 60), {}, 'Degraded', 'CrashLoop'],
    ['up for more than twice its last run', restarted(4, 130, 60), {}, 'Healthy', 'Ready'],
    ['just up after one crash', restarted(1, 3, 1), {}, 'Progressing', 'Restarting'],
    ['settled after a run of days', restarted(4, 15, 200_000), {}, 'Healthy', 'Ready'],
    ['past a readiness probe that its last run also reached', restarted(4, 1, 45), probed, 'Degraded', 'CrashLoop'],
    ['past a readiness probe that its last run never reached', restarted(4, 1, 1), probed, 'Healthy', 'Ready'],
    ['up but not yet past its probe', restarted(4, 1, 5, { ready: false }), probed, 'Degraded', 'CrashLoop'],
  ])('a container %s', (_, state, options, status, reason) => {
    expect(judge(pod('p', state, { age: 300, ...options }))).toMatchObject({ status, reason });
  });

  test('an OOM kill names the limit', () => {
    const state = { ...crashLooping(), lastState: ended(137, 5, 20, 'OOMKilled') };
    const { cause } = judge(pod('p', state, { container: { resources: { limits: { memory: '64Mi' } } } }));
    expect(cause).toMatchObject({ reason: 'OOMKilled', fix: expect.stringContaining('above 64Mi') });
  });

  test('a kill by the liveness probe is told apart', () => {
    const crashed = pod('p', { ...crashLooping(), lastState: ended(137, 5, 30) });
    const { cause } = judge([crashed, event(crashed, 'Unhealthy', 'Liveness probe failed: 500', { last: 10 })]);
    expect(cause.evidence.join()).toContain('Liveness probe failed: 500');
    expect(cause.fix).toContain('probe');
  });

  test('a crashing init container or sidecar is named', () => {
    const withInit = (spec) =>
      pod('p', waiting('PodInitializing'), {
        spec: { initContainers: [{ name: 'first', ...spec }] },
        status: { initContainerStatuses: [{ name: 'first', ...crashLooping() }] },
      });
    expect(judge(withInit({})).message).toBe('Init container first keeps crashing: it exited with code 1');
    expect(judge(withInit({ restartPolicy: 'Always' })).message).toMatch(/^Sidecar first/);
  });

  test('a failure that will not be restarted is Degraded at once', () => {
    const failed = pod(
      'p',
      { state: ended(127, 0) },
      { spec: { restartPolicy: 'Never' }, status: { phase: 'Failed' } },
    );
    expect(judge(failed)).toMatchObject({
      status: 'Degraded',
      reason: 'ContainerFailed',
      message: expect.stringContaining('not found'),
    });
  });
});

describe('images', () => {
  const pulling = (why, age) => {
    const stuck = pod('p', waiting('ImagePullBackOff', 'Back-off pulling image "shop/web:1"'), { age: age + 1 });
    return [stuck, event(stuck, 'Failed', `Failed to pull image "shop/web:1": ${why}`, { first: age })];
  };

  test.each([
    ['manifest unknown', 10, 'Progressing', 'ImageNotFound'],
    ['manifest unknown', 25, 'Degraded', 'ImageNotFound'],
    ['pull access denied', 25, 'Degraded', 'ImagePullDenied'],
    ['connection refused', 25, 'Progressing', 'ImagePullFailing'],
    ['connection refused', 65, 'Degraded', 'ImagePullFailing'],
  ])('"%s" for %i s', (why, age, status, reason) => {
    expect(judge(pulling(why, age))).toMatchObject({ status, reason });
  });

  test('an invalid name fails at once', () => {
    expect(judge(pod('p', waiting('InvalidImageName', 'bad'), { age: 0 })).status).toBe('Degraded');
  });

  test('a second try that is under way is slow, not struggling', () => {
    const [stuck] = pulling('', 200);
    const events = [
      event(stuck, 'Failed', 'Failed to pull image "shop/web:1": timeout', { first: 190, last: 190, count: 1 }),
      event(stuck, 'Pulling', 'Pulling image "shop/web:1"', { first: 200, last: 170, type: 'Normal' }),
    ];
    expect(judge([stuck, ...events])).toMatchObject({ status: 'Progressing', patience: 'slow' });
  });
});

describe('references', () => {
  const lacking = (message) => pod('p', waiting('CreateContainerConfigError', message), { age: 60 });
  const secret = (name, age = 3600) => object('v1', 'Secret', name, { metadata: { creationTimestamp: ago(age) } });

  test("the kubelet's word proves a missing Secret, and a near match is offered", () => {
    const { cause } = judge([lacking('secret "db-login" not found'), secret('db-logon')]);
    expect(cause.message).toBe('Secret db-login does not exist; did you mean db-logon?');
  });

  test('a complaint about a Secret that has since come is over', () => {
    expect(judge([lacking('secret "db" not found'), secret('db', 2)])).toMatchObject({
      status: 'Progressing',
      patience: 'slow',
    });
  });

  test('a complaint about a key that has since come is over', () => {
    const metadata = { creationTimestamp: ago(2) };
    const settings = object('v1', 'ConfigMap', 'settings', { metadata, data: { DB_URL: 'x' } });
    expect(judge([lacking("couldn't find key DB_URL in ConfigMap shop/settings"), settings]).reason).toBe('Starting');
  });

  test('a missing key gets a near match from the ConfigMap', () => {
    const settings = object('v1', 'ConfigMap', 'settings', { data: { db_url: 'private' } });
    const verdict = judge([lacking("couldn't find key DB_URL in ConfigMap shop/settings"), settings]);
    expect(verdict.cause).toMatchObject({
      reason: 'KeyMissing',
      message: 'ConfigMap settings has no key DB_URL; did you mean db_url?',
    });
    expect(JSON.stringify(verdict)).not.toContain('private');
  });

  test('a missing volume is read from either Event API', () => {
    const stuck = pod('p', waiting('ContainerCreating'), { age: 60 });
    const note = 'MountVolume.SetUp failed for volume "tls" : secret "web-tls" not found';
    const modern = object('events.k8s.io/v1', 'Event', 'e', {
      ...{ regarding: { kind: 'Pod', name: 'p', namespace: 'shop' }, type: 'Warning', reason: 'FailedMount', note },
      ...{ eventTime: ago(59), series: { count: 6, lastObservedTime: ago(2) } },
    });
    for (const proof of [modern, event(stuck, 'FailedMount', note)])
      expect(judge([stuck, proof]).cause.reason).toBe('SecretMissing');
  });

  test('events of an earlier pod of the same name, or from before a pull, are no evidence', () => {
    const starting = pod('p', waiting('ContainerCreating'), { age: 60, metadata: { uid: 'new' } });
    const note = 'secret "web-tls" not found';
    const earlier = event({ ...starting, metadata: { ...starting.metadata, uid: 'old' } }, 'FailedMount', note);
    expect(judge([starting, earlier]).reason).toBe('Starting');
    const pull = event(starting, 'Pulling', 'Pulling image', { first: 20, last: 20, type: 'Normal' });
    expect(judge([starting, event(starting, 'FailedMount', note, { last: 30 }), pull]).reason).toBe('Starting');
  });
});

describe('slow pods', () => {
  const unready = (age, options) => pod('p', running(age, { ready: false, started: false }), { age, ...options });

  test('failing readiness turns Degraded at ten minutes', () => {
    expect(judge(unready(599))).toMatchObject({
      status: 'Progressing',
      reason: 'NotReady',
      patience: 'slow',
      deadline: ago(-1),
    });
    expect(judge(unready(600)).cause.evidence).toContain('No progress within the deadline of 10m');
  });

  test("a startup probe's budget is the deadline", () => {
    const container = { startupProbe: { periodSeconds: 30, failureThreshold: 60 } };
    expect(judge(unready(900, { container })).deadline).toBe(ago(-900));
  });

  test('a readiness gate is named', () => {
    const conditions = [condition('Ready', 'False', 700)];
    const gated = pod('p', running(700), {
      spec: { readinessGates: [{ conditionType: 'lb/healthy' }] },
      status: { conditions },
    });
    expect(judge(gated).cause).toMatchObject({
      reason: 'ReadinessGatePending',
      message: expect.stringContaining('lb/healthy'),
    });
  });

  test('an unschedulable pod says what it asks for', () => {
    const { cause } = judge(
      unscheduledPod('p', '0/3 nodes are available: 3 Insufficient cpu. preemption: none', { age: 700 }),
    );
    expect(cause.message).toContain('it asks for 64 CPUs');
    expect(cause.evidence[0]).toBe('Scheduler: 0/3 nodes are available: 3 Insufficient cpu');
  });

  test('a missing claim is blocked', () => {
    expect(judge(unscheduledPod('p', 'persistentvolumeclaim "data" not found'))).toMatchObject({
      status: 'Degraded',
      reason: 'ClaimMissing',
    });
  });

  test('a pod on a silent node blames the node', () => {
    const node = object('v1', 'Node', 'worker', { status: { conditions: [condition('Ready', 'Unknown', 120)] } });
    const stranded = pod('p', running(3000), { status: { conditions: [condition('Ready', 'False', 120)] } });
    expect(judge([stranded, node]).cause).toMatchObject({ kind: 'Node', name: 'worker' });
  });
});

describe('causes and fixes', () => {
  test.each([
    ["1 node(s) had untolerated taint {a: }, 2 node(s) didn't match pod anti-affinity rules", 'anti-affinity'],
    ["1 node(s) had untolerated taint {a: }, 2 node(s) didn't have free ports for the requested pod ports", 'hostPort'],
    ['3 node(s) had volume node affinity conflict', "where the pod's volume is"],
    ["3 node(s) didn't match PersistentVolume's node affinity", "where the pod's volume is"],
    ['3 node(s) were unschedulable. preemption: 0/3 nodes are available: 3 Insufficient cpu', 'Uncordon'],
  ])('%s', (why, remedy) => {
    expect(judge(unscheduledPod('p', `0/3 nodes are available: ${why}.`, { age: 700 })).cause.fix).toContain(remedy);
  });

  test('a rate limit is not an unreachable registry', () => {
    const limited = pod('p', waiting('ErrImagePull', '429 Too Many Requests'));
    expect(judge(limited).cause.fix).toContain('rate limit');
  });

  test('with no event, a clean exit under a liveness probe points to the probe', () => {
    const stopped = pod('p', { ...crashLooping(), lastState: ended(0, 5, 30) }, { container: { livenessProbe: {} } });
    expect(judge(stopped).cause.fix).toContain('liveness probe');
  });

  test('a preempted pod is not blamed for its exit code', () => {
    const conditions = [condition('DisruptionTarget', 'True', 9, { reason: 'PreemptionByScheduler' })];
    const preempted = pod('p', { state: ended(137, 5) }, { status: { phase: 'Failed', conditions } });
    expect(judge(preempted).message).toBe('Has failed (PreemptionByScheduler)');
  });

  test('a volume that a staying pod holds is a deadlock, and one that a leaving pod holds is not', () => {
    const stuck = pod('p', waiting('ContainerCreating'), { age: 100 });
    const said = 'Multi-Attach error for volume "pvc-1" Volume is already used by pod(s) old';
    const objects = [stuck, event(stuck, 'FailedAttachVolume', said, { first: 99, count: 1 })];
    expect(judge([...objects, pod('old')]).cause.fix).toContain('Recreate');
    const leaving = pod('old', undefined, { metadata: { deletionTimestamp: ago(5) } });
    expect(judge([...objects, leaving]).status).toBe('Progressing');
  });

  test('time-outs from before a volume was attached are over', () => {
    const starting = pod('p', waiting('ContainerCreating'), { age: 400 });
    const timeOuts = event(starting, 'FailedMount', 'Unable to attach or mount volumes', { first: 280, last: 40 });
    const attached = event(starting, 'SuccessfulAttachVolume', '', { first: 5, last: 5, type: 'Normal' });
    expect(judge([starting, timeOuts, attached]).status).toBe('Progressing');
  });

  test('a pod that was starting when its node went silent blames the node', () => {
    const node = object('v1', 'Node', 'worker', { status: { conditions: [condition('Ready', 'Unknown', 120)] } });
    expect(judge([pod('p', waiting('ContainerCreating'), { age: 170 }), node]).cause.kind).toBe('Node');
  });

  test('a pod that is not ready says whether a container or the node is why', () => {
    const status = { conditions: [condition('Ready', 'False', 700)] };
    expect(judge(pod('p', running(3000), { status })).cause.fix).toContain('kubectl describe node worker');
    const containerStatuses = [
      { name: 'app', state: ended(0, 700) },
      { name: 'agent', ...running(3000) },
    ];
    const halfDone = pod('p', running(3000), {
      spec: { restartPolicy: 'Never' },
      status: { ...status, containerStatuses },
    });
    expect(judge(halfDone).message).toBe('Container app has ended, and is not restarted');
  });
});

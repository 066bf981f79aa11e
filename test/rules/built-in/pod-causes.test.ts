import { describe, expect, test } from 'vitest';
import { ago, judge } from '../../support/judging.ts';
import { condition, ended, event, object, pod, running, unscheduledPod, waiting } from '../../support/objects.ts';

const task = { labels: { 'job-name': 'run' } };

describe('restart policies', () => {
  const exited = (code, container) =>
    judge(pod('p', { state: ended(code, 2) }, { metadata: task, spec: { restartPolicy: 'Never' }, container })).status;

  test("a container's own policy and rules go ahead of the pod's", () => {
    const on42 = (operator) => ({
      restartPolicy: 'Never',
      restartPolicyRules: [{ action: 'Restart', exitCodes: { operator, values: [42] } }],
    });
    expect(exited(1, {})).toBe('Degraded');
    expect(exited(1, { restartPolicy: 'OnFailure' })).toBe('Progressing');
    expect([exited(42, on42('In')), exited(1, on42('In'))]).toEqual(['Progressing', 'Degraded']);
    expect([exited(42, on42('NotIn')), exited(1, on42('NotIn'))]).toEqual(['Degraded', 'Progressing']);
  });

  test('a sidecar that is stopped after the work has ended has not crashed', () => {
    const beside = (app) =>
      pod('p', app, {
        metadata: task,
        spec: { restartPolicy: 'Never', initContainers: [{ name: 'proxy', restartPolicy: 'Always' }] },
        status: { initContainerStatuses: [{ name: 'proxy', restartCount: 3, state: ended(143, 1, 30) }] },
      });
    expect(judge(beside({ state: ended(0, 2) }))).toMatchObject({ status: 'Progressing', reason: 'Running' });
    expect(judge(beside(running(40))).reason).toBe('CrashLoop');
  });

  test('an init container that runs again after a reboot has not crashed', () => {
    const again = { name: 'setup', ...running(2, { ready: false, restartCount: 3, lastState: ended(0, 9000) }) };
    const status = { initContainerStatuses: [again] };
    expect(judge(pod('p', waiting('PodInitializing'), { age: 5, status })).reason).toBe('Initializing');
  });
});

describe('the fix for a crash loop', () => {
  const fixFor = (code, ...said) => {
    const looping = pod('p', waiting('CrashLoopBackOff', '', { restartCount: 4, lastState: ended(code, 5, 20) }));
    const events = said.map(([reason, message, type]) => event(looping, reason, message, { last: 6, type }));
    return judge([looping, ...events]).cause.fix;
  };
  const probe = ['Unhealthy', 'Startup probe failed: connection refused'];

  test('blames a probe only if that stopped the container', () => {
    expect(fixFor(1, probe)).toContain('kubectl logs');
    expect(fixFor(137, probe)).toContain('Raise failureThreshold of the startupProbe');
    expect(fixFor(2, probe, ['Killing', 'Container app failed startup probe, will be restarted', 'Normal'])).toContain(
      'Raise failureThreshold of the startupProbe',
    );
  });

  test('names a postStart hook that failed', () => {
    expect(fixFor(137, ['FailedPostStartHook', 'PostStartHook failed'])).toContain('postStart hook');
  });
});

describe('a pull that is refused while its imagePullSecret is missing', () => {
  const refused = pod('p', waiting('ErrImagePull', '401 Unauthorized'));
  const lack = event(refused, 'FailedToRetrieveImagePullSecret', 'Unable to retrieve some image pull secrets (login);');

  test('names the Secret', () => {
    expect(judge([refused, lack]).cause).toMatchObject({
      message: expect.stringContaining('imagePullSecret login does not exist'),
      fix: expect.stringContaining('kubectl create secret docker-registry login'),
    });
    expect(judge([refused, lack, object('v1', 'Secret', 'login')]).message).not.toContain('imagePullSecret');
  });

  test('does not name it by a complaint that has stopped', () => {
    const failure = event(refused, 'Failed', 'Failed to pull image "shop/web:1": 401 Unauthorized');
    const earlier = { ...lack, firstTimestamp: ago(900), lastTimestamp: ago(600) };
    expect(judge([refused, earlier, failure]).message).not.toContain('imagePullSecret');
  });

  test('leads to what should make the Secret', () => {
    const status = { conditions: [condition('Ready', 'False', 900, { reason: 'SecretSyncedError' })] };
    const maker = object('external-secrets.io/v1', 'ExternalSecret', 'login', { status });
    expect(judge([refused, lack, maker]).cause.kind).toBe('ExternalSecret');
  });
});

test.each([
  ['Evicted', 'The node was low on resource: memory.', 'Request as much'],
  ['Evicted', 'Usage of EmptyDir volume "tmp" exceeds the limit "1Gi".', 'raise that storage limit'],
  ['Evicted', 'Pod was rejected: The node had condition: [DiskPressure].', 'kubectl describe node worker'],
  ['SysctlForbidden', 'Pod was rejected: forbidden sysctl', 'what its node allows'],
  ['DeadlineExceeded', 'Pod was active on the node longer than the specified deadline', 'activeDeadlineSeconds'],
])('a pod that failed with %s, "%s", has a fix of its own', (reason, message, fix) => {
  expect(judge(pod('p', { state: {} }, { status: { phase: 'Failed', reason, message } })).cause.fix).toContain(fix);
});

test.each([
  ['node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use', 'other pod'],
  ['node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode', 'other pod'],
  ["node(s) didn't match pod affinity rules", 'pod affinity'],
  ['cannot allocate all claims', 'resourceClaims'],
])('the objection "%s" has a fix of its own', (why, fix) => {
  expect(judge(unscheduledPod('p', `0/1 nodes are available: 1 ${why}.`, { age: 900 })).cause).toMatchObject({
    reason: 'Unschedulable',
    fix: expect.stringContaining(fix),
  });
});

test('a pod that does not start shows its last warning, whatever that is', () => {
  const stuck = pod('p', waiting('ContainerCreating'));
  const warning = event(stuck, 'FailedPrepareDynamicResources', 'driver gpu.example.com is not registered');
  expect(judge([stuck, warning]).cause.evidence[0]).toContain('is not registered');
});

describe('a resize', () => {
  const resized = (reason: string, age: number) => {
    const pending = condition('PodResizePending', 'True', age, { reason, message: 'not enough cpu' });
    const status = { conditions: [pending, condition('Ready', 'True', 999)] };
    return pod('p', running(999), { metadata: { generation: 2 }, status });
  };

  test('that waits for room is a note', () => {
    expect(judge(resized('Deferred', 900))).toMatchObject({
      status: 'Healthy',
      notes: [expect.stringContaining('not enough cpu')],
    });
  });

  test('that is refused for good fails after the grace', () => {
    expect(judge(resized('Infeasible', 2)).status).toBe('Progressing');
    expect(judge(resized('Infeasible', 900))).toMatchObject({
      status: 'Degraded',
      cause: {
        diagnosis: 'ResizeInfeasible',
        message: expect.stringContaining('not enough cpu'),
        fix: expect.stringContaining('kubectl edit pod/p --subresource=resize'),
      },
    });
  });

  test('that is refused leaves the Service in front of the pod Healthy', () => {
    const service = object('v1', 'Service', 'web', { spec: { selector: { app: 'web' }, ports: [{ port: 80 }] } });
    expect(judge([service, resized('Infeasible', 900)]).status).toBe('Healthy');
  });
});

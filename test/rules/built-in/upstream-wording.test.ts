import { describe, expect, test } from 'vitest';
import { blamed, judge } from '../../support/judging.ts';
import { condition, ended, event, made, node, object, pod, running, waiting } from '../../support/objects.ts';

// One fault is worded differently by each runtime and release.

function explain(...objects: unknown[]) {
  const { status, cause, suspect } = judge(objects);
  return { status, ...(cause ?? suspect) };
}

const has = (words: string): unknown => expect.stringContaining(words);
const COMBINED = '(combined from similar events): ';

describe('runAsNonRoot', () => {
  const refused = (why: string) =>
    explain(pod('p', waiting('CreateContainerConfigError', `${why} (pod: "p_shop(1)", container: app)`)));

  test.each([
    ['container has runAsNonRoot and image will run as root', 'RunsAsRoot', 'image runs as root', 'other than 0'],
    ["container's runAsUser breaks non-root policy", 'RunsAsRoot', 'its runAsUser is 0', 'other than 0'],
    [
      'container has runAsNonRoot and image has non-numeric user (nginx), cannot verify user is non-root',
      'UserNotNumeric',
      'names the user nginx',
      'the number of the user nginx',
    ],
  ])('%s', (why, diagnosis, message, fix) => {
    expect(refused(why)).toMatchObject({ status: 'Degraded', diagnosis, message: has(message), fix: has(fix) });
  });

  test('a user id that is out of range is not called root', () => {
    const { diagnosis, message } = refused('container has runAsNonRoot and image has an invalid user id (4294967296)');
    expect([diagnosis, message]).toEqual([undefined, has('invalid user id')]);
  });
});

describe('a memory limit that is too low to start', () => {
  const container = { resources: { limits: { memory: '128m' } } };
  const creating = pod('p', waiting('ContainerCreating'), { container });
  const sandbox = (why: string, first: number, last: number) =>
    event(creating, 'FailedCreatePodSandBox', `Failed to create pod sandbox: ${why}`, { first, last });
  const expected = { status: 'Degraded', diagnosis: 'MemoryLimitTooLow', message: has('did you mean 128Mi?') };

  test.each([
    ['runc', 'unable to start container process: container init was OOM-killed (memory limit too low?)'],
    ['runc on cgroup v1', 'unable to set memory limit to 4096 (current usage: 8192, peak usage: 8192)'],
    ['crun', 'OOM: the memory limit could be too low: read from the init process'],
    ['CRI-O', 'pod set memory limit 1 too low; should be at least 524288 bytes'],
  ])('in the words of %s', (_, why) => {
    expect(explain(creating, sandbox(why, 300, 1))).toMatchObject({ ...expected, reason: 'SandboxFailed' });
    expect(explain(pod('p', waiting('CreateContainerError', why), { container }))).toMatchObject(expected);
  });

  test('is found behind a later failure that names no cause', () => {
    const events = [sandbox('container init was OOM-killed', 300, 60), sandbox('procReady not received', 200, 1)];
    expect(explain(creating, ...events)).toMatchObject(expected);
    expect(explain(creating, events[1]).diagnosis).toBeUndefined();
  });
});

test.each([
  ['failed to get sandbox runtime: no runtime for "gvisor" is configured', 'runtimeClassName'],
  ['failed to find runtime handler gvisor from runtime list map[crun:0xc0]', 'runtimeClassName'],
  ['failed to get sandbox image "registry.k8s.io/pause:3.10": failed to pull image', 'pause image'],
  ['failed to setup network for sandbox "4f": plugin type="calico" failed (add)', 'network plugin'],
])('the sandbox failure "%s" has its own fix', (why, fix) => {
  const creating = pod('p', waiting('ContainerCreating'));
  expect(explain(creating, event(creating, 'FailedCreatePodSandBox', why)).fix).toContain(fix);
});

describe('a failed pull', () => {
  const failed = (why: string, reason = 'ErrImagePull') => explain(pod('p', waiting(reason, why)));

  test.each(['manifest list', 'image index'])("CRI-O's %s lacks the platform", (list) => {
    const why = `choosing image instance: no image found in ${list} for architecture "arm64", variant "v8", OS "linux"`;
    expect(failed(why).diagnosis).toBe('ImagePlatformMissing');
  });

  test.each([
    'code = NotFound desc = failed to get reader from content store: content digest sha256:4f: not found',
    'code = NotFound desc = failed to prepare extraction snapshot: parent snapshot sha256:4f does not exist: not found',
  ])('what the node has lost is no wrong name: %s', (why) => {
    expect(failed(why)).toMatchObject({ reason: 'ImagePullFailing', message: has("node's image store") });
  });

  test.each([
    ['ImageInspectError', 'short name mode is enforcing, but image name shop/web:1 returns ambiguous list', 'full'],
    ['SignatureValidationFailed', 'Source image rejected: A signature was required, but no signature exists', 'Sign'],
    ['SignatureValidationFailed', 'Source image rejected: Signature for identity "a" is not accepted', 'Sign'],
  ])('%s is not blamed on the network', (reason, why, fix) => {
    expect(failed(why, reason).fix).toContain(fix);
  });
});

test.each(['Multi-Attach error', 'Waiting for detach', `${COMBINED}Multi-Attach error`])(
  '"%s" means that another node has the volume',
  (words) => {
    const creating = pod('p', waiting('ContainerCreating'));
    const said = `${words} for volume "pvc-1" Volume is already exclusively attached to one node`;
    expect(explain(creating, event(creating, 'FailedAttachVolume', said)).diagnosis).toBe('VolumeInUse');
  },
);

test("the kubelet's time-out does not hide a mount's error when events are combined", () => {
  const creating = pod('p', waiting('ContainerCreating'));
  const error = 'MountVolume.SetUp failed for volume "data" : access denied by server';
  const timeOut = `${COMBINED}Unable to attach or mount volumes: timed out waiting for the condition`;
  const events = [
    event(creating, 'FailedMount', error, { first: 300, last: 30 }),
    event(creating, 'FailedMount', timeOut),
  ];
  expect(explain(creating, ...events).message).toContain('access denied by server');
});

test('a projected volume lists its errors, and the key is read without their punctuation', () => {
  const creating = pod('p', waiting('ContainerCreating'));
  const said =
    'MountVolume.SetUp failed for volume "all" : [references non-existent secret key: tls.crt, failed to fetch token]';
  expect(explain(creating, event(creating, 'FailedMount', said)).message).toMatch(/has no key tls\.crt$/);
});

describe('probes', () => {
  const unready = pod('p', running(3000, { ready: false }));
  const diagnosisOf = (said: string) => explain(unready, event(unready, 'Unhealthy', said)).diagnosis;

  test('a failure counts when events are combined', () => {
    expect(diagnosisOf(`${COMBINED}Readiness probe failed: HTTP probe failed with statuscode: 404`)).toBe(
      'ProbePathWrong',
    );
  });

  test("a missing command is known in crun's words", () => {
    expect(diagnosisOf('Readiness probe failed: executable file `curl` not found in $PATH')).toBe(
      'ProbeCommandMissing',
    );
  });

  test('one that could not be run, as the container had ended, did not kill it', () => {
    const looping = pod('p', waiting('CrashLoopBackOff', '', { restartCount: 4, lastState: ended(0, 5, 20) }));
    const said = 'Liveness probe errored and resulted in unknown state: container is in CONTAINER_EXITED state';
    expect(explain(looping, event(looping, 'Unhealthy', said, { last: 5 })).fix).toContain('in the foreground');
  });
});

test('a runtime that answers, but calls itself not ready, is the cause on its node', () => {
  const message = 'container runtime not ready: RuntimeReady=false reason:Broken';
  const status = { conditions: [condition('Ready', 'False', 600, { message })] };
  expect(explain({ ...node('worker'), status }).diagnosis).toBe('ContainerRuntimeDown');
});

describe('an autoscaler', () => {
  const failing = (type: string, reason: string, message: string) =>
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
      spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' } },
      status: { conditions: [condition(type, 'False', 900, { reason, message })] },
    });

  test('whose target has no selector does not blame the metrics API', () => {
    const hpa = failing('ScalingActive', 'InvalidSelector', "the HPA target's scale is missing a selector");
    expect(explain(hpa)).toMatchObject({ reason: 'CannotScale', fix: has('labelSelectorPath') });
  });

  test('whose update is refused does not call its target absent', () => {
    const hpa = failing('AbleToScale', 'FailedUpdateScale', 'unable to update the target scale: denied');
    expect(explain(hpa).fix).not.toContain('Create');
  });

  test("leads to its target by an older controller's words too", () => {
    const hpa = failing('ScalingActive', 'FailedGetResourceMetric', 'did not receive metrics for any ready pods');
    const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1 };
    expect(blamed(judge([hpa, object('apps/v1', 'Deployment', 'web', { status })]))).toBe('Deployment/web');
  });
});

describe('a refusal to create pods', () => {
  const set = made('StatefulSet.apps', { name: 'db', spec: { replicas: 1 }, status: { observedGeneration: 1 } });
  const refused = (why: string, first = 300) => explain(set, event(set, 'FailedCreate', why, { first }));

  test('by a quota that is not counted yet passes by itself', () => {
    const why = 'pods "db-0" is forbidden: status unknown for quota: team, resources: pods';
    expect(refused(why, 45).status).toBe('Progressing');
    expect(refused(why)).toMatchObject({ status: 'Degraded', fix: has('kube-controller-manager') });
  });

  test('for want of a quota names its scope', () => {
    const why = 'insufficient quota to match these scopes: [{PriorityClass In [system-node-critical]}]';
    expect(refused(why)).toMatchObject({ message: has('system-node-critical'), fix: has('Create a ResourceQuota') });
  });

  test.each([
    [
      "policy 'tag' with binding 'all' denied request: failed to configure binding: no params found",
      'MutatingAdmissionPolicyBinding',
    ],
    ['policy "tag" denied request: failed to configure policy: no such kind', 'MutatingAdmissionPolicy'],
  ])('by a broken mutating policy blames that: %s', (why, kind) => {
    expect(refused(why)).toMatchObject({ kind, diagnosis: 'PolicyBroken' });
  });

  test('by a mutation that fails on this pod names the policy', () => {
    const why = "policy 'tag' with binding 'all' denied request: expression 'x' resulted in error: no such key: team";
    expect(refused(why)).toMatchObject({ message: has('MutatingAdmissionPolicy tag'), fix: has('has()') });
  });
});

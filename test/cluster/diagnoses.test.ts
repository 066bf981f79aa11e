import { describe, test } from 'vitest';
import { cluster, hasCluster, scenario } from '../support/cluster.ts';
import { verdict } from '../support/process.ts';
import { configMap, deployment, diagnosed, list, podSpec, SERVE } from './wait/objects.ts';

const POLL = { interval: 5000, timeout: 200_000 };

async function deployed(manifest) {
  const space = await cluster.newNamespace('diagnose');
  await space.apply(manifest);
  return space;
}

/** Each cause of a report as one line. */
async function causes(run) {
  const { stdout, stderr } = await run;
  if (stdout === '') throw new Error(stderr);
  return JSON.parse(stdout).causes.map(
    ({ severity, kind, name, diagnosis, reason, message, evidence, fix }) =>
      `${severity} ${kind}/${name} ${diagnosis ?? reason}: ${[message, ...evidence, fix].join(' | ')}`,
  );
}

const restarts = async (space) =>
  (await space.get('pods')).items[0]?.status.containerStatuses?.[0] ?? { restartCount: 0, state: {} };

describe.skipIf(!hasCluster).concurrent('diagnoses on a real cluster', () => {
  test.for([
    [
      'bind-localhost-httpprobe',
      'deploy/web',
      /^suspect Pod\S+ ListensOnLoopback: .*Log: listening on 127.0.0.1:8080.*0\.0\.0\.0:8080/,
    ],
    ['cascade-db-down', 'deploy/api', /^failure Pod\/db-0 CrashLoop: .*valid checkpoint record/],
    [
      'env-names-absent-service',
      'deploy/api',
      /^failure Pod\S+ ServiceNotFound: .*DB_HOST names Service postgress.*did you mean postgres\?/,
    ],
    ['error-above-stack-trace', 'deploy/web', /^failure Pod\S+ LoginRefused: .*Log: .*password authentication failed/],
    [
      'init-waits-for-absent-service',
      'deploy/web',
      /^suspect Pod\S+ ServiceNotFound: .*Service redis, which does not exist.*Log: /,
    ],
    ['liveness-kills-slow-starter', 'deploy/web', /^failure Pod\S+ ProbeTooEarly: .*Add a startupProbe/],
    ['probe-path-wrong', 'deploy/web', /^suspect Pod\S+ ProbePathWrong: .*asks \/healthz, and gets 404/],
    [
      'probe-port-wrong',
      'deploy/web',
      /^suspect Pod\S+ ProbePortWrong: .*asks port 8081, but the container declares 8080/,
    ],
    [
      'readonly-rootfs',
      'deploy/web',
      /^failure Pod\S+ ReadOnlyFileSystem: .*readOnlyRootFilesystem.*emptyDir at \/tmp/,
    ],
  ])('%s has one cause, and its snapshot replays that', async ([name, target, wanted], { expect }) => {
    const space = await deployed(scenario(name));
    const replay = async () => {
      const { stdout: input } = await space.verdict(['snapshot', target, '--logs']);
      return causes(verdict(['check', '--from', '-', '-o', 'json'], { input }));
    };
    await expect
      .poll(() => causes(space.verdict(['check', target, '-o', 'json'])), POLL)
      .toEqual([expect.stringMatching(wanted)]);
    await expect.poll(replay, POLL).toEqual([expect.stringMatching(wanted)]);
    await space.kubectl(['delete', 'deploy,sts', '--all', '--wait=false']);
  });

  const onFile = { volumeMounts: [{ name: 'conf', mountPath: '/etc/passwd', subPath: 'paswd' }] };
  test.for([
    ['CommandMissing', { command: ['/app/server'] }],
    ['SubPathWrong', onFile, { volumes: [{ name: 'conf', configMap: { name: 'conf' } }] }],
    ['PostStartHookFailed', { lifecycle: { postStart: { exec: { command: ['false'] } } } }],
    ['MemoryLimitTooLow', { resources: { limits: { memory: '128m' } } }],
    ['NodeNameUnknown', {}, { nodeName: 'worker-9' }],
    ['PodClassMissing', {}, { priorityClassName: 'absent' }],
  ])('a pod that cannot start gets %s', async ([diagnosis, container, spec]) => {
    const conf = { ...configMap('conf'), data: { passwd: '' } };
    const space = await deployed(list(conf, deployment('web', podSpec(SERVE, container, spec))));
    await diagnosed(space, 'deploy/web', { diagnosis });
    await space.kubectl(['delete', 'deploy/web', '--wait=false']);
  });

  test('the command for a misspelled subject works as copied', async ({ expect }) => {
    const space = await deployed(scenario('rbac-denied-in-log'));
    const { code, stdout, stderr } = await space.verdict(['wait', 'deploy/operator', '-o', 'json']);
    expect(code).toBe(1);
    expect(stderr.trim().split('\n').at(-1)).toMatch(/RoleBinding\/operator: .*operater.*did you mean operator\?/);
    const [{ command }] = JSON.parse(stdout).causes[0].steps;
    await space.kubectl(command.split(' ').slice(1));
    const account = `system:serviceaccount:${space.namespace}:operator`;
    expect(await space.kubectl(['auth', 'can-i', 'list', 'pods', '--as', account])).toContain('yes');
  });

  test('a container that dies after it is Ready is Degraded while it is up', async ({ expect }) => {
    const space = await deployed(scenario('crash-every-45s').replace('sleep 45', 'sleep 15'));
    const whileReady = async () => {
      const { restartCount, ready } = await restarts(space);
      if (restartCount < 3 || !ready) return [];
      const found = await causes(space.verdict(['check', 'deploy/web', '-o', 'json']));
      return (await restarts(space)).ready ? found : [];
    };
    await expect
      .poll(whileReady, { ...POLL, interval: 3000 })
      .toEqual([expect.stringMatching(/^failure Pod\S+ CrashLoop: .*code 1.*lost lease/)]);
  });

  test.for(['ok-404-while-starting', 'ok-env-names-no-service', 'ok-optional-dependency-down'])(
    '%s passes wait',
    async (name, { expect }) => {
      const space = await deployed(scenario(name));
      expect(await space.verdict(['wait', 'deploy/web'])).toMatchObject({ code: 0 });
    },
  );

  test('wait prints the suspect long before the deadline', async ({ expect }) => {
    const space = await deployed(scenario('probe-path-wrong'));
    const { child, output, done } = space.startVerdict(['wait', 'deploy/web', '--timeout', '3m']);
    await expect.poll(() => output.stderr).toMatch(/\] Suspect: Pod\S+ .*gets 404.*\] +Fix: Change the path/s);
    child.kill('SIGINT');
    expect((await done).code).toBe(3);
  });

  test('wait gives a pod in its back-off the start that a fix allows', async ({ expect }) => {
    const space = await deployed(scenario('wait-after-fix-in-backoff'));
    expect(await space.verdict(['wait', 'deploy/web'])).toMatchObject({ code: 1 });
    // Times are cut to the second, so the change must come in a later one than the last start.
    await expect.poll(async () => (await restarts(space)).state.running).toBeUndefined();
    await new Promise((resolve) => setTimeout(resolve, 1100));
    await space.kubectl(['patch', 'configmap', 'web', '-p', '{"data":{"MODE":"ok"}}']);
    expect(await space.verdict(['wait', 'deploy/web'])).toMatchObject({ code: 0 });
  });
});

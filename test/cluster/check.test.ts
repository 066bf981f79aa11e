import { describe, test } from 'vitest';
import { base64 } from '../support/certificate.ts';
import { cluster, hasCluster, scenario, uniqueName } from '../support/cluster.ts';
import { scratch, succeed, verdict } from '../support/process.ts';

const VIEWER = ['--as', 'viewer'];
const SHORT = ['--deadline', '15s', '--grace', '5s'];

async function deployed(name) {
  const space = await cluster.newNamespace('check');
  await space.kubectl(['create', 'rolebinding', 'viewer', '--clusterrole=view', '--user=viewer']);
  await space.apply(scenario(name));
  return space;
}

async function report(run) {
  const { code, stdout, stderr } = await run;
  if (stdout === '') throw new Error(stderr);
  const { resources, warnings } = JSON.parse(stdout);
  const [{ status, reason, cause }] = resources;
  return { code, status, reason, cause, warnings, text: JSON.stringify(cause), resources };
}

describe.skipIf(!hasCluster).concurrent('check on a real cluster, as an admin and as a viewer of one namespace', () => {
  test.for([
    ['crash-loop', 'deploy/web', [], 'Pod', 'CrashLoop', 'Log: fatal: DATABASE_URL is not set'],
    ['crash-after-5s', 'deploy/web', [], 'Pod', 'CrashLoop', 'exit code 1: it needs the setting DATABASE_URL'],
    ['rollout-new-pods-crash', 'svc/web', [], 'Pod', 'CrashLoop', 'exit code 1'],
    ['unpullable-image', 'deploy/web', [], 'Pod', 'ImagePullFailing', 'connection refused'],
    ['missing-secret-env', 'deploy/web', ['--grace', '5s'], 'Pod', 'SecretMissing', 'db-login'],
    ['missing-secret-volume', 'deploy/web', ['--grace', '5s'], 'Pod', 'SecretMissing', 'web-tls'],
    ['missing-configmap-key', 'deploy/web', ['--grace', '5s'], 'Pod', 'KeyMissing', 'did you mean database_url?'],
    [
      'sts-missing-storageclass',
      'sts/db',
      ['--grace', '5s'],
      'PersistentVolumeClaim',
      'StorageClassMissing',
      'standrad',
    ],
    ['quota', 'deploy/web', ['--grace', '5s'], 'ReplicaSet', 'QuotaExceeded', 'requests.memory'],
    ['job-failed', 'job/migrate', [], 'Pod', 'ContainerFailed', 'migration 0042 failed'],
    ['unschedulable-cpu', 'deploy/web', SHORT, 'Pod', 'Unschedulable', 'asks for 64 CPUs'],
    ['unschedulable-selector', 'deploy/web', SHORT, 'Pod', 'Unschedulable', 'disktype=ssd'],
    ['readiness-failing', 'deploy/web', SHORT, 'Pod', 'NotReady', '404'],
    ['init-never-ends', 'deploy/web', SHORT, 'Pod', 'Initializing', 'waiting for db'],
    ['ingress-only', 'ing/web', SHORT, 'Ingress', 'NoAddress', 'its backend is ready'],
    ['ingress-lb-no-address', 'svc/web-lb', SHORT, 'Service', 'NoAddress', 'load balancer'],
  ])(
    '%s is Degraded, and its snapshot replays that',
    async ([name, target, flags, kind, reason, mention], { expect }) => {
      const space = await deployed(name);
      const wanted = { code: 1, status: 'Degraded', cause: { kind, reason }, text: expect.stringContaining(mention) };
      for (const who of [[], VIEWER]) {
        const replay = async () => {
          const { stdout: input } = await space.verdict(['snapshot', target, '--logs', ...flags, ...who]);
          return report(verdict(['check', '--from', '-', '-o', 'json', ...flags], { input }));
        };
        const live = () => report(space.verdict(['check', target, '-o', 'json', ...flags, ...who]));
        await expect.poll(live, { interval: 5000, timeout: 200_000 }).toMatchObject(wanted);
        await expect.poll(replay, { interval: 2000 }).toMatchObject(wanted);
      }
    },
  );

  test.for([
    ['healthy', 'Ready'],
    ['bare-pod-never', 'Ready'],
    ['crash-twice', 'Ready'],
    ['wffc-pvc-no-consumer', 'Idle'],
  ])('%s is Healthy', async ([name, reason], { expect }) => {
    const space = await deployed(name);
    for (const who of [[], VIEWER]) {
      const live = () => report(space.verdict(['check', '-o', 'json', ...who]));
      await expect.poll(live, { interval: 4000 }).toMatchObject({ code: 0, status: 'Healthy', reason });
    }
  });

  test('an admin gets a near match, and a viewer is told what could not be seen', async ({ expect }) => {
    const space = await deployed('sts-missing-storageclass');
    const check = (...who) => report(space.verdict(['check', 'sts/db', '--grace', '0s', '-o', 'json', ...who]));
    await expect
      .poll(check, { interval: 2000 })
      .toMatchObject({ text: expect.stringContaining('did you mean standard?'), warnings: [] });
    expect((await check(...VIEWER)).warnings).toEqual(['Not allowed to see StorageClass across the cluster']);
  });

  test('a signing request is followed from its approval to its certificate, or to its refusal', async ({ expect }) => {
    const making = 'req -new -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -subj /CN=ada';
    const request = base64(await succeed('openssl', making.split(' '), { cwd: scratch() }));
    for (const [usage, wanted] of [
      ['client auth', { code: 0, reason: 'Completed' }],
      ['server auth', { code: 1, reason: 'SigningRefused', text: expect.stringContaining('invalid usage') }],
    ]) {
      const name = uniqueName('signing');
      const spec = { request, signerName: 'kubernetes.io/kube-apiserver-client', usages: [usage] };
      await cluster.apply({
        apiVersion: 'certificates.k8s.io/v1',
        kind: 'CertificateSigningRequest',
        metadata: { name },
        spec,
      });
      expect(await report(cluster.verdict(['check', `csr/${name}`, '-o', 'json']))).toMatchObject({
        code: 3,
        reason: 'NotApproved',
      });
      await cluster.kubectl(['certificate', 'approve', name]);
      expect(await report(cluster.verdict(['wait', `csr/${name}`, '--timeout', '60s', '-o', 'json']))).toMatchObject(
        wanted,
      );
    }
  });

  test('a finalizer that holds a deletion is named', async ({ expect }) => {
    const space = await deployed('finalizer-stuck');
    // Other tests define a Provider too, and for the bare word kubectl takes the group that sorts first.
    const held = ['providers.lab.example/core', 'configmap/held'];
    await space.kubectl(['delete', '--wait=false', ...held]);
    const { resources } = await report(space.verdict(['check', '--deadline', '0s', '-o', 'json']));
    const stuck = resources.filter(({ status }) => status === 'Degraded');
    expect(stuck.map(({ kind, reason }) => [kind, reason])).toEqual([
      ['ConfigMap', 'FinalizerPending'],
      ['Provider', 'FinalizerPending'],
    ]);
    for (const target of held) {
      await space.kubectl(['patch', target, '--type=merge', '-p', '{"metadata":{"finalizers":null}}']);
    }
  });
});

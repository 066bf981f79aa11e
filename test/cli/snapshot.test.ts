import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { assess } from '../../src/index.ts';
import { NOW } from '../support/judging.ts';
import { condition, crashLooping, ended, event, object, pod } from '../support/objects.ts';
import { verdict } from '../support/process.ts';

const snapshotOf = async (objects, ...args) =>
  (await verdict(['snapshot', '--from', '-', '--now', NOW.toISOString(), ...args], { input: JSON.stringify(objects) }))
    .stdout;

const HIDDEN = 'hunter2';
const container = { name: 'app', command: [HIDDEN], args: [HIDDEN], env: [{ name: 'A', value: HIDDEN }] };
const metadata = { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ HIDDEN }) } };
const source = {
  repoURL: `https://bot:${HIDDEN}@git.example.com/a.git`,
  helm: { values: `a: ${HIDDEN}`, valuesObject: { a: HIDDEN }, parameters: [{ name: 'a', value: HIDDEN }] },
};

test.concurrent.each([
  object('v1', 'Secret', 'x', { metadata, data: { a: HIDDEN }, stringData: { a: HIDDEN } }),
  object('v1', 'ConfigMap', 'x', { metadata, data: { a: HIDDEN }, binaryData: { b: HIDDEN } }),
  pod(
    'x',
    { ...crashLooping(), lastState: { terminated: { ...ended(1, 5).terminated, message: HIDDEN } } },
    { metadata, container },
  ),
  object('apps/v1', 'Deployment', 'x', { metadata, spec: { template: { spec: { containers: [container] } } } }),
  object('apps/v1', 'ControllerRevision', 'x', { data: { spec: { template: { spec: { containers: [container] } } } } }),
  object('argoproj.io/v1alpha1', 'Application', 'x', { metadata, spec: { source }, status: { history: [{ source }] } }),
  object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'x', { spec: { values: { a: HIDDEN } } }),
  object('helm.cattle.io/v1', 'HelmChart', 'x', { spec: { valuesContent: HIDDEN, set: { a: HIDDEN } } }),
  object('kudo.dev/v1beta1', 'Instance', 'x', { spec: { parameters: { A: HIDDEN } } }),
  object('example.io/v1', 'Thing', 'x', {
    spec: { adminPassword: HIDDEN, pod: { metadata, spec: { containers: [container] } } },
  }),
])('a snapshot of a $kind holds no values', async (holder) => {
  const snapshot = await snapshotOf([holder]);
  expect(JSON.parse(snapshot).items[1]).toMatchObject({ kind: holder.kind, metadata: { name: 'x' } });
  expect(snapshot).not.toContain(HIDDEN);
});

test('a snapshot holds no values that messages quote, or that oddly named fields keep', async () => {
  const messages = [
    `Job.batch "a" is invalid: spec.template: Invalid value: core.PodTemplateSpec{Env:[]core.EnvVar{{Name:"A", Value:"${HIDDEN}"}}}: field is immutable`,
    `error when applying patch: {"spec":{"containers":[{"args":["a"]},{"args":["${HIDDEN}`,
    `Exec lifecycle hook ([login ${HIDDEN}]) for Container "app" failed - error: command 'login ${HIDDEN}' exited with 1`,
    `Liveness probe failed: command "login ${HIDDEN}" timed out`,
    `cannot fetch https://git.example.com/a?access_token=${HIDDEN}`,
  ];
  const status = { conditions: messages.map((message) => condition('Ready', 'False', 5, { message })) };
  const spec = {
    a: { env: [`A=${HIDDEN}`], environment: { A: HIDDEN }, extraEnvVars: { A: HIDDEN } },
    b: { env: [{ key: 'A', value: HIDDEN }], cmd: [HIDDEN], serverArgs: [HIDDEN], chartValues: { a: HIDDEN } },
  };
  const steps = [{ terminated: { exitCode: 1, message: HIDDEN } }];
  const thing = object('example.io/v1', 'Thing', 'x', { spec, status: { ...status, steps } });
  const events = messages.map((message, first) => event(thing, 'Failed', message, { first }));
  const snapshot = await snapshotOf([thing, pod('p', undefined, { status }), ...events]);
  expect(snapshot).toContain('core.PodTemplateSpec{…}: field is immutable');
  expect(snapshot).not.toContain(HIDDEN);
});

test('what rules read in a stripped field still replays', async () => {
  const templates = [{ name: 'nap', suspend: { duration: '5m' }, script: HIDDEN }];
  const nodes = { a: { type: 'Suspend', phase: 'Running', templateName: 'nap' } };
  const sparkConf = { 'spark.dynamicAllocation.enabled': 'true', 'spark.key': HIDDEN };
  const input = await snapshotOf([
    object('argoproj.io/v1alpha1', 'Workflow', 'x', { spec: { templates }, status: { phase: 'Running', nodes } }),
    object('sparkoperator.k8s.io/v1beta2', 'SparkApplication', 'x', {
      spec: { sparkConf },
      status: { applicationState: { state: 'RUNNING' } },
    }),
  ]);
  expect(input).not.toContain(HIDDEN);
  expect(input).toContain('"spark.dynamicAllocation.enabled":"true"');
  const { stdout } = await verdict(['check', 'workflow/x', '--from', '-', '-o', 'json'], { input });
  expect(JSON.parse(stdout).status).toBe('Progressing');
});

test('a malformed object replays as one', async () => {
  const input = await snapshotOf([object('v1', 'Namespace', 'x', { status: { phase: {} } })]);
  const { stdout } = await verdict(['check', '--from', '-', '-o', 'json'], { input });
  expect(JSON.parse(stdout).resources[0].reason).toBe('MalformedStatus');
});

test('a snapshot is judged at its own time', async () => {
  const starting = object('example.io/v1', 'Thing', 'x', { status: { conditions: [condition('Ready', 'False', 5)] } });
  const { stdout } = await verdict(['check', '--from', '-', '-o', 'json'], { input: await snapshotOf([starting]) });
  expect(JSON.parse(stdout)).toMatchObject({ now: '2026-09-15T12:00:00Z', status: 'Progressing' });
});

test('a snapshot of a later format is refused', async () => {
  const input = (await snapshotOf([pod('x')])).replace('"formatVersion":1', '"formatVersion":2');
  expect(await verdict(['check', '--from', '-'], { input })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('upgrade'),
  });
});

test('a stored snapshot of format 1 opens whole', async () => {
  const { stdout } = await verdict(['check', '--from', 'test/fixtures/stored/snapshot-v1.json', '-o', 'json']);
  const outcomes = JSON.parse(stdout).resources.map(({ kind, name, status, cause }) => [
    `${kind}/${name}`,
    status,
    cause?.reason,
  ]);
  expect(outcomes).toEqual([
    ['Deployment/checkout', 'Degraded', 'CrashLoop'],
    ['Deployment/search', 'Progressing', undefined],
    ['Deployment/web', 'Healthy', undefined],
    ['PersistentVolumeClaim/data-db-0', 'Degraded', 'StorageClassMissing'],
    ['Pod/toolbox', 'Healthy', undefined],
    ['Service/web', 'Healthy', undefined],
    ['StatefulSet/db', 'Degraded', 'StorageClassMissing'],
  ]);
  expect(stdout).toContain('Log: fatal: DATABASE_URL is not set');
});

test('a custom object keeps no value that its verdict does not need, whatever the field is called', async () => {
  const values = { odd: HIDDEN, pin: 918273645, list: [HIDDEN], nested: { name: HIDDEN }, api_key: HIDDEN };
  const status = { phase: 'Failed', message: 'Disk full', replicas: 2, odd: HIDDEN, deep: { outputs: { values } } };
  const annotations = { 'example.io/odd': HIDDEN, 'kube-verdict/deadline': '5m' };
  const input = await snapshotOf([
    object('example.io/v1', 'Thing', 'x', { metadata: { annotations }, spec: values, status }),
  ]);
  expect(input).not.toMatch(/hunter2|918273645/);
  expect(JSON.parse(input).items[1]).toMatchObject({
    metadata: { annotations: { 'kube-verdict/deadline': '5m' } },
    status: { phase: 'Failed', message: 'Disk full', replicas: 2 },
  });
});

test.concurrent.each([
  ['example.io_Thing', object('example.io/v1', 'Thing', 'x', { spec: { mode: 'broken', odd: HIDDEN } })],
  ['ConfigMap', object('v1', 'ConfigMap', 'x', { data: { mode: 'broken', odd: HIDDEN } })],
])("a user's rule for %s replays, with only the values that it uses", async (kind, holder) => {
  const script = `return {status = (obj.spec or obj.data).mode == "broken" and "Degraded" or "Healthy", message = "m"}`;
  const file = join(await mkdtemp(join(tmpdir(), 'verdict-')), 'rules.yaml');
  const data = { [`resource.customizations.health.${kind}`]: script };
  await writeFile(file, JSON.stringify(object('v1', 'ConfigMap', 'argocd-cm', { data })));
  const target = `${holder.kind}/x`;
  const input = await snapshotOf([holder], target, '--rules', file);
  expect(input).not.toContain(HIDDEN);
  expect((await verdict(['check', target, '--from', '-', '--rules', file], { input })).code).toBe(1);
});

describe('a credential in a message', () => {
  const VALUE = 'plain-Value-42';
  const message = `cannot clone https://ci:${HIDDEN}@git.example.com/a: ${'x '.repeat(60)}${VALUE} ${'y '.repeat(200)}`;
  const failed = (metadata) => ({ metadata, status: { conditions: [condition('Stalled', 'True', 900, { message })] } });
  const objects = [
    object('example.io/v1', 'Thing', 'x', failed()),
    object('v1', 'Secret', 's', { data: { a: btoa(VALUE) } }),
  ];

  test.concurrent.each(['tree', 'json', 'yaml', 'markdown', 'junit'])('is in no %s report', async (format) => {
    const { stdout } = await verdict(['check', '--from', '-', '-o', format], { input: JSON.stringify(objects) });
    expect(stdout).toContain('git.example.com');
    expect(stdout).not.toMatch(/hunter2|plain-V/);
  });

  test('is in no result of the library, and in no snapshot', async () => {
    for (const text of [JSON.stringify(assess(objects)), await snapshotOf(objects)]) {
      expect(text).toContain('https://ci:***@git.example.com');
      expect(text).not.toMatch(/hunter2|plain-V/);
    }
  });
});

test('a private key in a termination message, and a login with a quote, are in no output', async () => {
  const message = `-----BEGIN PRIVATE KEY-----\n${'Aa'.repeat(32)}\n${HIDDEN}==\n-----END PRIVATE KEY-----\n`;
  const env = [{ name: 'AMQP_URL', value: `amqp://${HIDDEN}:12/3'x@queue` }];
  const terminated = { exitCode: 1, reason: 'Error', message };
  const failed = object('v1', 'Pod', 'x', {
    spec: { restartPolicy: 'Never', containers: [{ name: 'app', env }] },
    status: { phase: 'Failed', containerStatuses: [{ name: 'app', state: { terminated } }] },
  });
  const [report, snapshot] = [JSON.stringify(assess([failed])), await snapshotOf([failed], '--logs')];
  expect(report).toContain('BEGIN PRIVATE KEY');
  expect(snapshot).toContain('"host":"queue"');
  expect(report + snapshot).not.toContain(HIDDEN);
});

import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stepsOf, tasksOf } from '../../../src/plan/plan.ts';
import { ROOT } from '../../support/process.ts';
import {
  apply,
  compile,
  configMap,
  deployTasks,
  manifestsOf,
  objectsOf,
  pipePod,
  pipeTask,
  serial,
  workload,
  writePackage,
} from './packages.ts';

const LABELS = { heritage: 'kudo', 'kudo.dev/operator': 'shop', 'kudo.dev/instance': 'shop-instance' };
const withApp = (app) => compile(writePackage({ templates: { 'app.yaml': app } }));
const outline = (step) =>
  step.tasks.map((task) => task.objects?.map((one) => one.manifest.metadata.name).join() ?? task.kind);

test("templates see KUDO's variables", async () => {
  const names = [
    'Name',
    'Namespace',
    'OperatorName',
    'OperatorVersion',
    'AppVersion',
    'PlanName',
    'PhaseName',
    'StepName',
  ];
  const [{ data }] = manifestsOf(await withApp(configMap('a', `{all: "${names.map((name) => `{{.${name}}}`)}"}`)));
  expect(data.all).toBe('shop-instance,team,shop,1.0.0,,deploy,main,app');
});

test('labels reach pods and claims but not selectors', async () => {
  const set = workload('StatefulSet', 'db');
  set.spec.volumeClaimTemplates = [{ metadata: { name: 'data' } }];
  const [{ metadata, spec }] = manifestsOf(await withApp(set));
  expect(metadata.labels).toEqual(LABELS);
  expect(metadata.annotations).toEqual({ 'kudo.dev/plan': 'deploy', 'kudo.dev/phase': 'main', 'kudo.dev/step': 'app' });
  expect(spec.template.metadata).toEqual({
    labels: { app: 'db', ...LABELS },
    annotations: { 'kudo.dev/operator-version': '1.0.0' },
  });
  expect(spec.volumeClaimTemplates[0].metadata.labels).toEqual(LABELS);
  expect(spec.selector.matchLabels).toEqual({ app: 'db' });
});

test('the namespace is overwritten, and comments and empty documents vanish', async () => {
  const role = 'apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: r, namespace: x}';
  const manifests = manifestsOf(await withApp(`# none\n---\n${role}\n---\n---\n${configMap('a, namespace: x')}`));
  expect(manifests.map(({ kind, metadata }) => [kind, metadata.namespace])).toEqual([
    ['ConfigMap', 'team'],
    ['ClusterRole', undefined],
  ]);
  expect(deployTasks(await withApp('{{ if false }}a: b{{ end }}\n'))).toEqual([]);
});

test('a workload restarts on all the configuration that it reads; a Job cannot', async () => {
  const spec = {
    volumes: [
      { configMap: { name: 'a' } },
      { secret: { secretName: 'a' } },
      { projected: { sources: [{ secret: { name: 'b' } }] } },
    ],
    container: { envFrom: [{ configMapRef: { name: 'c' } }], env: [{ valueFrom: { secretKeyRef: { name: 'd' } } }] },
  };
  const [{ restartOn }] = objectsOf(await withApp(workload('Deployment', 'web', spec)));
  expect(restartOn.changesOf.map(({ kind, name }) => `${kind}/${name}`).join()).toBe(
    'ConfigMap/a,Secret/a,Secret/b,ConfigMap/c,Secret/d',
  );
  const [job] = objectsOf(await withApp(workload('Job', 'once', spec)));
  expect([job.restartOn, job.manifest.spec.template.metadata.annotations]).toEqual([undefined, undefined]);
});

test('Toggle applies or deletes, and takes only a boolean', async () => {
  const tasks = [{ name: 'app', kind: 'Toggle', spec: { parameter: 'USE', resources: ['app.yaml'] } }];
  const path = writePackage({ tasks, parameters: [{ name: 'USE' }] });
  const taskFor = async (USE) => deployTasks(await compile(path, { values: { USE } }))[0];
  expect((await taskFor('T')).kind).toBe('apply');
  expect(await taskFor('0')).toEqual({
    kind: 'delete',
    objects: [{ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name: 'app' }],
  });
  await expect(taskFor('yes')).rejects.toThrow('USE, which must be true or false');
});

test.each([
  [{ done: true }, undefined],
  [null, 'can never finish'],
  [{ resources: null }, 'can never finish'],
  [{ done: true, wantErr: true }, 'always fails'],
])('a Dummy with %j', async (spec, words) => {
  const tasks = deployTasks(await compile(writePackage({ tasks: [{ name: 'nothing', kind: 'Dummy', spec }] })));
  expect(tasks).toEqual(words ? [{ kind: 'fail', message: expect.stringContaining(words) }] : []);
});

test('cleanup is kept for the delete, and a fault in another plan waits until it runs', async () => {
  const rendering = await compile(
    writePackage({
      tasks: [apply('app', 'app.yaml'), apply('bad', 'bad.yaml')],
      templates: { 'bad.yaml': '{{ .Pipes.page }}' },
      plans: { deploy: { phases: [{ name: 'p', steps: [] }] }, cleanup: serial('app'), backup: serial('bad') },
    }),
  );
  expect(rendering.plans.deploy).toMatchObject({ strategy: 'parallel', phases: [{ strategy: 'parallel' }] });
  expect(Object.keys(rendering.plans)).toEqual(['deploy', 'backup']);
  expect(stepsOf(rendering.beforeDelete).map(outline)).toEqual([['app']]);
  expect(tasksOf(rendering.plans.backup)).toEqual([{ kind: 'fail', message: expect.stringContaining('bad.yaml:1') }]);
  expect(rendering.warnings).toEqual([expect.stringContaining('Plan backup will fail if it is run')]);
});

test('a removed API version is named with its replacement', async () => {
  const { warnings } = await withApp('apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: db}');
  expect(warnings).toEqual([
    'PodDisruptionBudget/db uses policy/v1beta1, which Kubernetes 1.25 removed; use policy/v1',
  ]);
});

describe('configuration is written before what reads it', () => {
  const volumes = [{ configMap: { name: 'app' } }, { secret: { secretName: 'X' } }];
  const stepsFor = async (deploy, pipeName) => {
    const web = JSON.stringify(workload('Deployment', 'web', { volumes })).replace('X', pipeName);
    const pipe = pipeTask('pipe', { file: '/out/a', kind: 'Secret', key: 'key' });
    const tasks = [apply('web', 'web.yaml'), apply('app', 'app.yaml'), apply('other', 'other.yaml'), pipe];
    const templates = { 'web.yaml': web, 'pipe.yaml': pipePod(''), 'other.yaml': configMap('other') };
    return stepsOf((await compile(writePackage({ tasks, templates, plans: { deploy } }))).plans.deploy);
  };

  test('within a step', async () => {
    const steps = await stepsFor(serial(['pipe', 'web', 'app', 'other']), '{{ .Pipes.key }}');
    expect(steps.map(outline)).toEqual([['app', 'other', 'pipe', 'web']]);
  });

  test('across parallel steps', async () => {
    const steps = await stepsFor(
      { phases: [{ ...serial('web', 'other', 'app').phases[0], strategy: 'parallel' }] },
      'x',
    );
    expect(steps.map((step) => [step.name, ...outline(step)])).toEqual([
      ['web + app', 'app', 'web'],
      ['other', 'other'],
    ]);
  });
});

describe('a pipe', () => {
  const output = { file: '/out/a', kind: 'Secret', key: 'a' };
  const compiled = (pod, ...outputs) =>
    compile(writePackage({ tasks: [pipeTask('gen', ...outputs)], templates: { 'gen.yaml': pod } }));

  test("has KUDO's names, and remembers its helper image", async () => {
    const path = join(ROOT, 'examples/web-page');
    const previous = await compile(path, { pipeImage: 'mirror/busybox' });
    const [{ pod, outputs }, { objects }] = deployTasks(await compile(path, { previous }));
    expect(pod.metadata.name).toBe('webpageinstance.deploy.main.page.write.pipepod');
    expect(outputs[0].into.metadata.name).toBe('webpageinstance.deploy.main.page.write.page');
    expect(objects[1].restartOn.changesOf[0].name).toBe(outputs[0].into.metadata.name);
    expect(pod.spec.containers).toMatchObject([
      { image: 'mirror/busybox', securityContext: pod.spec.initContainers[0].securityContext },
    ]);
  });

  test.each([
    [pipePod('', { containers: [{}] }), [output], 'and no containers'],
    [pipePod('', { restartPolicy: 'Always' }), [output], 'restartPolicy must be OnFailure'],
    [pipePod('', { volumes: [] }), [output], 'one volume with emptyDir'],
    [pipePod('', { container: { volumeMounts: [] } }), [output], 'does not mount the volume out'],
    [configMap('a'), [output], 'must hold one Pod'],
    [pipePod(''), [{ ...output, file: '/out/../a' }], 'the pipe file /a is not under /out/'],
    [pipePod(''), [{ ...output, file: '/outer/a' }], 'is not under /out/'],
    [pipePod(''), [{ ...output, file: '/out/a b' }], 'becomes a key'],
    [pipePod(''), [{ ...output, envFile: '/out/b' }], 'needs either file or envFile'],
    [pipePod(''), [{ ...output, key: 'a.b' }], 'key may hold only'],
    [pipePod(''), [output, { ...output, key: 'A' }], 'two pipe results named like A'],
  ])('is checked: %#', async (pod, outputs, words) => {
    await expect(compiled(pod, ...outputs)).rejects.toThrow(words);
  });
});

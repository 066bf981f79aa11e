import { join } from 'node:path';
import { describe, test } from 'vitest';
import {
  apply,
  configMap,
  packageFiles,
  pipePod,
  pipeTask,
  serial,
  workload,
  writePackage,
} from '../sources/kudo/packages.ts';
import { cluster, hasCluster, IMAGE, uniqueName } from '../support/cluster.ts';
import { scratch } from '../support/process.ts';

const LONG = { timeout: 420_000 };
const remove = (name, ...resources) => ({ name, kind: 'Delete', spec: { resources } });
const job = (name, script) =>
  workload('Job', name, { restartPolicy: 'Never', container: { command: ['sh', '-c', script] } });

async function start(expect) {
  const inside = await cluster.newNamespace('kudo');
  const exits = async (expected, ...args) => {
    const { code, stdout, stderr } = await inside.verdict(args);
    expect(code, stdout + stderr).toBe(expected);
    return stdout + stderr;
  };
  const names = async (kind = 'configmap') =>
    (await inside.get(kind, '-l', 'heritage=kudo')).items.map(({ metadata }) => metadata.name);
  return { ...inside, exits, names };
}

describe.skipIf(!hasCluster).concurrent('a KUDO package', () => {
  test('runs the plan of each event, with Apply, Toggle, Delete and Dummy', LONG, async ({ expect }) => {
    const { exits, names, kubectl } = await start(expect);
    const marking = serial('mark');
    const version = (operatorVersion) =>
      writePackage({
        operatorVersion,
        parameters: [
          { name: 'EXTRA', default: true, trigger: 'deploy' },
          { name: 'NOTE', default: '' },
          { name: 'DISK', default: 1, trigger: 'not-allowed' },
        ],
        tasks: [
          apply('app', 'app.yaml'),
          apply('mark', 'mark.yaml'),
          apply('temporary', 'temporary.yaml'),
          remove('tidy', 'temporary.yaml', 'unknown.yaml'),
          remove('foreign', 'foreign.yaml'),
          { name: 'extra', kind: 'Toggle', spec: { parameter: 'EXTRA', resources: ['extra.yaml'] } },
          { name: 'pass', kind: 'Dummy', spec: { done: true } },
          { name: 'hang', kind: 'Dummy' },
        ],
        templates: {
          'mark.yaml': configMap('ran-{{ .PlanName }}'),
          'unknown.yaml': 'apiVersion: example.com/v1\nkind: Absent\nmetadata: {name: a}',
          ...Object.fromEntries(['extra', 'temporary', 'foreign'].map((name) => [`${name}.yaml`, configMap(name)])),
        },
        plans: {
          deploy: serial(['app', 'extra'], 'temporary', 'pass', 'tidy'),
          'not-allowed': serial('hang'),
          cleanup: serial('mark', 'foreign'),
          ...{ update: marking, upgrade: marking, backup: marking },
        },
      });
    const path = version('1.0.0');
    await exits(0, 'apply', path);
    expect(await names()).toEqual(['app', 'extra']);
    await exits(0, 'apply', path, '-p', 'EXTRA=false');
    expect(await names()).toEqual(['app']);
    await exits(0, 'apply', path, '-p', 'NOTE=a');
    expect(await exits(1, 'apply', path, '-p', 'DISK=2')).toMatch(/DISK triggers plan not-allowed.*can never finish/);
    await exits(0, 'apply', version('1.1.0'), '--prune');
    await exits(0, 'run', 'release/shop-instance', 'backup');
    expect(await names()).toEqual(['app', 'ran-backup', 'ran-update', 'ran-upgrade']);

    await kubectl(['delete', 'configmap', 'app']);
    expect(await exits(1, 'apply', version('1.1.0'))).toContain('is missing ConfigMap/app');
    expect(await exits(1, 'run', 'shop-instance', 'not-allowed')).toContain('Task hang is a Dummy without done: true');
    await exits(0, 'run', 'shop-instance', 'deploy');
    expect(await names()).toContain('app');
    expect(await exits(2, 'run', 'shop-instance', 'bakup')).toContain('did you mean backup?');
    expect(await exits(2, 'run', 'shop-instance', 'cleanup')).toContain('Only verdict delete');

    await kubectl(['create', 'configmap', 'foreign']);
    await exits(0, 'delete', 'shop-instance');
    expect(
      await kubectl(['get', 'configmap', '-o', 'name', '--field-selector', 'metadata.name!=kube-root-ca.crt']),
    ).toBe('');
  });

  test('restarts pods when, and only when, their configuration changes', LONG, async ({ expect }) => {
    const { exits, get } = await start(expect);
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'login' },
      stringData: { KEY: '{{ .Params.KEY }}' },
    };
    const path = writePackage({
      parameters: ['KEY', 'SKIPPED', 'UNUSED'].map((name) => ({ name, default: 'a' })),
      tasks: [apply('web', 'web.yaml'), apply('config', 'login.yaml', 'app.yaml')],
      plans: { deploy: { phases: [{ ...serial('web', 'config').phases[0], strategy: 'parallel' }] } },
      templates: {
        'web.yaml': workload('Deployment', 'web', {
          container: { envFrom: [{ secretRef: { name: 'login' } }, { configMapRef: { name: 'app' } }] },
        }),
        'login.yaml': secret,
        'app.yaml': configMap(
          'app, annotations: {kudo.dev/skip-hash-calculation: "true"}',
          '{A: {{ .Params.SKIPPED }} }',
        ),
      },
    });
    const rolloutsAfter = async (...flags) => {
      await exits(0, 'apply', path, '--settle', '0s', ...flags);
      return (await get('replicasets')).items.length;
    };
    expect(await rolloutsAfter()).toBe(1);
    expect(await rolloutsAfter('-p', 'UNUSED=b', '-p', 'SKIPPED=b')).toBe(1);
    expect(await rolloutsAfter('-p', 'KEY=b')).toBe(2);
  });

  test('deploys a child operator first, stops when it fails, and deletes it too', LONG, async ({ expect }) => {
    const { exits, names, kubectl } = await start(expect);
    const tasks = [
      { name: 'db', kind: 'KudoOperator', spec: { package: '../db', parameterFile: 'db.yaml' } },
      apply('app', 'app.yaml'),
    ];
    const child = {
      name: 'db',
      parameters: [{ name: 'EXIT' }],
      tasks: [remove('clear', 'job.yaml'), apply('init', 'job.yaml')],
      templates: { 'job.yaml': job('{{ .Name }}', 'exit {{ .Params.EXIT }}') },
    };
    const parent = {
      tasks,
      plans: { touch: serial('app') },
      parameters: [{ name: 'CODE' }, { name: 'NOTE', default: '', trigger: 'touch' }],
      templates: { 'db.yaml': 'EXIT: {{ .Params.CODE }}' },
    };
    const path = join(scratch({ ...packageFiles(parent, 'shop/'), ...packageFiles(child, 'db/') }), 'shop');

    expect(await exits(1, 'apply', path, '-p', 'CODE=7')).toMatch(/Job\/shop-instance-db[\s\S]*code 7/);
    expect(await names()).toEqual([]);
    expect(await exits(1, 'run', 'shop-instance', 'deploy')).toContain('did not succeed');
    await exits(0, 'apply', path, '-p', 'CODE=0');
    expect(await names('configmap,job')).toEqual(['app', 'shop-instance-db']);

    // A plan that leaves the child alone must not hide what became of it.
    await exits(0, 'apply', path, '-p', 'NOTE=a');
    await kubectl(['delete', 'job', 'shop-instance-db']);
    expect(await exits(1, 'apply', path)).toContain('is missing Job/shop-instance-db');
    expect(await exits(0, 'check', 'release/shop-instance', '--exit-zero')).toContain('Job/shop-instance-db');
    await exits(0, 'delete', 'shop-instance');
    expect(await names('configmap,job')).toEqual([]);
    await exits(2, 'history', 'shop-instance-db');
  });

  test('remembers the values of an apply that failed', LONG, async ({ expect }) => {
    const { exits, get } = await start(expect);
    const path = writePackage({
      parameters: [
        { name: 'SIZE', default: 'small' },
        { name: 'DISK', immutable: true },
        { name: 'FAIL', default: '' },
      ],
      tasks: [apply('app', 'app.yaml'), apply('late', 'late.yaml')],
      templates: {
        'app.yaml': configMap('app', '{seen: {{ .Params.SIZE }} {{ .Params.DISK }} }'),
        // It passes the dry run, and fails as soon as it is judged.
        'late.yaml': `{{ if .Params.FAIL }}${JSON.stringify(workload('Deployment', 'late', { container: { image: 'NO:NO:NO' } }))}{{ end }}`,
      },
    });
    const seenAfter = async (code, ...values) => {
      await exits(code, 'apply', path, '--prune', ...values.flatMap((value) => ['-p', value]));
      return (await get('configmap', 'app')).data.seen;
    };
    expect(await seenAfter(1, 'SIZE=large', 'DISK=slow', 'FAIL=yes')).toBe('large slow');
    expect(await seenAfter(0, 'DISK=fast', 'FAIL=')).toBe('large fast');
    expect(await seenAfter(1, 'SIZE=huge', 'FAIL=yes')).toBe('huge fast');
    expect(await seenAfter(0, 'FAIL=')).toBe('huge fast');
  });

  test('drops unknown fields as KUDO does, but names them', LONG, async ({ expect }) => {
    const { exits, get } = await start(expect);
    const web = workload('Deployment', 'web', { container: { envFrom: [{ configMapRef: { name: 'app' } }], port: 1 } });
    Object.assign(web.spec, { replicas: 0, namespaceSelector: {} }).template.metadata.initializers = { pending: [] };
    const path = writePackage({
      tasks: [pipeTask('gen', { file: '/out/a', kind: 'Secret', key: 'a' }), apply('app', 'app.yaml', 'web.yaml')],
      templates: { 'web.yaml': web, 'gen.yaml': pipePod('touch /out/a', { replicas: 1 }) },
    });
    const output = await exits(0, 'apply', path, '--pipe-image', IMAGE);
    for (const field of ['namespaceSelector', 'initializers', 'port', 'replicas'])
      expect(output).toMatch(new RegExp(`dropped the unknown field .*\\.${field}`));
    expect((await get('deployment', 'web')).spec.template.metadata.annotations).toHaveProperty([
      'kudo.dev/dependencies-hash',
    ]);
    expect(await exits(0, 'diff', path)).toContain('No differences');
  });

  test('is refused for a removed API or an old cluster, before any write', LONG, async ({ expect }) => {
    const { exits, names } = await start(expect);
    const budget = 'apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: db}';
    const old = writePackage({ templates: { 'app.yaml': `${configMap('app')}---\n${budget}` } });
    expect(await exits(1, 'apply', old)).toContain('which Kubernetes 1.25 removed; use policy/v1');
    expect(await exits(1, 'apply', writePackage({ kubernetesVersion: '1.999.0' }))).toContain(
      'needs Kubernetes 1.999 or later',
    );
    expect(await names()).toEqual([]);
  });

  test('makes its namespace from namespaceManifest', LONG, async ({ expect, onTestFinished }) => {
    const name = uniqueName('kudo');
    onTestFinished(() => cluster.kubectl(['delete', 'namespace', name, '--wait=false', '--ignore-not-found']));
    const templates = { 'home.yaml': 'apiVersion: v1\nkind: Namespace\nmetadata: {labels: {for: {{ .Name }} }}' };
    const { code, stderr } = await cluster.verdict([
      'apply',
      writePackage({ namespaceManifest: 'home.yaml', templates }),
      '-n',
      name,
    ]);
    expect(code, stderr).toBe(0);
    expect((await cluster.get('namespace', name)).metadata.labels.for).toBe('shop-instance');
  });
});

import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { tasksOf } from '../../src/plan/plan.ts';
import { openSource } from '../../src/sources/open-source.ts';
import { parseYaml } from '../../src/syntax/yaml.ts';
import { hasTools } from '../support/cluster.ts';
import { scratch, verdict } from '../support/process.ts';
import {
  annotated,
  chart,
  chartRepository,
  configMap,
  gitRepository,
  inWave,
  labels,
  object,
  packed,
  refusingHost,
  render,
  showing,
  withHelm,
  yaml,
} from './support.ts';

const host = await refusingHost();
const overlay = (folder) => ({
  [`${folder}/kustomization.yaml`]: 'namePrefix: prod-\nresources: [map.yaml]\n',
  [`${folder}/map.yaml`]: yaml(configMap('a')),
});

describe('files', () => {
  test('the command prints a folder, a file or its input in the order of the plan', async () => {
    const text = yaml(inWave(configMap('late'), 1), configMap('early', { answer: 'yes' }));
    const cwd = scratch({ 'shop/all.yaml': text });
    for (const source of ['shop', 'shop/all.yaml', '-']) {
      const { code, stdout, stderr } = await verdict(['render', source], { cwd, input: text });
      expect([code, stderr]).toEqual([0, '']);
      expect(parseYaml(stdout, 'output')).toEqual([
        configMap('early', { answer: 'yes' }),
        inWave(configMap('late'), 1),
      ]);
    }
  });

  test('a release is named after its file, its folder, or what is piped in', async () => {
    const folder = scratch({ 'My Café_2.yaml': yaml(configMap('a')), 'prod/a.yaml': yaml(configMap('a')) });
    expect((await render(join(folder, 'My Café_2.yaml'))).source.name).toBe('my-cafe-2');
    expect((await render(`${folder}/prod/`)).source.name).toBe('prod');
    const stdin = [yaml(configMap('a'), object('v1', 'Pod', 'web'))];
    expect((await render('-', { stdin })).source).toMatchObject({
      name: 'web',
      identity: 'piped objects with Pod/web',
    });
  });

  test('a path is the same source in every clone, and another in another place', async () => {
    const files = { 'a/prod/map.yaml': yaml(configMap('a')), 'b/prod/map.yaml': yaml(configMap('a')) };
    const identityIn = async (origin, path) => {
      const { folder, git } = gitRepository(files);
      git('remote', 'add', 'origin', origin);
      return (await render(join(folder, path))).source.identity;
    };
    expect(await identityIn('https://me:token@example.com/team/shop.git', 'a/prod')).toBe(
      'example.com/team/shop//a/prod',
    );
    expect(await identityIn('git@example.com:team/shop', 'b/prod/map.yaml')).toBe(
      'example.com/team/shop//b/prod/map.yaml',
    );
    const plain = scratch(files);
    expect((await render(join(plain, 'a/prod'))).source.identity).toBe(join(plain, 'a/prod'));
  });

  test.each([
    [['absent'], 'absent: no such file or folder'],
    [[`http://me:secret@${host}/a.yaml`], `http://${host}/a.yaml is a URL`],
    [['.'], 'is not a folder of plain manifests: overlay is a kustomization'],
    [['plain.yaml', '-p', 'a=b'], 'plain.yaml holds plain manifests'],
    [['plain.yaml', '--local', '.'], '--local stands for the repository of an Application'],
    [['chart', '-p', 'secret'], '-p takes KEY=VALUE, and number 1 has no "="'],
    [['chart', '--values', 'broken.txt'], 'broken.txt:2: not valid YAML'],
    [['chart'], 'The program helm is not on the PATH'],
    [['overlay'], 'Neither kustomize nor kubectl is on the PATH'],
  ])('render %j is refused', async (args, message) => {
    const files = { 'plain.yaml': yaml(configMap('a')), 'broken.txt': 'a: "secret\n', ...overlay('overlay') };
    const cwd = scratch({ ...files, ...(args[0] === 'chart' && chart('chart', 'c', {})) });
    const { code, stderr } = await verdict(['render', ...args], { cwd, env: { PATH: cwd } });
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect(stderr).not.toContain('secret');
  });
});

describe.skipIf(!hasTools)('Kustomize', () => {
  test('builds a folder, also when it is named by its file', async () => {
    const folder = scratch(overlay('prod'));
    for (const path of ['prod', 'prod/kustomization.yaml']) {
      const { source, objects } = await render(join(folder, path));
      expect([source.kind, source.name, ...labels(objects)]).toEqual(['kustomize', 'prod', 'ConfigMap/prod-a']);
    }
  });

  test.each(['', 'null', '{}', '[]', 'apiVersion: v1\nitems: []\nkind: List\n'])(
    'notes a resource that holds only %j',
    async (text) => {
      const files = { 'kustomization.yaml': 'resources: [a.yaml, b.yaml]', 'a.yaml': yaml(configMap('a')) };
      const { source } = await render(scratch({ ...files, 'b.yaml': text }));
      expect(source.skipped).toEqual([{ name: 'b.yaml', isReadable: true }]);
    },
  );

  test("passes on Kustomize's complaint", async () => {
    const folder = scratch({ 'kustomization.yaml': 'resources: [gone.yaml]' });
    await expect(render(folder)).rejects.toThrow(/^Cannot build the kustomization .*gone\.yaml/s);
  });
});

describe.skipIf(!hasTools).concurrent.each([3, 4])('Helm %i', (version) => {
  const env = withHelm(version);
  const shown = { release: '.Release.Name', namespace: '.Release.Namespace', values: 'toJson .Values' };
  const files = {
    'values.yaml': 'a: chart\nb: chart\nc: chart\n',
    'templates/map.yaml': showing('map', shown),
    'templates/test.yaml': yaml(annotated(object('v1', 'Pod', 'test'), { 'helm.sh/hook': 'test' })),
    'templates/hook.yaml': yaml(annotated(object('v1', 'Pod', 'hook'), { 'helm.sh/hook': 'pre-install' })),
    'crds/two.yaml': yaml(...['a', 'b'].map((it) => object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', it))),
  };

  test('renders with values, crds/ before the hooks, and no tests', async () => {
    const saved = Buffer.from('\ufeffb: fïle\r\nc: file\r\n', 'utf16le');
    const cwd = scratch({ ...chart('-a, b', 'shop', files), 'v,1.yaml': saved });
    const flags = ['--name=one', '-n', 'two', '--values=v,1.yaml', '-p', 'c=x,y=$(z)', '-p', 'd.e=3', '-p', 'f={1,g}'];
    const { stdout, stderr } = await verdict(['render', './-a, b', ...flags], { cwd, env });
    const objects = parseYaml(stdout, 'output');
    expect(stderr).toBe('');
    expect(labels(objects)).toEqual([
      'CustomResourceDefinition/a',
      'CustomResourceDefinition/b',
      'Pod/hook',
      'ConfigMap/map',
    ]);
    const values = JSON.stringify({ a: 'chart', b: 'fïle', c: 'x,y=$(z)', d: { e: 3 }, f: [1, 'g'] });
    expect(objects[3].data).toEqual({ release: 'one', namespace: 'two', values });
  });

  test('an archive is the same source as its folder', async () => {
    const archive = join(await packed(chart('', 'shop', files)), 'shop-1.0.0.tgz');
    const [one, other] = await Promise.all(
      [archive, scratch(chart('', 'shop', files))].map((it) => render(it, { env })),
    );
    expect(one.objects).toEqual(other.objects);
    expect([one.source.name, one.source.identity]).toEqual(['shop', other.source.identity]);
  });

  test('tells the revision to a chart and its dependencies, packed or not', async () => {
    const telling = (name) => ({ 'templates/a.yaml': showing(name, { next: 'add1 .Release.Revision' }) });
    const both = { ...chart('', 'shop', telling('shop')), ...chart('charts/db', 'db', telling('db')) };
    const context = { release: { name: 'shop', namespace: 'home', revision: 7 }, event: 'upgrade', warn() {} };
    for (const path of [scratch(both), join(await packed(both), 'shop-1.0.0.tgz')]) {
      const { plans } = await (await openSource(path, { env })).compile(context);
      expect(tasksOf(plans.deploy)[0].objects.map(({ manifest }) => manifest.data.next)).toEqual(['8', '8']);
    }
  });

  test('fetches the dependencies that are missing, at their locked versions, and leaves the folder alone', async () => {
    const db = (version) =>
      chart('', 'db', { 'templates/a.yaml': showing('db', { v: '.Chart.Version' }) }, { version });
    const repository = await chartRepository([db('1.0.0'), db('1.1.0')]);
    const dependencies = [
      { name: 'db', version: '1.x', repository },
      { name: 'near', version: '1.0.0', repository: 'file://../near' },
    ];
    const lock = yaml({ dependencies: [{ name: 'db', version: '1.0.0', repository }] });
    const folder = scratch({
      ...chart('shop', 'shop', { 'Chart.lock': lock }, { dependencies }),
      ...chart('near', 'near', { 'templates/a.yaml': yaml(configMap('near')) }),
    });
    expect((await render(join(folder, 'shop'), { env })).objects).toEqual([
      configMap('db', { v: '1.0.0' }),
      configMap('near'),
    ]);
    expect(readdirSync(join(folder, 'shop'))).toEqual(['Chart.lock', 'Chart.yaml']);
    expect(existsSync(join(folder, 'near/charts'))).toBe(false);
  });

  test('fetches both versions of a dependency that has two aliases', async () => {
    const db = (version) =>
      chart(version, 'db', { 'templates/a.yaml': showing('{{ .Chart.Name }}', { v: '.Chart.Version' }) }, { version });
    const wanted = (alias, version) => ({ name: 'db', alias, version, repository: `file://../${version}` });
    const dependencies = [wanted('a', '1.0.0'), wanted('b', '2.0.0'), wanted('c', '1.0.0')];
    const folder = scratch({ ...chart('shop', 'shop', {}, { dependencies }), ...db('1.0.0'), ...db('2.0.0') });
    expect((await render(join(folder, 'shop'), { env })).objects).toEqual(
      dependencies.map(({ alias, version }) => configMap(alias, { v: version })),
    );
  });

  test("a chart's .helmignore does not reach into a dependency that is fetched", async () => {
    const dependencies = [{ name: 'db', version: '1.0.0', repository: 'file://../db' }];
    const folder = scratch({
      ...chart('shop', 'shop', { '.helmignore': 'secrets.yaml\n' }, { dependencies }),
      ...chart('db', 'db', { 'templates/secrets.yaml': yaml(configMap('db')) }),
    });
    expect((await render(join(folder, 'shop'), { env })).objects).toEqual([configMap('db')]);
  });

  test.each([
    ['a schema', { 'values.schema.json': '{"properties":{"key":{"pattern":"^a"}}}' }, "it's LEAK", /key.*pattern/],
    ['YAML', { 'templates/a.yaml': 'key: {{ .Values.key }}' }, '*LEAK', /a\.yaml.*unknown anchor/],
  ])('a value that %s refuses is not quoted', async (_, files, value, expected) => {
    const error = await render(scratch(chart('', 'shop', files)), { env, parameters: [['key', value]] }).catch(String);
    expect(error).toMatch(expected);
    expect(error).not.toContain('LEAK');
  });

  test('a template that fails says where and why', async () => {
    const folder = scratch(chart('', 'shop', { 'templates/a.yaml': '{{ required "give a host" .Values.host }}' }));
    await expect(render(folder, { env })).rejects.toThrow(/^Cannot render the chart shop: .*a\.yaml:1.*give a host$/s);
  });
});

test.skipIf(!hasTools)(
  "a chart's digest follows its files and values, and not its place or its random output",
  async () => {
    const digestOf = async (text, options) =>
      (await render(scratch(chart('', 'c', { 'templates/a.yaml': showing('a', { a: text }) })), options)).source.digest;
    const digests = await Promise.all([
      digestOf('randAlpha 9'),
      digestOf('randAlpha 9'),
      digestOf('randAlpha 8'),
      digestOf('randAlpha 9', { parameters: [['a', 'b']] }),
    ]);
    expect(digests.map((digest) => digests.indexOf(digest))).toEqual([0, 0, 2, 3]);
  },
);

import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Header } from 'tar/header';
import { describe, expect, test } from 'vitest';
import { InputError } from '../../../src/model/errors.ts';
import { scratch, succeed } from '../../support/process.ts';
import {
  apply,
  compile,
  configMap,
  manifestsOf,
  open,
  packageFiles,
  serial,
  workload,
  writePackage,
} from './packages.ts';

function entry(path, content = '', fields = {}) {
  const body = Buffer.from(content);
  const header = new Header({ path, size: body.length, type: 'File', mode: 0o644, ...fields });
  header.encode();
  return Buffer.concat([header.block, body, Buffer.alloc(-body.length & 511)]);
}

const tarOf = (...more) =>
  Buffer.concat([
    ...Object.entries(packageFiles()).map(([path, text]) => entry(path, text)),
    ...more,
    Buffer.alloc(1024),
  ]);
const saved = (bytes) => join(scratch({ 'in/shop.tgz': bytes }), 'in/shop.tgz');

async function refusalOf(path) {
  const error = await compile(path).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  return error.message;
}

describe('a package is known by its content', () => {
  test('as a folder, and packed in each usual way', async () => {
    const root = scratch(packageFiles({}, 'shop/'));
    const forms = { 'dot.tgz': ['-C', 'shop', '.'], 'wrapped.tar.gz': ['shop'] };
    for (const [name, what] of Object.entries(forms)) await succeed('tar', ['czf', name, ...what], { cwd: root });
    const paths = ['shop', 'shop/', 'shop/operator.yaml', ...Object.keys(forms)].map((name) => join(root, name));
    const sources = await Promise.all([...paths, saved(gzipSync(tarOf())), saved(tarOf())].map((path) => open(path)));
    for (const source of sources)
      expect(source).toMatchObject({ kind: 'kudo', name: 'shop-instance', digest: sources[0].digest });
  });

  test.each([
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['a byte order mark', (text) => `\ufeff${text}`],
    ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ])('saved with %s', async (_, save) => {
    const files = Object.entries(packageFiles()).map(([path, text]) => [path, save(text)]);
    expect((await open(scratch(Object.fromEntries(files)))).digest).toBe((await open(writePackage())).digest);
  });

  test("an edited template changes it, and an editor's backup does not", async () => {
    const digestWith = async (templates) => (await open(writePackage({ templates }))).digest;
    expect(await digestWith({ 'app.yaml~': 'old' })).toBe(await digestWith({}));
    expect(await digestWith({ 'app.yaml': configMap('other') })).not.toBe(await digestWith({}));
  });
});

test('a manifest that is called operator.yaml makes no package', async () => {
  expect((await open(scratch({ 'operator.yaml': configMap('a'), 'params.yaml': configMap('b') }))).kind).toBe('files');
});

test('a version may be a number, and unknown keys are ignored', async () => {
  const templates = { 'sub/a.yaml': configMap('a', '{v: "{{ .OperatorVersion }} {{ .AppVersion }}"}') };
  const path = writePackage({
    operatorVersion: 2,
    appVersion: 5.7,
    kudoVersion: '9.0.0',
    tasks: [apply('a', 'sub/a.yaml')],
    templates,
  });
  expect(manifestsOf(await compile(path))[0].data).toEqual({ v: '2 5.7' });
});

describe('an archive is refused', () => {
  test.each(['../escaped', 'templates/../../escaped', '/escaped', '..\\escaped', 'C:\\escaped'])(
    'with the entry %s',
    async (name) => {
      const path = saved(gzipSync(tarOf(entry(name, 'x'))));
      expect(await refusalOf(path)).toContain('is outside the package');
      expect(existsSync(join(path, '../../escaped'))).toBe(false);
    },
  );

  test.each([
    [
      'with a link',
      () => gzipSync(tarOf(entry('templates/b.yaml', '', { type: 'SymbolicLink', linkpath: '../params.yaml' }))),
      'is a link',
    ],
    ['that unpacks without bound', () => gzipSync(tarOf(entry('zeros', Buffer.alloc(33 << 20)))), 'more than 32 MiB'],
    ['with too many entries', () => gzipSync(tarOf(...Array(10_000).fill(entry('a')))), 'more than 10000 entries'],
    [
      'with a huge template',
      () => gzipSync(tarOf(entry('templates/app.yaml', Buffer.alloc(5 << 20)))),
      'larger than 4 MiB',
    ],
    ['that is compressed twice', () => gzipSync(gzipSync(tarOf())), 'compressed twice'],
    ['that is cut short', () => gzipSync(tarOf()).subarray(0, 100), 'incomplete'],
    ['whose tar is cut short', () => gzipSync(tarOf().subarray(0, 600)), 'not a readable tar archive'],
    ['that is a web page', () => '<html>404</html>', 'not a readable tar archive'],
    ['that is empty', () => '', 'not a readable tar archive'],
  ])('%s', async (_, bytes, words) => {
    expect(await refusalOf(saved(bytes()))).toContain(words);
  });
});

test.each([
  [{ name: undefined }, 'operator.yaml: name is missing'],
  [{ operatorVersion: undefined, version: '0.1.0' }, 'early KUDO called it version'],
  [{ apiVersion: 'kudo.dev/v2' }, 'apiVersion must be kudo.dev/v1beta1'],
  [{ plans: { deploy: undefined, update: serial('app') } }, 'needs a plan named deploy'],
  [{ plans: { deploy: serial('ap') } }, 'uses the task ap, which is not defined; did you mean app?'],
  [{ tasks: [{ name: 'app', kind: 'Aply' }] }, /tasks\[app\]\.kind must be one of .*did you mean Apply\?/],
  [{ tasks: [apply('app')] }, 'tasks[app].spec.resources must name a template'],
  [{ tasks: [apply('app', 'app.yaml'), apply('app', 'app.yaml')] }, 'the task app appears twice'],
  [{ tasks: [apply('app', 'apps.yaml')] }, 'has no templates/apps.yaml; did you mean app.yaml?'],
  [{ tasks: [apply('app', '../params.yaml')] }, 'is outside templates/'],
  [{ tasks: [apply('app', ...Array(5001).fill('app.yaml'))] }, 'more than 5000 times'],
  [
    { tasks: [apply('app', ...Array(7).fill('app.yaml'))], templates: { 'app.yaml': '#{{ repeat 10000000 "a" }}' } },
    'render to more than 64 MiB',
  ],
  [{ parameters: { A: {} } }, 'params.yaml: parameters must be a list'],
  [{ parameters: [{ name: 'A', type: 'int' }] }, 'parameters[A].type must be one of'],
  [{ templates: { 'app.yaml': '\n{{ .Params.NONE }}' } }, 'templates/app.yaml:2: at <.Params.NONE>'],
  [{ templates: { 'app.yaml': 'apiVersion: v1\nkind: ConfigMap' } }, /app\.yaml \(rendered\):1: .*no metadata\.name/],
])('a fault is named: %#', async (description, words) => {
  expect(await refusalOf(writePackage(description))).toMatch(words);
});

test('a strategy that is not exactly serial is parallel, as in KUDO, with a warning', async () => {
  const phases = [{ ...serial('app').phases[0], strategy: 'seriall' }];
  const { plans, warnings } = await compile(writePackage({ plans: { deploy: { strategy: 'Serial', phases } } }));
  expect(plans.deploy).toMatchObject({ strategy: 'parallel', phases: [{ strategy: 'parallel' }] });
  expect(warnings).toEqual([
    'Plan deploy has the strategy Serial, so it runs in parallel; did you mean serial?',
    'Phase main of plan deploy has the strategy seriall, so it runs in parallel; did you mean serial?',
  ]);
});

test('a document may start on the line of its ---, where a trim marker puts it', async () => {
  const templates = {
    'app.yaml': `{{ range list "a" "b" }}\n---\n{{- if . -}}\n${configMap('{{ . }}')}{{ end }}{{ end }}`,
  };
  const manifests = manifestsOf(await compile(writePackage({ templates })));
  expect(manifests.map(({ metadata }) => metadata.name)).toEqual(['a', 'b']);
});

test.each([
  ['A=1 B=2 A=3', 'B=2 A=3'],
  ['A=1 A=2 B=$(A)', 'A=2 B=$(A)'],
  ['A=1 B=$(A) A=2', 'A=1 B=$(A) A=2'],
  ['A=1 A=$(A):2', 'A=1 A=$(A):2'],
])('of the variables %s, a container keeps %s', async (given, kept) => {
  const envOf = (pairs) => pairs.split(' ').map((pair) => ({ name: pair[0], value: pair.slice(2) }));
  const templates = { 'app.yaml': workload('Deployment', 'web', { container: { env: envOf(given) } }) };
  const [{ spec }] = manifestsOf(await compile(writePackage({ templates })));
  expect(spec.template.spec.containers[0].env).toEqual(envOf(kept));
});

test('params.yaml is needed, and may be a link', async () => {
  const { 'params.yaml': params, ...files } = packageFiles();
  const path = scratch({ ...files, shared: params });
  expect(await refusalOf(path)).toContain('the package has no params.yaml');
  symlinkSync('shared', join(path, 'params.yaml'));
  expect(manifestsOf(await compile(path))).toHaveLength(1);
});

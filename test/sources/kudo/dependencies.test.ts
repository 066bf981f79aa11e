import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resolverFor } from '../../../src/sources/open-source.ts';
import { parseYaml } from '../../../src/syntax/yaml.ts';
import { scratch, succeed, verdict } from '../../support/process.ts';
import { apply, compile, compileSource, configMap, deployTasks, open, packageFiles, serial } from './packages.ts';

const needing = (spec, folder = 'shop/', more = {}) =>
  packageFiles({ tasks: [{ name: 'db', kind: 'KudoOperator', spec }], ...more }, folder);
const db = (folder, more) => packageFiles({ name: 'db', ...more }, folder);

async function childOf(path, options, previous) {
  const rendering = await compile(path, options);
  const source = await resolverFor({ env: {} })(deployTasks(rendering)[0], { namespace: 'team' });
  return { name: source.name, parent: rendering, ...(await compileSource(source, previous)) };
}

test.each([
  ['../db', 'shop/', 'db/'],
  ['./parts/db', 'shop/', 'shop/parts/db/'],
  ['db', 'shop/', 'shop/db/'],
  ['db', 'shop/', 'db/'],
  ['db', 'repository/shop/docs/demo/', 'repository/db/operator/'],
  ['db', 'repository/shop/operator/', 'repository/db/3.11/operator/'],
])('%s from %s is %s', async (name, parent, child) => {
  const root = scratch({ ...needing({ package: name }, parent), ...db(child, { operatorVersion: '7' }) });
  expect(await childOf(join(root, parent))).toMatchObject({ name: 'shop-instance-db', version: '7' });
});

test.each([
  ['./db', 'shop/db'],
  ['../db', 'db'],
  ['db', 'db'],
])('%s from an archive', async (name, child) => {
  const cwd = scratch({ ...needing({ package: name }), ...db(`${child}/`, { operatorVersion: '7' }) });
  await succeed('tar', ['czf', 'shop.tgz', '-C', 'shop', '.'], { cwd });
  rmSync(join(cwd, 'shop'), { recursive: true });
  expect((await childOf(join(cwd, 'shop.tgz'))).version).toBe('7');
});

test('a pinned version is preferred; any other comes with a warning', async () => {
  const cwd = scratch({
    ...needing({ package: 'db', operatorVersion: '1.0.0', instanceName: 'main' }, 'pinned/'),
    ...needing({ package: 'db', operatorVersion: '0.5.0' }, 'stale/'),
    ...db('old/'),
    ...db('db/', { operatorVersion: '2.0.0' }),
  });
  await succeed('tar', ['czf', 'db-1.0.0.tgz', '-C', 'old', '.'], { cwd });
  expect(await childOf(join(cwd, 'pinned'))).toMatchObject({
    name: 'main',
    version: '1.0.0',
    parent: { warnings: [] },
  });
  expect((await compile(join(cwd, 'stale'))).warnings).toEqual([
    `Task db asks for db 0.5.0, but gets 2.0.0 from ${cwd}/db`,
  ]);
});

test("the parameter file is the whole of a child's values", async () => {
  const templates = { 'db.yaml': '{{ if .Params.BIG }}SIZE: {{ .Name }}{{ end }}' };
  const parent = needing({ package: '../db', parameterFile: 'db.yaml' }, 'shop/', {
    templates,
    parameters: [{ name: 'BIG', default: '' }],
  });
  const path = join(
    scratch({
      ...parent,
      ...db('db/', {
        parameters: [{ name: 'SIZE', default: 'small', trigger: 'resize' }],
        plans: { resize: serial('app') },
      }),
    }),
    'shop',
  );
  const first = await childOf(path, { values: { BIG: '1' } });
  expect(first.state.values).toEqual({ SIZE: 'shop-instance' });
  expect(await childOf(path, {}, first)).toMatchObject({ start: 'resize', state: { values: { SIZE: 'small' } } });
});

test("an edit to a child changes its parent's digest", async () => {
  const digestWith = async (templates) =>
    (await open(join(scratch({ ...needing({ package: '../db' }), ...db('db/', { templates }) }), 'shop'))).digest;
  expect(await digestWith({})).toBe(await digestWith({}));
  expect(await digestWith({ 'app.yaml': configMap('b') })).not.toBe(await digestWith({}));
});

test.each([
  ['db', 'Verdict downloads nothing; put its folder or .tgz beside'],
  ['../db', 'there is no such folder or archive'],
  ['https://example.invalid/db.tgz', 'save it, and give its path'],
  ['../loop', /in a cycle: .*shop → .*loop → .*shop$/],
])('%s is refused', async (name, words) => {
  const root = scratch({ ...needing({ package: name }), ...needing({ package: '../shop' }, 'loop/') });
  await expect(open(join(root, 'shop'))).rejects.toThrow(words);
});

test('dependencies that multiply are refused', async () => {
  const tasks = (level) =>
    ['a', 'b'].map((name) => ({ name, kind: 'KudoOperator', spec: { package: `../${level + 1}` } }));
  const levels = Array.from({ length: 30 }, (_, level) => packageFiles({ tasks: tasks(level) }, `${level}/`));
  await expect(open(join(scratch(Object.assign(db('30/'), ...levels)), '0'))).rejects.toThrow('more than 100 packages');
});

test("a child's fault is found with its parent's", async () => {
  const root = scratch({ ...needing({ package: '../db' }), ...db('db/', { parameters: [{ name: 'SIZE' }] }) });
  await expect(compile(join(root, 'shop'))).rejects.toThrow('db: no value for 1 required parameter: SIZE');
});

test('render prints the deploy plan with its children, and takes a bare name for the folder', async () => {
  const tasks = [{ name: 'db', kind: 'KudoOperator', spec: { package: '../db' } }, apply('app', 'app.yaml')];
  const templates = { 'app.yaml': configMap('{{ .Name }}-{{ .PlanName }}') };
  const cwd = scratch({
    ...packageFiles({ tasks, templates, plans: { cleanup: serial('app') } }, 'shop/'),
    ...db('db/', { templates }),
  });
  const { code, stdout } = await verdict(['render', 'shop', '--name', 'a', '-n', 'b'], { cwd });
  expect(code).toBe(0);
  expect(parseYaml(stdout, 'output').map(({ metadata }) => `${metadata.namespace}/${metadata.name}`)).toEqual([
    'b/a-db-deploy',
    'b/a-deploy',
  ]);
});

test('a child follows its parent back to an older version', async () => {
  const version = (operatorVersion) =>
    join(
      scratch({
        ...needing({ package: '../db' }),
        ...db('db/', { operatorVersion, plans: { upgrade: serial('app') } }),
      }),
      'shop',
    );
  expect(await childOf(version('1'), {}, await childOf(version('2')))).toMatchObject({ version: '1', start: 'deploy' });
});

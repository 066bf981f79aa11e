import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseYaml } from '../../src/syntax/yaml.ts';
import { argocdCm, says, widget } from '../scripts/samples.ts';
import { ago, NOW } from '../support/judging.ts';
import { ROOT, scratch, verdict } from '../support/process.ts';

const saying = (status) =>
  JSON.stringify(argocdCm({ 'resource.customizations.health.example.io_Widget': says(status) }));
const INLINE = `healthCheckExprs:
  - apiVersion: example.io/v1
    kind: Widget
    current: status.state == 'Fine'
    message: "'It is ' + status.state"
`;
const folder = scratch({
  'widget.json': JSON.stringify(widget({ status: { state: 'Fine' } })),
  'ingress.json': JSON.stringify({
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: { name: 'web', creationTimestamp: ago(200) },
  }),
  'degraded.json': saying('Degraded'),
  'inline.yaml': INLINE,
  'empty.yaml': '',
  'team/suspended.json': saying('Suspended'),
  'team/files.yaml': 'rules: [suspended.json]',
  'team/both.yaml': `rules: [suspended.json]\n${INLINE}`,
  'team/broken.yaml': 'healthCheckExprs: [{ apiVersion: example.io/v1 }]',
  'trace.cjs': `process.on('exit', () => {
    const loaded = Object.keys(require.cache).join();
    if (loaded.includes('wasmoon')) console.error('loaded lua');
    if (loaded.includes('cel-js')) console.error('loaded cel');
  });`,
});

const check = (args, { from = 'widget.json', ...options } = {}) =>
  verdict(['check', '--from', from, '--now', NOW.toISOString(), '-o', 'json', ...args], { cwd: folder, ...options });
const verdictWith = async (...args) => JSON.parse((await check(args)).stdout).resources[0];

describe.concurrent('rules', () => {
  test('come from --rules, where the last file wins', async () => {
    const { code, stdout } = await check(['--rules', 'inline.yaml', '--rules', 'degraded.json']);
    expect([code, JSON.parse(stdout).resources[0].rule]).toEqual([1, 'lua:example.io/Widget']);
  });

  test('come from the config file: its files, beside it, then its expressions, then the flag', async () => {
    expect((await verdictWith('--config', 'team/files.yaml')).status).toBe('Suspended');
    expect(await verdictWith('--config', 'team/both.yaml')).toMatchObject({ status: 'Healthy', message: 'It is Fine' });
    expect((await verdictWith('--config', 'team/both.yaml', '--rules', 'degraded.json')).status).toBe('Degraded');
  });

  test.each([
    [['--rules', 'empty.yaml'], 'empty.yaml: no health rules found'],
    [['--rules', 'absent.yaml'], 'absent.yaml'],
    [['--config', 'team/broken.yaml'], 'team/broken.yaml: healthCheckExprs[0] needs a "current" expression'],
  ])('%j is bad input', async (args, message) => {
    expect(await check(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  });

  test.each([
    [[], []],
    [['--rules', 'degraded.json'], ['loaded lua']],
    [['--rules', 'inline.yaml'], ['loaded cel']],
  ])('%j loads only the engine that it uses', async (args, loaded) => {
    const { stderr } = await check(args, { env: { NODE_OPTIONS: '--require ./trace.cjs' } });
    expect(stderr.match(/loaded \w+/g) ?? []).toEqual(loaded);
  });

  test('in the manual work as written', async () => {
    const page = readFileSync(join(ROOT, 'docs/reference/custom-rules.md'), 'utf8');
    const [lua, cel] = [...page.matchAll(/```yaml\n([^`]*)```/g)].map(([, text]) => text);
    const cwd = scratch({ 'argocd-cm.yaml': lua, '.verdict.yaml': cel });
    const objects = ['Widget', 'Database'].map((kind) =>
      widget({ kind, status: { phase: 'Broken', detail: 'No disk' } }),
    );
    const { stdout } = await check([], { cwd, from: '-', input: JSON.stringify({ kind: 'List', items: objects }) });
    expect(
      JSON.parse(stdout)
        .resources.map(({ rule, status, message }) => [rule, status, message])
        .sort(),
    ).toEqual([
      ['cel:example.io/Database', 'Degraded', 'No disk'],
      ['lua:example.io/Widget', 'Degraded', 'No disk'],
    ]);
  });
});

describe.concurrent('export argocd', () => {
  test.each([
    ['patch', ({ data }) => data],
    ['helm', ({ configs }) => configs.cm],
  ])('prints %s, which --rules reads back', async (format, keysOf) => {
    const { stdout } = await verdict(['export', 'argocd', 'Ingress', 'pvc', '-o', format, '--deadline', '3m']);
    expect(Object.keys(keysOf(parseYaml(stdout, 'output')[0]))).toEqual([
      'resource.customizations.health.networking.k8s.io_Ingress',
      'resource.customizations.health.PersistentVolumeClaim',
    ]);
    const rules = join(scratch({ 'rules.yaml': stdout }), 'rules.yaml');
    const report = JSON.parse((await check(['--rules', rules], { from: 'ingress.json' })).stdout);
    expect(report.resources).toMatchObject([{ status: 'Degraded', rule: 'lua:networking.k8s.io/Ingress' }]);
  });

  test('writes the first-consumer classes into the check', async () => {
    const { stdout } = await verdict(['export', 'argocd', 'pvc', '--first-consumer-classes', 'gp3, local']);
    expect(stdout).toMatch('FIRST_CONSUMER_CLASSES = { ["gp3"] = true, ["local"] = true }');
  });

  test.each([
    [['argocd', 'deployment'], 'no health check to export for "deployment"'],
    [['argocd', '--first-consumer-classes', 'a"]'], 'is not the name of a StorageClass'],
    [['flux'], "unknown command 'flux'"],
  ])('refuses %j', async (args, message) => {
    expect(await verdict(['export', ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });
});

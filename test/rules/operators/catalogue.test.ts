import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { isRecordKind } from '../../../src/graph/record-kinds.ts';
import { kindKey } from '../../../src/model/ref.ts';
import { CATALOGUE } from '../../../src/rules/operators/index.ts';
import { operator } from '../../../src/rules/operators/parts/operator.ts';
import { judge } from '../../support/judging.ts';
import { made } from '../../support/objects.ts';
import { verdict } from '../../support/process.ts';

const KINDS = CATALOGUE.flatMap(({ kinds }) => kinds.map(kindKey));

test('no kind is claimed twice', () => {
  expect(KINDS.filter((kind, index) => KINDS.indexOf(kind) !== index)).toEqual([]);
});

test.each([
  [{ kinds: ['Restore'] }, 'write the kind "Restore" as Kind.group'],
  [{ kinds: ['restores.example.com'] }, 'write the kind "restores.example.com"'],
  [{ kinds: ['Restore.example.com/v1'] }, 'write the kind "Restore.example.com/v1"'],
  [{ kinds: [], conditions: { 'Ready=false/Draining': 'ready' } }, 'write the condition "Ready=false/Draining"'],
  [{ kinds: [], conditions: { 'Ready=False/*': 'ready' } }, 'write the condition "Ready=False/*"'],
])('an entry that could never match is refused: %j', (entry, message) => {
  expect(() => operator('acme', [entry])).toThrow(`Operator acme: ${message}`);
});

test('each operator has a row in the docs', async () => {
  const rows = (await readFile('docs/reference/operators.md', 'utf8'))
    .split('\n')
    .map((line) => line.split('|')[1] ?? '');
  const undocumented = CATALOGUE.filter(({ name }) => !rows.some((row) => row.includes(`\`${name}\``)));
  expect(undocumented.map(({ name }) => name)).toEqual([]);
});

test('no shape of spec or status breaks a rule, and every Degraded has a fix', () => {
  const keys = fc.constantFrom(
    ...'conditions type status reason message phase state health name kind resources parents sync'.split(' '),
    ...'operationState planStatus inventory entries id replicas readyReplicas sourceRef rules constructor'.split(' '),
  );
  const words = fc.constantFrom(
    'Ready',
    'True',
    'False',
    'Failed',
    'Running',
    'Synced',
    'constructor',
    '',
    0,
    3,
    true,
    null,
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      words,
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(keys, tie('value'), { maxKeys: 5 }),
    ),
  }));
  const types = fc.constantFrom('Widget.example.com', ...KINDS.map((kind) => kind.replaceAll('*', 'any')));
  const check = (type, spec, status) => {
    const { reason, message, status: judged, cause } = judge(made(type, { spec, status }));
    expect(reason, message).not.toBe('RuleFailed');
    expect(Boolean(cause?.fix)).toBe(judged === 'Degraded');
  };
  fc.assert(fc.property(types, value, fc.dictionary(keys, value), check), { seed: 4, numRuns: 3000 });
});

test("verdict rules lists the user's own rules first", async () => {
  const data = { 'resource.customizations.health.example.io_Widget': 'return { status = "Healthy" }' };
  const folder = await mkdtemp(join(tmpdir(), 'rules-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, 'cm.json'), JSON.stringify({ data }));
  const { stdout } = await verdict(['rules', '--rules', join(folder, 'cm.json')]);
  expect(stdout.split('\n')[1]).toMatch(/^lua:example\.io\/Widget +user +Widget\.example\.io$/);
});

test('verdict rules lists each kind under the rule that judges it', async () => {
  const [table, json] = await Promise.all([verdict(['rules']), verdict(['rules', '-o', 'json'])]);
  expect(table.stdout).toMatch(/^flux +catalogue +HelmRelease\.helm\.toolkit\.fluxcd\.io$/m);
  const { rules } = JSON.parse(json.stdout);
  expect(rules).toContainEqual({ name: 'pod', origin: 'built-in', kinds: [{ group: '', kind: 'Pod' }] });
  for (const { name, kinds } of rules) {
    // Releases are read from their records, so no plain object stands for one.
    for (const kind of kinds.filter((type) => !isRecordKind(type)))
      expect(judge(made(kindKey(kind).replaceAll('*', 'any'))).rule).toBe(name);
  }
});

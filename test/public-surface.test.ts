import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProgram } from '../src/cli/program.ts';
import { DIAGNOSES } from '../src/rules/diagnoses.ts';
import { REASONS } from '../src/rules/reasons.ts';
import { ROOT, succeed, verdict } from './support/process.ts';

// Whatever is released is supported for good. Add to surface.json with care, and never take from it.
const pinned = JSON.parse(readFileSync(join(ROOT, 'test/fixtures/stored/surface.json'), 'utf8'));
const sorted = (words) => words.filter(Boolean).sort().join(' ');

test('the built library exports what is pinned', async () => {
  const script = 'console.log(JSON.stringify(Object.keys(await import("kube-verdict"))))';
  expect(sorted(JSON.parse(await succeed(process.execPath, ['--input-type=module', '-e', script])))).toBe(
    pinned.exports,
  );
});

test('the commands have the flags that are pinned', () => {
  const leavesOf = (command, path) =>
    command.commands.length === 0
      ? [[path.join(' '), sorted(command.options.flatMap(({ short, long }) => [short, long]))]]
      : command.commands.flatMap((inner) => leavesOf(inner, [...path, inner.name()]));
  expect(Object.fromEntries(leavesOf(createProgram(), []))).toEqual(pinned.commands);
});

test('the reasons and diagnoses are those that are pinned', () => {
  expect(sorted([...REASONS])).toBe(pinned.reasons);
  expect(sorted([...DIAGNOSES])).toBe(pinned.diagnoses);
});

test('the routes and JSON fields are those that are pinned', () => {
  const [api, report] = ['openapi', 'report.schema'].map((name) =>
    JSON.parse(readFileSync(join(ROOT, `schema/${name}.json`), 'utf8')),
  );
  const fieldsOf = (schema) =>
    typeof schema === 'object' && schema !== null
      ? [...Object.keys(schema.properties ?? {}), ...Object.values(schema).flatMap(fieldsOf)]
      : [];
  const byName = (parts, wordsOf) =>
    Object.fromEntries(Object.entries(parts).map(([name, part]) => [name, sorted([...new Set(wordsOf(part))])]));
  expect(byName(api.paths, ({ get }) => get.parameters?.map(({ name }) => name))).toEqual(pinned.routes);
  expect(byName({ report, ...api.components.schemas }, fieldsOf)).toEqual(pinned.fields);
});

test('a stored config file of format 1 opens whole', async () => {
  const stored = ['--from', 'test/fixtures/stored/snapshot-v1.json', '--config', 'test/fixtures/stored/config-v1.yaml'];
  const { code, stdout } = await verdict([
    'check',
    'deploy/checkout',
    'deploy/search',
    'sts/db',
    'pod/toolbox',
    ...stored,
    '-o',
    'json',
  ]);
  expect(code).toBe(3);
  expect(JSON.parse(stdout).resources).toMatchObject([
    { ignored: true },
    { deadline: null },
    { ignored: true },
    { reason: 'Running' },
  ]);
});

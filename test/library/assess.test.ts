import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { assess } from '../../src/index.ts';
import { ROOT, verdict } from '../support/process.ts';

const printed = async (objects, ...flags) => {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects });
  return JSON.parse((await verdict(['check', '--from', '-', '-o', 'json', ...flags], { input })).stdout);
};

test('manifests that were never applied are Unknown, as for the command', async () => {
  const manifests = [
    { apiVersion: 'v1', kind: 'Service', metadata: { name: 'db' }, spec: { type: 'ExternalName' } },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' } },
  ];
  const now = '2026-09-15T12:00:00Z';
  const report = assess(manifests, { now: new Date(now) });
  expect(report).toMatchObject({ status: 'Unknown', warnings: [expect.stringContaining('never applied')] });
  expect(report).toEqual(await printed(manifests, '--now', now));
});

test("a snapshot's time, targets and logs are used, as by the command", async () => {
  const snapshot = JSON.parse(readFileSync(join(ROOT, 'examples/troubled-cluster.json'), 'utf8'));
  const [{ now, targets }] = snapshot.items;
  const report = assess([snapshot]);
  expect([report.now, report.resources.length]).toEqual([now, targets.length]);
  expect(JSON.stringify(report)).toContain('Log: ');
  expect(report).toEqual(await printed(snapshot.items));
});

test('no objects are Unknown, and no error', () => {
  expect(assess([])).toMatchObject({ status: 'Unknown', resources: [] });
});

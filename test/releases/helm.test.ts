import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { verdict } from '../support/process.ts';

const START = Date.parse('2026-09-15T12:00:00Z') / 1000;

function secret(version, status, { description = '', at = 0, manifest = '', bytes = undefined } = {}) {
  const info = { status, description, last_deployed: new Date((START + at) * 1000).toISOString() };
  const packed = bytes ?? gzipSync(JSON.stringify({ version, info, manifest, config: { password: 'hunter2' } }));
  const labels = { owner: 'helm', name: 'shop', status, version: String(version) };
  const metadata = {
    name: `sh.helm.release.v1.shop.v${version}`,
    namespace: 'shop',
    labels,
    creationTimestamp: info.last_deployed,
    managedFields: [{ time: info.last_deployed }],
  };
  return { apiVersion: 'v1', kind: 'Secret', metadata, data: { release: btoa(packed.toString('base64')) } };
}

async function judged(...items) {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const { stdout } = await verdict(['check', 'helm/shop', '--from', '-', '-o', 'json'], { input });
  expect(stdout).not.toContain('hunter2');
  return JSON.parse(stdout).resources[0];
}

describe.concurrent('a Helm release in a file', () => {
  test.each([
    [1, 'RolledBack'],
    [60, 'Ready'],
  ])('rolled back %i s after a failure is %s', async (at, reason) => {
    expect(
      (await judged(secret(3, 'deployed', { description: 'Rollback to 1', at }), secret(2, 'failed'))).reason,
    ).toBe(reason);
  });

  test('is its revision with the highest number', async () => {
    expect((await judged(secret(10, 'failed'), secret(9, 'deployed'))).message).toContain('10');
  });

  test('keeps a rejected patch out of the evidence', async () => {
    const description =
      'cannot patch "db": Secret "db" is invalid: patch: Invalid value: "{\\"password\\":\\"hunter2\\"}"';
    expect((await judged(secret(1, 'failed', { description }))).cause.evidence[0]).toContain('cannot patch "db"');
  });

  test.each([
    ['a bomb', { bytes: gzipSync(`{"info":{"status":"deployed"}${' '.repeat(65 << 20)}}`) }],
    ['not JSON', { bytes: Buffer.from('hunter2') }],
    ['not YAML', { manifest: 'a: [hunter2' }],
  ])('whose record is %s is Unknown', async (_, damage) => {
    expect(await judged(secret(1, 'deployed', damage))).toMatchObject({ status: 'Unknown', reason: 'MalformedStatus' });
  });

  test('is not Healthy when the file lacks a member', async () => {
    const manifest = 'kind: List\nitems:\n- {apiVersion: v1, kind: Service, metadata: {name: web}}\n';
    expect(await judged(secret(1, 'deployed', { manifest }))).toMatchObject({
      status: 'Unknown',
      children: [{ name: 'web' }],
    });
  });

  test('without its Secrets is found by annotations', async () => {
    const annotations = { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'shop' };
    const member = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'settings', namespace: 'shop', annotations },
    };
    expect(await judged(member)).toMatchObject({ status: 'Healthy', notes: [expect.stringContaining('unknown')] });
  });
});

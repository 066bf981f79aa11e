import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { tasksOf } from '../../src/plan/plan.ts';
import { decodeHead, decodeRender, encodeHead, partNames } from '../../src/releases/record-secrets.ts';
import { ROOT, verdict } from '../support/process.ts';

// Saved from a real deploy. Every later version must open it, so it is never edited: a new format gets a new file.
const PINNED = join(ROOT, 'test/fixtures/records/format-1.json');
const { items } = JSON.parse(readFileSync(PINNED, 'utf8'));
const named = (name) => items.find(({ metadata }) => metadata.name === name);
const head = named('kube-verdict.shop.v1');
const holding = (value) => ({ ...head, data: { record: gzipSync(JSON.stringify(value)).toString('base64') } });

describe('a stored record of format 1', () => {
  it('opens, with its objects, its hooks and its render', () => {
    const record = decodeHead(head);
    expect(record).toMatchObject({ name: 'shop', revision: 1, status: 'deployed', event: 'install' });
    expect(record.tasks).toEqual({ 'deploy/0/0': { state: 'done', attempt: 0 } });
    expect(record.objects.find(({ name }) => name === 'settings')).toMatchObject({
      uid: named('settings').metadata.uid,
      keep: true,
    });
    const rendering = decodeRender(record, partNames(record).map(named));
    expect(tasksOf(rendering.plans.deploy)).toMatchObject([
      {
        kind: 'hook',
        events: expect.arrayContaining(['install']),
        deletePolicies: ['succeeded'],
        object: { manifest: { kind: 'Job' } },
      },
      { kind: 'apply', objects: [{ manifest: { data: { colour: 'blue' } } }] },
    ]);
    expect(decodeHead(encodeHead(record))).toEqual(record);
  });

  it('is judged from a file', async () => {
    const { code, stdout } = await verdict(['check', 'release/shop', '--from', PINNED, '--all']);
    expect(stdout).toMatch(/Revision 1 is deployed, in 2 steps.*ConfigMap\/settings/s);
    expect(code).toBe(0);
  });
});

describe('a record that cannot be trusted', () => {
  it.each([
    ['of a later format', holding({ format: 2 }), 'has format 2, which needs a newer Verdict'],
    ['with a wrong field', holding({ ...decodeHead(head), objects: 'none' }), 'objects is not as expected'],
    ['that is cut short', { ...head, data: { record: head.data.record.slice(0, 80) } }, 'it is not gzipped JSON'],
  ])('%s is refused by name', (_, secret, message) => {
    expect(() => decodeHead(secret)).toThrow(new RegExp(`Secret kube-verdict.shop.v1 .*${message}`));
  });

  it('with a part missing is refused', () => {
    expect(() => decodeRender(decodeHead(head), [undefined])).toThrow('a part of its render is missing');
  });
});

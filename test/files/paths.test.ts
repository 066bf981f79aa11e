import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { readDocuments } from '../../src/files/read-documents.ts';
import { scratch } from '../support/process.ts';
import { list, PODS, pretty, read, yaml } from './samples.ts';

const [A, B, C, D] = PODS;

describe('a folder', () => {
  it('is read in order, without what is plainly something else', async () => {
    const folder = scratch({
      'z.YML': yaml(D),
      'a.yaml': yaml(A),
      'm/pods.json.gz': gzipSync(pretty(list([B, C]))),
      'm/events.json': pretty(list([])),
      'm/b/logs.txt': '{"broken',
      '.git/x.yaml': '{"broken',
      'Chart.yaml': 'apiVersion: v2\nname: x\n',
      'kustomization.yaml': 'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n',
      'package.json': '{"name": "x"}',
    });
    symlinkSync(folder, join(folder, 'm/loop'));
    symlinkSync('nowhere', join(folder, 'dangling'));
    expect(await read([folder])).toMatchObject({
      objects: PODS,
      warnings: [expect.stringMatching(/^skipped 3 files/)],
    });
  });

  it.each([
    ['{"apiVersion": "v1", "ki', /b\.json:1: .*incomplete/],
    ['{"apiVersion": "v1", "metadata": {}}', /b\.json:1: .*no kind/],
    [`${pretty(B)}{"other": 1}`, /b\.json:\d+: .*no kind/],
  ])('does not hide a broken manifest', async (content, message) => {
    await expect(read([scratch({ 'a.yaml': yaml(A), 'b.json': content })])).rejects.toThrow(message);
  });

  it('must have a manifest', () =>
    expect(read([scratch({ 'a.txt': 'x' })])).rejects.toThrow(/the folder has no \.yaml/));
});

describe('a named file', () => {
  it('must exist', () =>
    expect(read([join(scratch(), 'no.yaml')])).rejects.toThrow(/no\.yaml: no such file or folder$/));

  it('must not be empty, even beside a full one', async () => {
    const folder = scratch({ a: yaml(A), b: '' });
    await expect(read([join(folder, 'a'), join(folder, 'b')])).rejects.toThrow(/b: empty/);
  });

  it('reports progress up to the total', async () => {
    const folder = scratch({ a: pretty(A), b: pretty(B) });
    const calls = [];
    await read([join(folder, 'a'), join(folder, 'b')], { onProgress: (...call) => calls.push(call) });
    const size = Buffer.byteLength(pretty(A));
    expect(calls).toEqual([
      [size, 2 * size],
      [2 * size, 2 * size],
    ]);
  });

  it.skipIf(process.platform === 'win32')('may be a pipe', async () => {
    const path = join(scratch(), 'pipe');
    execFileSync('mkfifo', [path]);
    const [{ objects }] = await Promise.all([read([path]), writeFile(path, pretty(list(PODS)))]);
    expect(objects).toEqual(PODS);
  });
});

describe('readDocuments', () => {
  const config = { items: [{ a: 1 }], rules: ['é'] };
  it.each([
    ['YAML', `${yaml(config)}---\n- 1\n`, [config, [1]]],
    ['JSON from PowerShell', Buffer.from(`\ufeff${pretty(config).replaceAll('\n', '\r\n')}`, 'utf16le'), [config]],
    ['a paste', `Use this:\n\`\`\`yaml\n$ cat config\n${yaml(config)}\`\`\`\n`, [config]],
    ['nothing', '# none\n', []],
  ])('reads %s', async (_, content, documents) => {
    expect(await readDocuments(join(scratch({ config: content }), 'config'))).toEqual(documents);
  });

  it('names a folder as one', () => expect(readDocuments(scratch())).rejects.toThrow(/this is a folder/));
});

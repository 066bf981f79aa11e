import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../src/model/errors.ts';
import { scratch, verdict } from '../support/process.ts';
import { kubectlYaml, list, PODS, pretty, read, readPiped, yaml } from './samples.ts';

const [A] = PODS;
const HEAD = 'apiVersion: v1\nkind: Pod\n';
const ITEM = '- {apiVersion: v1, kind: Pod, metadata: {name: a}}\n';
const MEBIBYTE = 2 ** 20;

async function messageOf(reading) {
  const error = await reading.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(InputError);
  return error.message.replace('standard input', 'in');
}

describe('bad input is named with its place and cause', () => {
  it.each([
    ['nothing', '', /^in: empty/],
    ['only comments', '# x\n---\n', /^in: empty/],
    ['an empty list', pretty(list([])), /^no objects in in$/],
    ['a table', '$ kubectl get po\nNAME   READY\na      1/1\n', /^in:2: .*-o yaml/],
    ['a table of events', 'LAST SEEN   TYPE\n', /^in:1: .*-o yaml/],
    ['a description', 'Name:         a\nNamespace:    b\n', /^in:1: .*-o yaml/],
    ['names', 'deployment.apps/web\n', /^in:1: .*-o yaml/],
    ['a refusal', '{"kind":"Status","apiVersion":"v1","message":"forbidden"}', /^in:1: .*forbidden/],
    ['a video, which starts as UTF-32 does', '\0\0\0 ftypisom\0\0\x02\0', /binary data/],
    ['binary data', 'PK\x03\x04\0\0\0\0\0\0', /binary data/],
    ['prose', 'hello there', /^in:1: not a Kubernetes object/],
    ['no kind', `${HEAD}metadata: {name: a}\n---\napiVersion: v1\nmetadata: {name: b}`, /^in:5: .*no kind/],
    ['no apiVersion', 'kind: Pod\nmetadata: {name: a}', /^in:1: this Pod has no apiVersion/],
    ['no name', HEAD, /^in:1: this Pod has no metadata.name/],
    ['a number for a name', `${HEAD}metadata: {name: 1}`, /quote it/],
    ['an item with no kind', `items:\n${ITEM}- metadata: {name: b}\nkind: List`, /^in:3: .*no kind/],
    ['broken YAML in an item', `items:\n${ITEM}${ITEM}- a: 1\n   b: 2\nkind: List`, /^in:5: not valid YAML/],
    ['broken YAML after the items', `items:\n${ITEM}${ITEM}kind: List\na: b: c`, /^in:5: not valid YAML/],
    ['a YAML list cut short', `apiVersion: v1\nitems:\n${ITEM}${ITEM}`, /^in:4: .*incomplete/],
    ['a JSON list cut after an item', `{"items": [\n${JSON.stringify(A)}`, /^in:2: .*incomplete/],
    ['a space in a kind', pretty({ ...A, kind: 'Pod ' }), /^in:1: the kind .* has a space/],
    ['full-width letters in a kind', yaml({ ...A, kind: 'Ｐｏｄ' }), /not ASCII/],
    ['a missing comma', '{"items": [{\n"a": 1\n"b": 2}]}', /^in:3: not valid JSON: expected a comma/],
    ['a trailing comma', '{"a": {\n"b": 1,\n}}', /^in:3: not valid JSON: expected a key.*remove the comma/],
    ['a comma after the last item', `[${JSON.stringify(A)},\n]\n`, /^in:2: .*remove the comma/],
    ['an unclosed string', '{"a": {\n"b": "hunter2,\n"c": 1}}', /^in:2: not valid JSON: a line break[^"]*string$/],
    ['a broken envelope', '{"items": []\n"kind": "List"}', /^in:2: not valid JSON: expected a comma or }/],
    ['a comment in JSON', '{"a": {\n// b\n}}', /^in:2: .*no comments/],
    ['a no-break space in JSON', '{"a":\u00a01}', /no-break space/],
    ['a no-break space in YAML', 'a: 1\nb:\u00a02\nc: 3', /no-break space/],
    ['curly quotes', '{\n“a”: “b”\n“c”: 1}', /curly quotes/],
    ['a CI log', yaml(A).replace(/^/gm, '2026-01-01T00:00:00.1Z '), /the log's time/],
    ['a quoted reply', yaml(A).replace(/^/gm, '> '), /remove the >/],
    ['a zero-width space', `\u200b${pretty(A)}`, /zero-width/],
    ['endless lines', `a: 1${'\n'.repeat(2e6)}`, /over 1500000 lines/],
    ['a log cut short', `${pretty(A)}==== START logs for container a ====\nx`, /incomplete/],
    ['gzip cut short', gzipSync(pretty(PODS)).subarray(0, -20), /^in: the gzip data is incomplete/],
    ['deep JSON', `{"a": ${'['.repeat(1e6)}`, /nested more than 200/],
    ['deep JSON on one line', `{"a": ${'['.repeat(300)}${']'.repeat(300)}}\n`, /nested more than 200/],
  ])('%s', async (_, content, message) => expect(await messageOf(readPiped(content))).toMatch(message));

  it.each([pretty, kubectlYaml])('a list cut anywhere before its end is never taken for whole', async (write) => {
    const text = write(list(PODS.slice(0, 2)));
    for (let end = 0; end < text.lastIndexOf('List') + 3; end += 7) await messageOf(readPiped(text.slice(0, end)));
  });
});

describe('limits', () => {
  it.each([
    ['a JSON string', '{"a": "', 'x'],
    ['a line', 'a: ', 'x'],
    ['a YAML document', 'a: |\n', `  ${'x'.repeat(1021)}\n`],
    ['a JSON object', '{', '"a":1,'.padEnd(8)],
    ['YAML that starts as JSON', '{"a": 1, b: ', 'x'],
  ])('stop %s that never ends', async (_, start, filling) => {
    async function* stdin() {
      yield start;
      const chunk = Buffer.alloc(MEBIBYTE, filling);
      for (;;) yield chunk;
    }
    expect(await messageOf(read(['-'], { stdin: stdin() }))).toMatch(/^in:1: .*larger than 32 MiB/);
  });

  it('stop many alias bombs that are each below the limit', async () => {
    const levels = Array.from({ length: 5 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(n ? 10 : 6)}]\n`);
    const bomb = `${HEAD}metadata: {name: a}\na0: &a0 [1, 2, 3, 4, 5, 6, 7, 8]\n${levels.join('')}---\n`;
    const objects = [];
    expect(await messageOf(readPiped(bomb.repeat(2), 65_536, { onObject: () => objects.push(1) }))).toMatch(/aliases/);
    expect(objects).toHaveLength(1);
  });

  it('stop a huge file before reading it', async () => {
    const path = join(scratch({ huge: yaml(A) }), 'huge');
    truncateSync(path, 8193 * MEBIBYTE);
    expect(await messageOf(read([path]))).toMatch(/larger than 8 GiB/);
  });

  it('stop with advice before Node runs out of memory', async () => {
    const thing = (name) => ({ apiVersion: 'a.io/v1', kind: 'A', metadata: { name }, spec: 'x'.repeat(40_000) });
    const input = Array.from({ length: 2000 }, (_, index) => JSON.stringify(thing(`a${index}`))).join('\n');
    const env = { NODE_OPTIONS: '--max-old-space-size=64' };
    expect(await verdict(['check', '--from', '-'], { input, env })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^error: standard input: too large .*--max-old-space-size/),
    });
  });

  it('do not change the items that wait for the kind of a long list', async () => {
    const items = [A, A].map(({ metadata }) => ({ metadata, note: 'x'.repeat(9 * MEBIBYTE) }));
    const { objects } = await readPiped(JSON.stringify({ apiVersion: 'v1', items, kind: 'PodList' }));
    expect(objects.map(({ kind, metadata }) => ({ kind, metadata }))).toEqual(
      Array(2).fill({ kind: 'Pod', metadata: A.metadata }),
    );
  });

  it('stop a gzip bomb', async () => {
    const bomb = Buffer.concat(Array(5000).fill(gzipSync(Buffer.alloc(MEBIBYTE, ' '))));
    const opening = gzipSync('{"items": [');
    expect(await messageOf(readPiped(Buffer.concat([opening, bomb])))).toMatch(/more than 400 times/);
  });
});

it('an abort ends the wait for a silent pipe', async () => {
  const controller = new AbortController();
  async function* stdin() {
    yield yaml(A);
    controller.abort(new Error('stopped'));
    await new Promise(() => {});
  }
  await expect(read(['-'], { stdin: stdin(), signal: controller.signal })).rejects.toThrow('stopped');
});

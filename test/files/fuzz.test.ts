import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { LogTails } from '../../src/files/formats/log-tails.ts';
import { MAX_LOG_LINES, MAX_LOG_TAIL } from '../../src/files/limits.ts';
import { parseObjects } from '../../src/files/parse-objects.ts';
import { InputError } from '../../src/model/errors.ts';
import { parseYaml } from '../../src/syntax/yaml.ts';
import { fuzzing } from '../support/fuzzing.ts';
import { scratch } from '../support/process.ts';
import { BUNDLES, tar, tarGz, zip } from './bundle-samples.ts';
import { kubectlYaml, list, PODS, pretty, read, readPiped, yaml } from './samples.ts';

const PIECES = [...'{}[]",:\\\n -#&*|\'é😀', '\n- ', '\n---\n', '\n}', '},{"apiVersion":', 'kind: ', ' &a ', '```'];
const text = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 6 });
const spec = fc.oneof(text, fc.jsonValue({ maxDepth: 3 }), fc.dictionary(text, text), fc.constant(PODS));
const objects = fc.array(
  spec.map((value) => ({ ...PODS[0], spec: JSON.parse(JSON.stringify(value)) })),
  { minLength: 1 },
);
const JSON_WRITERS = [pretty, JSON.stringify, (value) => JSON.stringify(value).replaceAll('},{', '},\n{')];

const damage = fc.array(fc.tuple(fc.nat(5000), fc.nat(3), text), { minLength: 1, maxLength: 3 });
const damaged = (original, edits) =>
  edits.reduce((now, [place, cut, added]) => {
    const at = 12 + (place % (now.length - 14));
    return now.slice(0, at) + added + now.slice(at + cut);
  }, original);

it('any objects come back from any layout, in chunks of any size', async () => {
  const asList = [pretty, JSON.stringify, kubectlYaml, yaml].map((write) => (items) => write(list(items)));
  const appended = [pretty, JSON.stringify, yaml].map((write) => (items) => items.map((item) => write(item)).join(''));
  const layout = fc.constantFrom(...asList, ...appended);
  const property = fc.asyncProperty(objects, layout, fc.integer({ min: 20, max: 5000 }), async (items, write, size) => {
    expect(JSON.stringify((await readPiped(write(items), size)).objects)).toBe(JSON.stringify(items));
  });
  await fc.assert(property, fuzzing(300));
});

function asJsonOrYaml(text) {
  try {
    return JSON.parse(text);
  } catch {
    return JSON.parse(JSON.stringify(parseYaml(text, 'f')[0]));
  }
}

it('damaged JSON is accepted only if it is JSON or YAML, and then reads the same', () => {
  const property = fc.property(fc.constantFrom(...JSON_WRITERS), damage, (write, edits) => {
    const broken = damaged(write(list(PODS)), edits);
    let found: unknown;
    try {
      found = parseObjects(broken, 'f');
    } catch (error) {
      expect(error).toBeInstanceOf(InputError);
      if (/not valid JSON/.test(error.message)) expect(() => JSON.parse(broken)).toThrow();
      return;
    }
    expect(found).toEqual(asJsonOrYaml(broken).items ?? []);
  });
  fc.assert(property, fuzzing(1500));
});

it('damaged text gives objects or a placed error, whatever the chunks', async () => {
  const original = fc.constantFrom(kubectlYaml(list(PODS)), pretty(list(PODS)), PODS.map(yaml).join(''));
  const outcome = (content, size) =>
    readPiped(content, size).catch((error) => {
      expect(error).toBeInstanceOf(InputError);
      expect(error.message).toMatch(/^standard input:\d+: |^no objects/);
      return error.message;
    });
  const property = fc.asyncProperty(original, damage, async (content, edits) => {
    expect(await outcome(damaged(content, edits), 33)).toEqual(await outcome(damaged(content, edits), 65_536));
  });
  await fc.assert(property, fuzzing(300));
});

const bundles = fc.constantFrom(...Object.values(BUNDLES));

it('one damaged file never stops a bundle, and no list that lost an object counts as complete', async () => {
  const property = fc.asyncProperty(bundles, fc.nat(), fc.nat(), damage, async (files, index, length, edits) => {
    const path = Object.keys(files)[index % Object.keys(files).length];
    const whole = files[path].padEnd(20);
    const content = length % 2 ? whole.slice(0, length % whole.length) : damaged(whole, edits);
    const lists = [];
    const onBundle = ({ completeLists }) => lists.push(completeLists.map(({ kind }) => kind));
    const { objects } = await readPiped(tar({ ...files, [path]: content }), 700, { onBundle });
    expect(lists).toHaveLength(1);
    // An edit may give another valid list. A cut must not.
    if (length % 2 === 0) return;
    for (const kind of ['Node', 'Pod', 'Service'].filter((one) => lists[0].includes(one)))
      expect(objects.map((one) => one.kind)).toContain(kind);
  });
  await fc.assert(property, fuzzing(300));
});

it('a damaged archive gives objects or an error that names it', async () => {
  const path = join(scratch(), 'archive');
  const flips = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(bundles, fc.constantFrom(tar, tarGz, zip), flips, async (files, pack, edits) => {
    const bytes = pack(files);
    for (const [place, byte] of edits) bytes[place % bytes.length] = byte;
    writeFileSync(path, bytes);
    await read([path], { onBundle() {} }).catch((error) => {
      expect(error).toBeInstanceOf(InputError);
      expect(error.message).toContain(path);
    });
  });
  await fc.assert(property, fuzzing(300));
});

it("any bytes in a bundle's log give the same bounded lines, whatever the chunks", () => {
  const source = { namespace: 'shop', pod: 'web', container: 'app', isPrevious: false };
  const linesOf = (bytes, size) => {
    const tails = new LogTails();
    const log = tails.open(source);
    for (let at = 0; at < bytes.length; at += size) log.write(bytes.subarray(at, at + size));
    log.end();
    return tails.lines(source) ?? [];
  };
  const words = fc.constantFrom('\n', '\r\n', '\x1b[31m', 'é😀', '2026-01-01T00:00:00Z ', 'x'.repeat(MAX_LOG_TAIL / 3));
  const pieces = fc.array(fc.oneof(fc.uint8Array(), words), { maxLength: 30, size: 'max' });
  const property = fc.property(pieces, fc.integer({ min: 500, max: 2 * MAX_LOG_TAIL }), (parts, size) => {
    const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
    const lines = linesOf(bytes, size);
    expect(lines).toEqual(linesOf(bytes, bytes.length));
    expect(lines.length).toBeLessThanOrEqual(MAX_LOG_LINES);
    expect(lines.join('').length).toBeLessThanOrEqual(MAX_LOG_TAIL);
  });
  fc.assert(property, fuzzing(300));
});

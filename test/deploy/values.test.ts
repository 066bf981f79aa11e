import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { maskValues } from '../../src/deploy/read-values.ts';
import { droppedValues, layerValues, mergeValues } from '../../src/plan/values.ts';
import { valueFlags } from '../../src/sources/helm/values.ts';
import { hasTools, tool } from '../support/cluster.ts';
import { scratch } from '../support/process.ts';

const values = (files, settings = {}, flag = 'set') => ({
  files,
  settings: Object.entries(settings).map(([key, value]) => ({ flag, key, value })),
});

test.skipIf(!hasTools)('values are merged as Helm merges them', async () => {
  const given = values(['a: {b: 1, c: [1, 2]}\nlist: [{x: 1}]\nflag: yes', 'a: {c: [3]}'], {
    'a.d': 'TRUE',
    'list[0].y': '-5',
    'list[2]': '007',
    'grid[0][1]': '1.5',
    'labels.example\\.com/team': 'a,b',
    hosts: '{a,1,b\\,c}',
    empty: '',
    path: 'C:\\\\data',
  });
  given.settings.push(
    { flag: 'set-string', key: 'text', value: '1' },
    { flag: 'set-file', key: 'f', value: btoa('a\n') },
  );
  const chart = scratch({
    'Chart.yaml': 'apiVersion: v2\nname: echo\nversion: 1.0.0\n',
    'templates/echo.yaml': '{{ toJson .Values }}',
  });
  const output = execFileSync(tool('helm3'), ['template', chart, ...(await valueFlags(given, scratch()))]).toString();
  expect(mergeValues(given)).toEqual(JSON.parse(output.slice(output.indexOf('{'))));
});

test('a key named __proto__ is an ordinary value', () => {
  expect(JSON.stringify(mergeValues(values([], { '__proto__.a': '1' })))).toBe('{"__proto__":{"a":1}}');
});

test.each([
  [
    'a new file overrides an old setting',
    values([], { 'a.b': '1', c: '1' }),
    values(['a: {b: 2}']),
    { a: { b: 2 }, c: 1 },
  ],
  ['a new list replaces an old item', values([], { 'a[1]': 'x' }), values(['a: [z]']), { a: ['z'] }],
  ['a new null removes a map', values([], { 'a.b': '1' }), values(['a: null']), { a: null }],
  ['a new setting overrides an old file', values(['a: 1\nb: 1']), values([], { a: '2' }), { a: 2, b: 1 }],
  ['maps are merged', values(['a: {b: 1}'], { 'a.c': '1' }), values(['a: {d: 1}']), { a: { b: 1, c: 1, d: 1 } }],
])('when values are reused, %s', (_, base, given, expected) => {
  const layered = layerValues(base, given);
  expect(mergeValues(layered)).toEqual(expected);
  // Or the same command would make a new revision each time, and the record would grow.
  expect(layerValues(layered, given)).toEqual(layered);
});

test.each([
  [{ a: 1, b: { c: [1], d: false } }, {}, ['a', 'b.c', 'b.d']],
  [{ a: 1, b: { c: 1, d: 1 } }, { a: 2, b: { c: 1 } }, ['b.d']],
  [{ a: { b: 1 } }, { a: null }, []],
  [{ a: null }, {}, ['a']],
  [{ a: {} }, {}, []],
  [{ constructor: 1 }, {}, ['constructor']],
])('the values of %j that %j drops', (before, now, dropped) => {
  expect(droppedValues(before, now)).toEqual(dropped);
});

test('values that went into a Secret are hidden, however short or wrapped', () => {
  const secret = { kind: 'Secret', metadata: { name: 'db' }, stringData: { a: '1234', url: 'db://app:long-word@db' } };
  const given = { pin: 1234, users: [{ login: 'long-word' }], replicas: 2, on: true, note: '' };
  expect(maskValues(given, [secret])).toEqual({
    masked: { ...given, pin: '***', users: [{ login: '***' }] },
    hidden: ['pin', 'users[0].login'],
  });
});

test('a value is hidden where its variable, its flag or its group names a credential', () => {
  const given = (text) => ({
    env: [
      { name: 'DB_PASSWORD', value: text },
      { name: 'DB_HOST', value: 'db' },
    ],
    args: ['--api-token', text, '--port', '80', '--password', '--verbose'],
    tokens: [text],
    credentials: { aws: text, name: 'cloud' },
    imagePullSecrets: ['registry'],
  });
  expect(maskValues(given('Sw0rdfish'), []).masked).toEqual(given('***'));
});

import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sortSkipped } from '../../src/deploy/prune/find-leftovers.ts';
import { openSource } from '../../src/sources/open-source.ts';
import { scratch } from '../support/process.ts';
import { application, fileOf, gitRepository } from './support.ts';

const WEB = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n';
const CHART = { 'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n', 'templates/web.yaml': WEB };

async function skippedIn(path, options = {}) {
  const { skipped } = await openSource(path, {
    env: { ...process.env, XDG_CACHE_HOME: scratch() },
    warn() {},
    ...options,
  });
  return Object.fromEntries(skipped.map(({ name, isReadable }) => [name, isReadable]));
}
const inApplication = (files, source = {}) =>
  fileOf(application('shop', { source: { repoURL: gitRepository(files).url, path: '.', ...source } }));

test.each([
  ['Ansible Vault', '$ANSIBLE_VAULT;1.1;AES256\n62313365\n', false],
  ['age', '-----BEGIN AGE ENCRYPTED FILE-----\nYWdl\n-----END AGE ENCRYPTED FILE-----\n', false],
  ['Git LFS', 'version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n', false],
  ['an HTML page', '<html><body>Bad Gateway</body></html>', false],
  ['an error that reads as a map', '404: Not Found', true],
  ['nothing', '', true],
  ['only a comment', '# kind: Secret\n', true],
  ['the empty list that a failed kubectl get prints', 'apiVersion: v1\nitems: []\nkind: List\n', true],
  ['an empty array', '[]', true],
])('a file that holds %s is noted', async (_, text, isReadable) => {
  const files = { 'web.yaml': WEB, 'db.yaml': text };
  expect(await skippedIn(scratch(files))).toEqual({ 'db.yaml': isReadable });
  expect(await skippedIn(inApplication(files))).toEqual({ 'db.yaml': isReadable });
});

test.each([
  ['an error from kubectl', `${WEB}Error from server (Forbidden): secrets is forbidden\n`],
  [
    'one page of a list',
    `{"kind":"List","metadata":{"continue":"x"},"items":[{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}]}`,
  ],
])('a pipe that holds %s is noted', async (_, text) => {
  expect(await skippedIn('-', { stdin: [text] })).toEqual({ '-': false });
});

test.each([
  ['a folder', { 'web.yaml': WEB }, 'shared'],
  ['a chart', CHART, 'templates/shared'],
  ['a chart', CHART, 'charts'],
])('a link that leads nowhere is noted in %s', async (_, files, link) => {
  const folder = scratch(files);
  expect(await skippedIn(folder)).toEqual({});
  symlinkSync('../gone', join(folder, link));
  expect(await skippedIn(folder)).toEqual({ [link]: false });
});

test('an Application notes a broken link only where it would have read it', async () => {
  const files = { 'web.yaml': WEB, 'db.yaml': { link: 'gone' }, more: { link: 'gone' } };
  expect(await skippedIn(inApplication(files))).toEqual({ 'db.yaml': false });
  expect(await skippedIn(inApplication(files, { directory: { recurse: true, exclude: 'db.yaml' } }))).toEqual({
    more: false,
  });
});

test('a submodule that is not checked out is noted, and another empty folder is not', async () => {
  const modules = ['app/base', 'app/full', 'docs'].map((path) => `[submodule "${path}"]\n\tpath = ${path}\n`);
  const root = scratch({ '.gitmodules': modules.join(''), 'app/full/web.yaml': WEB });
  for (const empty of ['app/base', 'app/other', 'docs']) mkdirSync(join(root, empty));
  expect(await skippedIn(join(root, 'app'))).toEqual({ base: false });
});

test("a chart's empty values and templates are noted", async () => {
  const empty = {
    'values.yaml': '',
    'charts/db/templates/db.yaml': '\n---\n',
    'templates/NOTES.txt': '',
    'ci/a.yaml': '',
  };
  const file = join(scratch({ 'prod.yaml': '' }), 'prod.yaml');
  expect(await skippedIn(scratch({ ...CHART, ...empty }), { valueFiles: [file] })).toEqual({
    'values.yaml': true,
    'charts/db/templates/db.yaml': true,
    [file]: true,
  });
});

test.each([
  ['a readable file, with nothing to prune', true, [], false, { harmless: ['a'], suspect: [] }],
  ['a readable file that is new', true, ['b'], true, { harmless: [], suspect: ['a'] }],
  ['a readable file that is known', true, ['a'], true, { harmless: ['a'], suspect: [] }],
  ['an unreadable file, with nothing to prune', false, [], false, { harmless: [], suspect: [] }],
  ['an unreadable file that was once readable', false, ['a'], true, { harmless: [], suspect: ['a'] }],
])('%s', (_, isReadable, known, hasLeftovers, expected) => {
  expect(sortSkipped([{ name: 'a', isReadable }], known, hasLeftovers)).toEqual(expected);
});

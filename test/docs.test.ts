import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createProgram } from '../src/cli/program.ts';
import { DIAGNOSES } from '../src/rules/diagnoses.ts';
import { REASONS } from '../src/rules/reasons.ts';
import { ROOT } from './support/process.ts';

const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const DOCS = readdirSync(join(ROOT, 'docs'), { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const PAGES = ['README.md', ...DOCS];

test.each([
  ['docs/reference/reasons.md', REASONS],
  ['docs/reference/diagnoses.md', DIAGNOSES],
])('%s lists every code, and no other', (page, codes) => {
  const firstCells = read(page)
    .match(/^\| `.*?\|/gm)
    .join();
  expect(firstCells.match(/\w+/g).sort()).toEqual([...codes].sort());
});

test('the architecture names every folder of src/', () => {
  const named = read('docs/internals/architecture.md').match(/^(?:[a-z]+\/ +)+/gm);
  const folders = readdirSync(join(ROOT, 'src')).filter((name) => !name.includes('.'));
  expect(named.join().match(/\w+/g).sort()).toEqual(folders.sort());
});

test('the source files that the docs name exist, except those that a how-to creates', () => {
  const paths = PAGES.flatMap((page) => read(page).match(/(?<=`)(?:src|test|scripts)\/[\w./-]*(?=`)/g) ?? []);
  const created = [
    'src/rules/advisories/external-name.ts',
    'src/rules/operators/acme-queues.ts',
    'test/rules/operators/acme-queues.test.ts',
  ];
  expect(paths.filter((path) => !created.includes(path) && !existsSync(join(ROOT, path)))).toEqual([]);
});

test('the pages that code and manifests name exist', () => {
  const files = ['src', 'deploy', 'integrations', 'schema', 'bench', 'examples', 'scripts']
    .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(folder, name)))
    .filter((path) => /\.(?:tsx?|js|json|ya?ml|sh)$/.test(path));
  const named = files.flatMap((path) => read(path).match(/(?<![\w/])docs\/[\w/-]+\.md/g) ?? []);
  expect(named.filter((page) => !DOCS.includes(page))).toEqual([]);
});

test('the README links to every page', () => {
  expect(DOCS.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

test.each(PAGES)('every link in %s leads somewhere', (page) => {
  const anchorsOf = (path) =>
    read(path)
      .match(/^#+ .*/gm)
      .map((heading) =>
        heading
          .replace(/^#+ /, '')
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test.each(PAGES)('every command in %s has the flags that it is shown with', (page) => {
  const { commands } = createProgram();
  const unknown = [...read(page).matchAll(/(?:^|[`(]|^\s*(?:- |run: |npx ))verdict ([a-z]+)([^`|#>&)\n]*)/gm)].flatMap(
    ([, name, rest]) => {
      const command = commands.find((candidate) => candidate.name() === name);
      if (!command) return name;
      const known = [
        '--help',
        ...[command, ...command.commands].flatMap(({ options }) => options.flatMap(({ short, long }) => [short, long])),
      ];
      return (rest.match(/(?<= )--?[a-zA-Z][\w-]*/g) ?? [])
        .filter((flag) => !known.includes(flag))
        .map((flag) => `${name} ${flag}`);
    },
  );
  expect(unknown).toEqual([]);
});

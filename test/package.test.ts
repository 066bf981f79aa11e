import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { ROOT, run, scratch, succeed } from './support/process.ts';

// npm needs the user's own registry settings, authorities and cache, and none of the variables that `npm test` has set.
const unset = Object.keys(process.env).filter((name) => /^npm_(?!config_(registry|cache|userconfig)$)/i.test(name));
const env = {
  ...Object.fromEntries(unset.map((name) => [name, undefined])),
  HOME: process.env.VERDICT_TEST_REAL_HOME,
  NODE_EXTRA_CA_CERTS: process.env.VERDICT_TEST_REAL_CA_CERTS || undefined,
};
const npm = (args, cwd) => succeed('npm', [...args, '--no-audit', '--no-fund', '--prefer-offline'], { cwd, env });
const EXAMPLE = ['check', '--from', join(ROOT, 'examples/troubled-cluster.json')];

/** The working tree as a fresh clone would have it. */
async function freshCopy() {
  const folder = scratch();
  const files = await succeed('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', ':!test']);
  const deleted = await succeed('git', ['ls-files', '-z', '--deleted']);
  for (const file of files.split('\0').filter((name) => name && !deleted.includes(name)))
    cpSync(join(ROOT, file), join(folder, file));
  return folder;
}

describe('the package', () => {
  test('packed, it installs globally with both commands, and locally with its types', async () => {
    const source = await freshCopy();
    symlinkSync(join(ROOT, 'node_modules'), join(source, 'node_modules'));
    const folder = scratch({ 'package.json': '{"type":"module"}' });
    await npm(['pack', '--pack-destination', folder], source);
    const tarball = join(
      folder,
      readdirSync(folder).find((name) => name.endsWith('.tgz')),
    );

    await npm(['install', '--global', '--prefix', join(folder, 'global'), tarball], folder);
    for (const name of ['verdict', 'kubectl-verdict']) {
      expect(await run(join(folder, 'global/bin', name), EXAMPLE, { cwd: folder })).toMatchObject({
        code: 1,
        stdout: expect.stringContaining('did you mean standard?'),
      });
    }

    await npm(['install', tarball], folder);
    writeFileSync(
      join(folder, 'use.ts'),
      "import { assess, type Status } from 'kube-verdict';\nconst status: Status = assess([]).status;\n// @ts-expect-error\nassess([]).nonsense;\nconsole.log(status);\n",
    );
    const compiler = join(ROOT, 'node_modules/typescript/bin/tsc');
    expect(
      await run(process.execPath, [compiler, '--strict', '--module', 'nodenext', 'use.ts'], { cwd: folder }),
    ).toMatchObject({ code: 0, stdout: '' });
    expect(await succeed(process.execPath, ['use.js'], { cwd: folder })).toBe('Unknown\n');
  });

  test('it installs from a git URL', async () => {
    const source = await freshCopy();
    const git = (...args) =>
      succeed('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd: source });
    for (const args of [
      ['init', '-q'],
      ['add', '.'],
      ['commit', '-qm', 'copy'],
    ])
      await git(...args);
    const folder = scratch({ 'package.json': '{}' });
    await npm(['install', `git+${pathToFileURL(source)}`], folder);
    expect((await run(join(folder, 'node_modules/.bin/verdict'), EXAMPLE, { cwd: folder })).code).toBe(1);
  });

  test('on a fresh clone, npm start prints what the README shows', async () => {
    const shown = /```text\n(.*?)```/s.exec(readFileSync(join(ROOT, 'README.md'), 'utf8'))[1];
    expect(await npm(['start', '--silent'], await freshCopy())).toContain(shown);
  });
});

test('npm start does not install again what is installed', async () => {
  const { code, stderr } = await run(process.execPath, ['scripts/install-if-needed.js'], { env: { PATH: '' } });
  expect([code, stderr]).toEqual([0, '']);
});

/** `--local DIR`: a working tree in place of a repository. */

import { realpath, stat } from 'node:fs/promises';
import { fileError } from '../../files/bytes/read-file.ts';
import { InputError } from '../../model/errors.ts';
import { listing } from '../../model/wording.ts';
import { type RunOptions, runProgram } from '../program.ts';
import { repositoryName } from '../repository-url.ts';
import { type Checkout, gitEnvironment } from './git.ts';

/** The folder need not be a Git repository, and git need not be installed. */
function ask(folder: string, args: string[], options: RunOptions): Promise<string> {
  const run = { signal: options.signal, cwd: folder, env: gitEnvironment(options.env, false) };
  return runProgram('git', args, run).catch(() => '');
}

export async function workingTree(folder: string, options: RunOptions): Promise<Checkout> {
  const root = await realpath(folder).catch((error: unknown) => {
    throw fileError(`--local ${folder}`, error);
  });
  if (!(await stat(root)).isDirectory()) throw new InputError(`--local ${folder}: this is a file, not a folder`);
  const commit = (await ask(root, ['rev-parse', '--verify', 'HEAD'], options)).trim();
  return { root, name: `the working tree ${folder}`, commit: commit || undefined };
}

/** Which of the Git repositories the working tree stands for: the only one, or else one of its remotes. */
export async function repositoryReplacedBy(folder: string, urls: string[], options: RunOptions): Promise<string> {
  const names = [...new Set(urls.map(repositoryName))];
  if (names.length === 0) throw new InputError('--local stands for a Git repository, but there are only charts here');
  const remotes = await ask(folder, ['config', '--get-regexp', String.raw`^remote\..*\.url$`], options);
  const known = remotes.split('\n').map((line) => repositoryName(line.slice(line.indexOf(' ') + 1)));
  const match = names.length === 1 ? names[0] : names.find((name) => known.includes(name));
  if (match) return match;
  throw new InputError(
    `--local ${folder} has none of ${listing(names)} as a remote, so it is unclear which it replaces`,
  );
}

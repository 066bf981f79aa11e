import { realpath, stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { type RunOptions, runProgram } from './program.ts';
import { repositoryName } from './repository-url.ts';

/** The limit of Helm, which leaves room for a suffix in a 63-character name. */
const MAX_NAME_LENGTH = 53;

/** The nearest thing to a text that can name a release. */
export function releaseNameFrom(text: string): string {
  if (text.length <= MAX_NAME_LENGTH && /^[a-z0-9]+((-+|\.)[a-z0-9]+)*$/.test(text)) return text;
  const words = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['release'];
  return words.join('-').slice(0, MAX_NAME_LENGTH).replace(/-$/, '');
}

/** A path within its Git repository, which is the same in every clone; or else the absolute path. */
export async function identityOfPath(path: string, options: RunOptions): Promise<string> {
  const real = await realpath(path);
  const isFolder = (await stat(real)).isDirectory();
  const git = async (...args: string[]): Promise<string> =>
    (await runProgram('git', args, { ...options, cwd: isFolder ? real : dirname(real) })).trim();
  try {
    const [origin, prefix] = await Promise.all([
      git('config', '--local', '--get', 'remote.origin.url'),
      git('rev-parse', '--show-prefix'),
    ]);
    return `${repositoryName(origin)}//${isFolder ? prefix.replace(/\/$/, '') : prefix + basename(real)}`;
  } catch {
    options.signal?.throwIfAborted();
    return real;
  }
}

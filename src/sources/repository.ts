import { lstat, readdir, realpath, stat } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { fileError } from '../files/bytes/read-file.ts';
import { InputError } from '../model/errors.ts';

const MAX_FILES = 100_000;

/** A folder that a manifest may read from, and nothing outside it. */
export interface Repository {
  /** With no symbolic link in it. */
  root: string;
  /** For messages. */
  name: string;
}

export function pathWithin({ root }: Repository, path: string): string {
  return relative(root, path).replaceAll(sep, '/');
}

function isInside(repository: Repository, path: string): boolean {
  const inner = pathWithin(repository, path);
  return !isAbsolute(inner) && !/^\.\.(\/|$)|(^|\/)\.git(\/|$)/i.test(inner);
}

/** The real path, if it exists. One that leads out of the repository is refused, whether it exists or not. */
export async function resolveWithin(repository: Repository, base: string, path: string): Promise<string | undefined> {
  const written = resolve(base, path);
  const real = isInside(repository, written) ? await realpath(written).catch(() => undefined) : written;
  if (real === undefined || isInside(repository, real)) return real;
  const shown = real === written ? path : `The link ${pathWithin(repository, written)}`;
  throw new InputError(`${shown} points outside ${repository.name}`);
}

export interface WalkOptions {
  /** Links that lead out of it are refused. */
  within?: Repository;
  recurse: boolean;
  /** Takes the path below the folder, with forward slashes. */
  wants?(path: string): boolean;
  /** A link that leads nowhere. It may have stood for a file or for a folder. */
  onBrokenLink?(path: string): void;
}

/** The files of a folder, as paths below it with forward slashes, in order. Links are followed. */
export async function filesIn(
  folder: string,
  { within, recurse, wants, onBrokenLink }: WalkOptions,
): Promise<string[]> {
  const found: string[] = [];
  let visited = 0;
  async function walk(prefix: string, ancestors: string[]): Promise<void> {
    const real = await realpath(join(folder, prefix));
    if (ancestors.includes(real)) return;
    const names = (await readdir(real)).sort().filter((name) => name !== '.git');
    visited += names.length;
    if (visited > MAX_FILES) throw new InputError(`The folder holds more than ${MAX_FILES} files`);
    for (const name of names) await visit(real, name, prefix + name, [...ancestors, real]);
  }
  async function visit(parent: string, name: string, path: string, ancestors: string[]): Promise<void> {
    const stats = await stat(join(parent, name)).catch(() => undefined);
    if (!stats) onBrokenLink?.(path);
    if (stats?.isDirectory() ? !recurse : !stats?.isFile() || wants?.(path) === false) return;
    if (within && (await lstat(join(parent, name))).isSymbolicLink()) await resolveWithin(within, parent, name);
    if (stats?.isFile()) found.push(path);
    else await walk(`${path}/`, ancestors);
  }
  await walk('', []).catch((error: unknown) => {
    throw error instanceof InputError ? error : fileError(folder, error);
  });
  return found;
}

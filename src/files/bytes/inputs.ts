import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../model/errors.ts';
import { fileError } from './read-file.ts';

export interface Input {
  /** `-` for standard input. */
  path: string;
  /** Unknown for a pipe. */
  size?: number;
  /** Found in a folder, not named by the user. */
  isFound?: true;
}

type OnBrokenLink = (path: string) => void;

const MANIFEST_NAME = /\.(?:ya?ml|json|jsonl|ndjson)(?:\.gz)?$/i;

/** The files that the paths stand for, with each folder's in the order of their names. */
export async function findInputs(paths: readonly string[], onBrokenLink?: OnBrokenLink): Promise<Input[]> {
  const inputs: Input[][] = [];
  for (const path of new Set(paths)) inputs.push(await inputsAt(path, onBrokenLink));
  return inputs.flat();
}

async function inputsAt(path: string, onBrokenLink?: OnBrokenLink): Promise<Input[]> {
  if (path === '-') return [{ path }];
  try {
    const stats = await stat(path);
    if (!stats.isDirectory()) return [stats.isFile() ? { path, size: stats.size } : { path }];
    const found: Input[] = [];
    await walk(path, new Set(), found, onBrokenLink);
    if (found.length > 0) return found;
  } catch (error) {
    throw fileError((error as NodeJS.ErrnoException).path ?? path, error);
  }
  throw new InputError(`${path}: the folder has no .yaml, .yml, .json, .jsonl or .ndjson files`);
}

async function walk(folder: string, visited: Set<string>, found: Input[], onBrokenLink?: OnBrokenLink): Promise<void> {
  const real = await realpath(folder);
  if (visited.has(real)) return;
  visited.add(real);
  for (const name of (await readdir(folder)).sort()) {
    if (name.startsWith('.') || name === 'node_modules') continue;
    const path = join(folder, name);
    const isManifest = MANIFEST_NAME.test(name);
    // A dangling link is an error only if it was surely meant to be read.
    const stats = isManifest ? await stat(path) : await stat(path).catch(() => undefined);
    if (!stats) onBrokenLink?.(path);
    else if (stats.isDirectory()) await walk(path, visited, found, onBrokenLink);
    else if (stats.isFile() && isManifest) found.push({ path, size: stats.size, isFound: true });
  }
}

// The calls are synchronous: for a folder of small files, a trip to the thread pool costs more than the parsing.
import { readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { join, sep } from 'node:path';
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

interface FolderOptions {
  wants?(path: string): boolean;
  onBrokenLink?(path: string): void;
}

export function isManifestName(path: string): boolean {
  return /\.(?:ya?ml|json|jsonl|ndjson)(?:\.gz)?$/i.test(path);
}

export function isHidden(name: string): boolean {
  return name.startsWith('.') || name === 'node_modules';
}

/** The files that the paths stand for, with each folder's in the order of their names. */
export function findInputs(paths: readonly string[], options: FolderOptions = {}): Input[] {
  return [...new Set(paths)].flatMap((path) => inputsAt(path, options));
}

function inputsAt(path: string, { wants = isManifestName, onBrokenLink }: FolderOptions): Input[] {
  if (path === '-') return [{ path }];
  const found: Input[] = [];
  const visited = new Set<string>();
  function walk(folder: string): void {
    const real = realpathSync.native(folder);
    if (visited.has(real)) return;
    visited.add(real);
    const prefix = join(folder, sep).replace(/^\.[/\\]$/, '');
    for (const name of readdirSync(folder).sort()) {
      if (isHidden(name)) continue;
      const file = prefix + name;
      // A dangling link is an error only if it was surely meant to be read.
      const stats = isManifestName(name) ? statSync(file) : statOrNothing(file);
      if (!stats) onBrokenLink?.(file);
      else if (stats.isDirectory()) walk(file);
      else if (stats.isFile() && wants(file)) found.push({ path: file, size: stats.size, isFound: true });
    }
  }
  try {
    const stats = statSync(path);
    if (!stats.isDirectory()) return [stats.isFile() ? { path, size: stats.size } : { path }];
    walk(path);
  } catch (error) {
    throw fileError((error as NodeJS.ErrnoException).path ?? path, error);
  }
  if (found.length > 0) return found;
  throw new InputError(`${path}: the folder has no .yaml, .yml, .json, .jsonl or .ndjson files`);
}

function statOrNothing(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** Finds the parts of a source that gave no objects without any error. What they held must not be pruned. */

import { existsSync } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { readTextFile } from '../files/bytes/read-file.ts';
import type { SkippedPart, Source } from '../plan/source.ts';

export interface SkipListener {
  onSkipped?(part: SkippedPart): void;
}

export async function collectSkipped(open: (listener: SkipListener) => Promise<Source>): Promise<Source> {
  const skipped: SkippedPart[] = [];
  const source = await open({ onSkipped: (part) => skipped.push(part) });
  return { ...source, skipped };
}

/** Blank lines and comments are nothing, unless a comment has a template's action in it. */
export function noteIfBlank({ onSkipped }: SkipListener, name: string, text = ''): void {
  if (text.split('\n').every((line) => /^(#[^{]*|---|)$/.test(line.trim()))) onSkipped?.({ name, isReadable: true });
}

/** A clone without `--recurse-submodules` has an empty folder in the place of each submodule. */
export async function noteMissingSubmodules(folder: string, { onSkipped }: SkipListener): Promise<void> {
  if (!onSkipped || !(await stat(folder).catch(() => undefined))?.isDirectory()) return;
  const real = await realpath(folder);
  let root = real;
  while (!existsSync(join(root, '.gitmodules'))) {
    if (root === dirname(root) || existsSync(join(root, '.git'))) return;
    root = dirname(root);
  }
  for (const line of (await readTextFile(join(root, '.gitmodules'), '.gitmodules')).split('\n')) {
    const path = /^path\s*=(.*)/.exec(line.trim())?.[1]?.trim();
    const name = path && relative(real, resolve(root, path));
    if (!name || name.startsWith('..') || isAbsolute(name)) continue;
    const entries = await readdir(join(real, name)).catch(() => undefined);
    if (entries?.length === 0) onSkipped({ name, isReadable: false });
  }
}

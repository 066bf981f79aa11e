import { existsSync } from 'node:fs';
import { mkdir, readdir, realpath, rename, stat, utimes } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../kube/config/kubeconfig.ts';
import { InputError, messageOf } from '../model/errors.ts';
import { DAY } from '../model/time.ts';
import { withScratch } from './scratch.ts';

const KEPT_UNUSED = 7 * DAY;

async function cacheFolder(env: Environment): Promise<string> {
  const folder = join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), '.cache'), 'kube-verdict', 'sources-v1');
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    return await realpath(folder);
  } catch (error) {
    throw new InputError(`Cannot make the cache: ${messageOf(error)}. Set XDG_CACHE_HOME to a writable folder`);
  }
}

export async function findCached(key: string, env: Environment): Promise<string | undefined> {
  const entry = join(await cacheFolder(env), key);
  if (!existsSync(entry)) return undefined;
  await utimes(entry, new Date(), new Date()).catch(() => undefined);
  return entry;
}

/**
 * `fill` makes a folder inside the one that it is given, and names its content with a key. An entry appears whole and
 * never changes, so several commands can share the cache without a lock.
 */
export async function addToCache(
  env: Environment,
  fill: (scratch: string) => Promise<{ folder: string; key: string }>,
): Promise<string> {
  const cache = await cacheFolder(env);
  await evict(cache);
  return withScratch(async (scratch) => {
    const { folder, key } = await fill(scratch);
    const entry = join(cache, key);
    await rename(folder, entry).catch((error: unknown) => {
      if (!existsSync(entry)) throw error;
    });
    await findCached(key, env);
    return entry;
  }, cache);
}

async function evict(cache: string): Promise<void> {
  for (const name of await readdir(cache)) {
    const entry = join(cache, name);
    const used = (await stat(entry).catch(() => undefined))?.mtimeMs ?? Infinity;
    if (Date.now() - used < KEPT_UNUSED) continue;
    // Moved away first, so that an interruption leaves no half of an entry.
    await withScratch((bin) => rename(entry, join(bin, name)), cache).catch(() => undefined);
  }
}

import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { devNull } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment } from '../../kube/config/kubeconfig.ts';
import { InputError } from '../../model/errors.ts';
import { SECOND } from '../../model/time.ts';
import { didYouMean } from '../../model/wording.ts';
import { addToCache, findCached } from '../cache.ts';
import { digestOf } from '../digest.ts';
import { failedTo, ProgramError, type RunOptions, runProgram } from '../program.ts';
import type { Repository } from '../repository.ts';
import { repositoryName, withoutCredentials } from '../repository-url.ts';

export interface Checkout extends Repository {
  /** Absent for a working tree that has none. */
  commit?: string;
}

const FULL_COMMIT = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
const NETWORK_URL = /^((https?|ssh|git):\/\/([^/]*@)?[\w[]|(\w[\w.-]*@)?\w[\w.-]+:(?![:-]|\/\/|[^/]*@))/i;
const SETTINGS = [`core.hooksPath=${devNull}`, 'core.autocrlf=false', 'http.lowSpeedLimit=1', 'http.lowSpeedTime=30'];

export function isOnThisMachine(url: string): boolean {
  return /^(file:\/\/|\.{0,2}\/|[a-z]:[\\/])/i.test(url);
}

/** The user's own settings and credentials, but no prompt, no remote helper, and no repository that we run inside. */
export function gitEnvironment(env: Environment, allowsFiles: boolean): Environment {
  const outer = /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|NAMESPACE|PREFIX)$/;
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !outer.test(name))),
    GIT_TERMINAL_PROMPT: '0',
    GIT_ALLOW_PROTOCOL: `https:http:ssh:git${allowsFiles ? ':file' : ''}`,
  };
}

/** The files of one revision, from the cache if that commit was fetched before. */
export async function fetchRevision(repoUrl: string, revision: string, options: RunOptions): Promise<Checkout> {
  const shown = withoutCredentials(repoUrl);
  if (!(isOnThisMachine(repoUrl) || NETWORK_URL.test(repoUrl)) || /\p{Cc}/u.test(repoUrl)) {
    throw new InputError(`repoURL "${shown}" is not an https, http, ssh, git or file URL`);
  }
  const url = isOnThisMachine(repoUrl) && !/^file:/i.test(repoUrl) ? resolve(repoUrl) : repoUrl;
  // The user's own url.insteadOf may lead to a folder.
  const run = { ...options, env: gitEnvironment(options.env, true) };
  const isPinned = FULL_COMMIT.test(revision.toLowerCase());
  const wanted = isPinned ? { commit: revision.toLowerCase() } : await resolveRevision(url, revision, run);
  const keyOf = (commit: string): string => `git-${digestOf(repositoryName(url)).slice(0, 16)}-${commit}`;
  const root =
    (FULL_COMMIT.test(wanted.commit) && (await findCached(keyOf(wanted.commit), options.env))) ||
    (await addToCache(options.env, async (scratch) => {
      // A fetch would wait minutes for a server that says nothing, and then try again.
      if (isPinned) await listRefs(url, ['--heads'], run);
      const folder = join(scratch, 'tree');
      await mkdir(folder);
      const commit = await checkOut(url, wanted, { ...run, cwd: folder }).catch(
        failedTo(`fetch ${revision} of ${shown}`),
      );
      // Its configuration holds the URL, credentials and all.
      await rm(join(folder, '.git'), { recursive: true });
      return { folder, key: keyOf(commit) };
    }));
  return { root, name: `the repository ${shown}`, commit: root.slice(root.lastIndexOf('-') + 1) };
}

function git(args: string[], options: RunOptions): Promise<string> {
  return runProgram('git', [...SETTINGS.flatMap((setting) => ['-c', setting]), ...args], options);
}

interface Wanted {
  /** Perhaps only its beginning. */
  commit: string;
  ref?: string;
}

function listRefs(url: string, flags: string[], options: RunOptions): Promise<string> {
  return git(['ls-remote', ...flags, '--', url], { ...options, timeLimit: 15 * SECOND }).catch(
    failedTo(`reach the repository ${withoutCredentials(url)}`),
  );
}

async function resolveRevision(url: string, revision: string, options: RunOptions): Promise<Wanted> {
  const shown = withoutCredentials(url);
  // Pull requests' refs can number hundreds of thousands, so they are left out where git allows it.
  const narrowing = revision === 'HEAD' || revision.startsWith('refs/') ? [] : ['--heads', '--tags'];
  const listed = await listRefs(url, narrowing, options);
  const commits = new Map([...listed.matchAll(/^(\w+)\t(.+)$/gm)].map(([, commit = '', ref = '']) => [ref, commit]));
  for (const ref of [revision, `refs/heads/${revision}`, `refs/tags/${revision}`]) {
    const commit = commits.get(`${ref}^{}`) ?? commits.get(ref);
    if (commit) return { commit, ref };
  }
  if (/^[0-9a-f]{7,}$/i.test(revision)) return { commit: revision.toLowerCase() };
  const names = [...commits.keys()].map((ref) => ref.replace(/^refs\/(heads|tags)\/|\^\{\}$/g, ''));
  const hint = /[*<>^~]/.test(revision) ? '; ranges of tags are not supported' : didYouMean(revision, names);
  throw new InputError(`The repository ${shown} has no branch, tag or commit "${revision}"${hint}`);
}

async function checkOut(url: string, { commit, ref }: Wanted, options: RunOptions & { cwd: string }): Promise<string> {
  const fetch = (...args: string[]): Promise<string> => git(['fetch', '--quiet', '--no-tags', ...args], options);
  await git(['init', '--quiet', '--template=', ...(commit.length === 64 ? ['--object-format=sha256'] : [])], options);
  await git(['remote', 'add', '--', 'origin', url], options);
  let target = 'FETCH_HEAD';
  await fetch('--depth=1', '--', 'origin', ref ?? commit).catch(async (error: unknown) => {
    if (ref || !(error instanceof ProgramError)) throw error;
    // A short commit cannot be asked for, and some servers give out only the tips of their branches.
    await fetch('--', 'origin', '+refs/heads/*:refs/remotes/origin/*', '+refs/tags/*:refs/tags/*');
    target = commit;
  });
  const found = await git(['rev-parse', '--verify', '--quiet', `${target}^{commit}`], options).catch(
    (error: unknown) => {
      throw error instanceof ProgramError ? new ProgramError('it has no such branch, tag or commit') : error;
    },
  );
  await git(['checkout', '--quiet', '--detach', found.trim()], options);
  if (existsSync(join(options.cwd, '.gitmodules'))) {
    const env = gitEnvironment(options.env, isOnThisMachine(url));
    await git(['submodule', '--quiet', 'update', '--init', '--recursive', '--checkout'], { ...options, env });
  }
  return found.trim();
}

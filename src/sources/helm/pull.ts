import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../model/errors.ts';
import { formatDuration, MINUTE, SECOND } from '../../model/time.ts';
import { textAt } from '../../model/untrusted.ts';
import { parseYaml } from '../../syntax/yaml.ts';
import { addToCache } from '../cache.ts';
import type { SourceOptions } from '../options.ts';
import { failedTo, MissingProgramError, ProgramError, type RunOptions, runProgram } from '../program.ts';
import { filesIn } from '../repository.ts';
import { withoutCredentials } from '../repository-url.ts';

export interface ChartAddress {
  /** A URL, an OCI registry with or without `oci://`, or `@name` for one that Helm knows. */
  repository: string;
  chart: string;
  /** A version or a range. The latest if empty. */
  version: string;
  passCredentials?: boolean;
}

const ARCHIVE = 'chart.tgz';
const PATIENCE = 10 * SECOND;
const REGISTRY = /^(?:oci:\/\/)?((\w[\w.-]*(?::\d+)?)(?:\/\w[\w.-]*)*)\/?$/;

/** Unpacks a chart from a repository, and gives its folder. */
export async function pullChart(address: ChartAddress, options: RunOptions): Promise<string> {
  const { repository, chart, version } = address;
  const action = `fetch the chart ${`${chart} ${version}`.trim()} from ${withoutCredentials(repository)}`;
  if (!/^\w[\w.-]*(\/\w[\w.-]*)*$/.test(chart)) throw new InputError(`Cannot ${action}: that is not a chart's name`);
  return addToCache(options.env, async (scratch) => {
    await whileAnswering(repository, { ...options, cwd: scratch }, (run) => pull(address, run)).catch(failedTo(action));
    const unpacked = join(scratch, 'unpacked');
    const files = await filesIn(unpacked, { recurse: true });
    const hash = createHash('sha256');
    for (const file of files) hash.update(`\0${file}\0`).update(await readFile(join(unpacked, file)));
    return { folder: join(unpacked, files[0]?.split('/')[0] ?? ''), key: `chart-${hash.digest('hex')}` };
  });
}

/**
 * Fetches `oci://host/chart` or `repo/chart`, and gives the path of its archive. Undefined for any other source. As for
 * Helm, a path that exists wins, and a repository's index is the one of the last `helm repo update`.
 */
export async function pullIfRemote(reference: string, options: SourceOptions): Promise<string | undefined> {
  const { version, plainHttp, env, signal } = options;
  // An unset variable in a pipeline must not turn into the latest version.
  if (version?.trim() === '') throw new InputError('--version is empty');
  const server = await serverOf(reference, options);
  if (server === undefined) return undefined;
  const flags = [...(version ? [`--version=${version}`] : []), ...(plainHttp ? ['--plain-http'] : [])];
  const folder = await addToCache(env, async (scratch) => {
    const into = join(scratch, 'archive');
    await mkdir(into);
    const args = ['pull', `--destination=${into}`, ...flags, '--', reference];
    await whileAnswering(server, { env, signal }, (run) => runProgram('helm', args, run)).catch(
      failedTo(`fetch the chart ${withoutCredentials(reference)}`),
    );
    // It stays packed: in a folder, its .helmignore would also hide files of its dependencies.
    const [name = ''] = await readdir(into);
    await rename(join(into, name), join(into, ARCHIVE));
    const bytes = await readFile(join(into, ARCHIVE));
    return { folder: into, key: `archive-${createHash('sha256').update(bytes).digest('hex')}` };
  });
  return join(folder, ARCHIVE);
}

async function serverOf(reference: string, options: SourceOptions): Promise<string | undefined> {
  const host = /^oci:\/\/([^/]*)/.exec(reference)?.[1];
  if (host?.includes('@')) throw new InputError('An oci:// address takes no login; use helm registry login');
  if (host !== undefined) return options.plainHttp ? `http://${host}` : host;
  const name = /^(\w[\w.-]*)\/\w[\w.-]*$/.exec(reference)?.[1];
  if (name === undefined || existsSync(reference) || /\.(ya?ml|json|tgz|gz)$/i.test(reference)) return undefined;
  // Without --version it may be a mistyped path, whose error needs no Helm.
  const added = await addedRepositories(options).catch((error: unknown) => {
    if (error instanceof MissingProgramError && options.version === undefined) return [];
    throw error;
  });
  const repository = added.find((it) => textAt(it, 'name') === name);
  if (repository) return textAt(repository, 'url') ?? '';
  if (existsSync(name)) return undefined;
  throw new InputError(
    `${reference}: no such file or folder, and Helm has no repository ${name}. For a chart, run: helm repo add ${name} URL`,
  );
}

async function whileAnswering(
  repository: string,
  options: RunOptions,
  work: (run: RunOptions) => Promise<unknown>,
): Promise<void> {
  const ended = new AbortController();
  const signal = AbortSignal.any([ended.signal, ...(options.signal ? [options.signal] : [])]);
  const run = { env: options.env, cwd: options.cwd, timeLimit: 3 * MINUTE, signal };
  await Promise.race([work(run), failIfSilent(repository, run)]).finally(() => ended.abort());
}

async function pull({ repository, chart, version, passCredentials }: ChartAddress, run: RunOptions): Promise<void> {
  const flags = ['--untar', '--untardir=unpacked', `--version=${version}`, `--pass-credentials=${!!passCredentials}`];
  const helmPull = async (...location: string[]): Promise<void> =>
    void (await runProgram('helm', ['pull', ...flags, ...location], run));
  const registry = REGISTRY.exec(repository)?.[1];
  if (registry) return helmPull('--', `oci://${registry}/${chart}`);

  // Only a repository that the user has added to Helm comes with the user's credentials.
  const added = await addedAs(repository, run);
  if (added) {
    await runProgram('helm', ['repo', 'update', '--', added], run);
    return helmPull('--', `${added}/${chart}`);
  }
  if (/^https?:\/\//i.test(repository)) return helmPull(`--repo=${repository}`, '--', chart);
  throw new ProgramError(
    'a chart repository is an http or https URL, an OCI registry, or one added with helm repo add',
  );
}

async function addedRepositories(run: RunOptions): Promise<unknown[]> {
  const listed = await runProgram('helm', ['repo', 'list', '--output=yaml'], run).catch((error: unknown) => {
    // Helm 3 fails when there are none.
    if (error instanceof ProgramError) return '';
    throw error;
  });
  return parseYaml(listed, 'helm repo list').flat();
}

async function addedAs(repository: string, run: RunOptions): Promise<string | undefined> {
  const bare = (url = ''): string => url.replace(/\/+$/, '');
  const alias = /^(?:@|alias:)(.+)/.exec(repository)?.[1];
  const entry = (await addedRepositories(run)).find((it) =>
    alias ? textAt(it, 'name') === alias : bare(textAt(it, 'url')) === bare(repository),
  );
  return textAt(entry, 'name');
}

/**
 * Helm waits two minutes for a server that says nothing, and a large index may need them. So the server is asked beside
 * Helm, only to see whether it answers at all. Never settles otherwise.
 */
function failIfSilent(repository: string, { env, signal }: RunOptions): Promise<never> {
  const registry = REGISTRY.exec(repository)?.[2];
  const asked = registry
    ? `https://${registry}/v2/`
    : `${withoutCredentials(repository).replace(/\/$/, '')}/index.yaml`;
  const url = URL.canParse(asked) ? new URL(asked) : undefined;
  const hasProxy = Object.keys(env).some((name) => /^https?_proxy$/i.test(name) && env[name]);
  const isLoopback = /^(localhost|127\.[\d.]+|\[::1\])$/.test(url?.hostname ?? '');
  return new Promise((_, reject) => {
    if (!url?.protocol.startsWith('http') || (hasProxy && !isLoopback)) return;
    const timer = setTimeout(() => reject(new ProgramError(`no answer in ${formatDuration(PATIENCE)}`)), PATIENCE);
    void fetch(url, { method: 'HEAD', redirect: 'manual', signal })
      .catch(() => undefined)
      .finally(() => clearTimeout(timer));
  });
}

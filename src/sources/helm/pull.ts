import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../model/errors.ts';
import { formatDuration, MINUTE, SECOND } from '../../model/time.ts';
import { textAt } from '../../model/untrusted.ts';
import { parseYaml } from '../../syntax/yaml.ts';
import { addToCache } from '../cache.ts';
import { failedTo, ProgramError, type RunOptions, runProgram } from '../program.ts';
import { withoutCredentials } from '../redact.ts';
import { filesIn } from '../repository.ts';

export interface ChartAddress {
  /** A URL, an OCI registry with or without `oci://`, or `@name` for one that Helm knows. */
  repository: string;
  chart: string;
  /** A version or a range. The latest if empty. */
  version: string;
  passCredentials?: boolean;
}

const PATIENCE = 10 * SECOND;
const REGISTRY = /^(?:oci:\/\/)?((\w[\w.-]*(?::\d+)?)(?:\/\w[\w.-]*)*)\/?$/;

/** Unpacks a chart from a repository, and gives its folder. */
export async function pullChart(address: ChartAddress, options: RunOptions): Promise<string> {
  const { repository, chart, version } = address;
  const action = `fetch the chart ${`${chart} ${version}`.trim()} from ${withoutCredentials(repository)}`;
  if (!/^\w[\w.-]*(\/\w[\w.-]*)*$/.test(chart)) throw new InputError(`Cannot ${action}: that is not a chart's name`);
  return addToCache(options.env, async (scratch) => {
    const ended = new AbortController();
    const signal = AbortSignal.any([ended.signal, ...(options.signal ? [options.signal] : [])]);
    const run = { env: options.env, cwd: scratch, timeLimit: 3 * MINUTE, signal };
    await Promise.race([pull(address, run), failIfSilent(repository, run)])
      .catch(failedTo(action))
      .finally(() => ended.abort());

    const unpacked = join(scratch, 'unpacked');
    const files = await filesIn(unpacked, { recurse: true });
    const hash = createHash('sha256');
    for (const file of files) hash.update(`\0${file}\0`).update(await readFile(join(unpacked, file)));
    return { folder: join(unpacked, files[0]?.split('/')[0] ?? ''), key: `chart-${hash.digest('hex')}` };
  });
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

async function addedAs(repository: string, run: RunOptions): Promise<string | undefined> {
  const listed = await runProgram('helm', ['repo', 'list', '--output=yaml'], run).catch((error: unknown) => {
    // Helm 3 fails when there are none.
    if (error instanceof ProgramError) return '';
    throw error;
  });
  const bare = (url = ''): string => url.replace(/\/+$/, '');
  const alias = /^(?:@|alias:)(.+)/.exec(repository)?.[1];
  const entry = parseYaml(listed, 'helm repo list')
    .flat()
    .find((it) => (alias ? textAt(it, 'name') === alias : bare(textAt(it, 'url')) === bare(repository)));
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

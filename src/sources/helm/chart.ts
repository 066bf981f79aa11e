import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { gunzip } from '../../files/bytes/gzip.ts';
import { fileError } from '../../files/bytes/read-file.ts';
import { InputError } from '../../model/errors.ts';
import { at, type Fields, listAt, textAt } from '../../model/untrusted.ts';
import type { RunOptions } from '../program.ts';
import { filesIn, pathWithin, type Repository, resolveWithin } from '../repository.ts';
import { readSettings } from '../settings-file.ts';
import { noteIfBlank, type SkipListener } from '../skipped.ts';
import { pullChart } from './pull.ts';

/** Helm's own limit for an unpacked chart. */
const MAX_SIZE = 100 * 2 ** 20;
export const MAX_DEPTH = 10;
const GIVES_OBJECTS = /^(charts\/[^/]+\/)*(values\.yaml$|(templates|crds)(\/|$)|charts(\/[^/]+)?$)/;

export interface Chart {
  name: string;
  version: string;
  /** Its folder or archive. */
  path: string;
  /** Each path in a folder with the file that has its content, which is elsewhere for a dependency that it lacks. */
  files: Map<string, string>;
  /** The folders in charts/ under which `files` has those dependencies. */
  fetched: string[];
  digest: string;
  /** The text of its templates and those of its dependencies. */
  templates: string;
}

export interface ChartOptions extends RunOptions, SkipListener {
  within?: Repository;
}

export function isChartFolder(folder: string): boolean {
  return existsSync(join(folder, 'Chart.yaml'));
}

/** Reads a chart, and fetches the dependencies that it lacks without touching its folder. */
export async function loadChart(folder: string, options: ChartOptions, depth = 0): Promise<Chart> {
  const { within } = options;
  const shown = (file: string): string => (within ? pathWithin(within, join(folder, file)) : join(folder, file));
  if (depth > MAX_DEPTH) throw new InputError(`${shown('Chart.yaml')}: its dependencies include one another`);
  const onBrokenLink = (path: string): void => {
    if (GIVES_OBJECTS.test(path)) options.onSkipped?.({ name: path, isReadable: false });
  };
  const paths = await filesIn(folder, { within, recurse: true, onBrokenLink });
  const files = new Map(paths.map((it) => [it, join(folder, it)]));
  const read = async (file: string): Promise<Fields> =>
    files.has(file) ? readSettings(join(folder, file), shown(file)) : {};
  const metadata = await read('Chart.yaml');
  const name = textAt(metadata, 'name');
  if (!name) throw new InputError(`${shown('Chart.yaml')} ${files.has('Chart.yaml') ? 'has no name' : 'is missing'}`);

  const present = new Set<string | undefined>();
  for (const path of files.keys()) {
    if (/^charts\/[^/]+\/Chart\.yaml$/.test(path)) present.add(textAt(await read(path), 'name'));
    else present.add(/^charts\/([^/]+?)(-v?\d+\.\d[^/]*)?\.tgz$/.exec(path)?.[1]);
  }
  const [old, lock, oldLock] = await Promise.all(['requirements.yaml', 'Chart.lock', 'requirements.lock'].map(read));
  const locked = [lock, oldLock].flatMap((file) => listAt(file, 'dependencies'));
  const dependencies = [metadata, old].flatMap((file) => listAt(file, 'dependencies'));
  const fetched = new Map<string, string>();
  for (const dependency of dependencies) {
    const wanted = textAt(dependency, 'name') ?? '';
    // Under aliases, one chart may be wanted in several versions. The lock lists them in the same order.
    const namesakes = (list: unknown[]): unknown[] => list.filter((it) => textAt(it, 'name') === wanted);
    const pinned = namesakes(locked)[namesakes(dependencies).indexOf(dependency)] ?? dependency;
    const version = String(at(pinned, 'version') ?? '');
    if (present.has(wanted) || fetched.has(`${wanted} ${version}`)) continue;
    const place = `dependency-${fetched.size + 1}`;
    fetched.set(`${wanted} ${version}`, place);
    const found = await loadDependency(dependency, version, folder, options, depth);
    for (const [path, file] of found.files) files.set(`charts/${place}/${path}`, file);
  }
  const version = String(metadata.version ?? '');
  const content = await readContent(files, name, depth === 0 ? options : {});
  return { name, version, path: folder, files, fetched: [...fetched.values()], ...content };
}

async function loadDependency(
  dependency: unknown,
  version: string,
  folder: string,
  options: ChartOptions,
  depth: number,
): Promise<Chart> {
  const chart = textAt(dependency, 'name') ?? '';
  const repository = textAt(dependency, 'repository');
  if (!repository) throw new InputError(`The dependency ${chart} has no repository, and is not in charts/`);
  if (!repository.startsWith('file://')) {
    const root = await pullChart({ repository, chart, version }, options);
    return loadChart(root, { ...options, within: { root, name: `the chart ${chart}` } }, depth + 1);
  }
  const path = repository.slice('file://'.length);
  const found = options.within ? await resolveWithin(options.within, folder, path) : resolve(folder, path);
  if (!found || !isChartFolder(found)) throw new InputError(`The dependency ${chart} is not at ${path}`);
  return loadChart(found, options, depth + 1);
}

async function readContent(
  files: Map<string, string>,
  name: string,
  listener: SkipListener,
): Promise<Pick<Chart, 'digest' | 'templates'>> {
  const hash = createHash('sha256');
  let templates = '';
  for (const [path, file] of files) {
    const fail = (error: unknown): never => {
      throw fileError(file, error);
    };
    const { size, mtimeMs } = await stat(file).catch(fail);
    // Helm refuses a file this large unless .helmignore leaves it out.
    const bytes = size > MAX_SIZE ? Buffer.from(String(mtimeMs)) : await readFile(file).catch(fail);
    hash.update(`${path}\0${size}\0`).update(bytes);
    if (GIVES_OBJECTS.test(path) && /\.(ya?ml|json)$/.test(path)) noteIfBlank(listener, path, bytes.toString());
    if (/(^|\/)templates\//.test(path)) templates += bytes.toString();
    else if (/(^|\/)charts\/[^/]+\.tgz$/.test(path)) templates += unpack(bytes, path).toString();
    if (templates.length > MAX_SIZE) throw new InputError(`The chart ${name} is larger than 100 MiB`);
  }
  return { digest: hash.digest('hex'), templates };
}

export function unpack(archive: Buffer, path: string): Buffer {
  return gunzip(archive, MAX_SIZE, path);
}

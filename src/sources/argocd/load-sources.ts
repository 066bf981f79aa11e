/** Fetches an Application's sources, and tells their tools apart as Argo CD does. */

import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { InputError } from '../../model/errors.ts';
import { at, isFields } from '../../model/untrusted.ts';
import { didYouMean } from '../../model/wording.ts';
import type { Manifest } from '../../plan/plan.ts';
import type { CompileContext } from '../../plan/source.ts';
import type { Values } from '../../plan/values.ts';
import { digestOf } from '../digest.ts';
import { isChartFolder } from '../helm/chart.ts';
import { pullChart } from '../helm/pull.ts';
import { kustomizationIn } from '../kustomize.ts';
import { refuseValues, type SourceOptions } from '../options.ts';
import { pathWithin, type Repository, resolveWithin } from '../repository.ts';
import { repositoryName, withoutCredentials } from '../repository-url.ts';
import { readSettings } from '../settings-file.ts';
import { noteMissingSubmodules } from '../skipped.ts';
import { type Application, type AppSource, DEFAULTS, parseSource } from './application.ts';
import { readDirectory } from './directory.ts';
import { type Checkout, fetchRevision } from './git.ts';
import { loadHelmSource } from './helm.ts';
import { buildWithOptions } from './kustomize.ts';
import { expanderFor } from './variables.ts';
import { workingTree } from './working-tree.ts';

/** One source of an Application, fetched and ready to render. */
export interface LoadedSource {
  digest: string;
  /** Only a chart has them. */
  values?: Values;
  readsCluster?: boolean;
  manifests(context: CompileContext): Promise<Manifest[]>;
}

/** `revisions` has a commit or a chart's version for each source. `replaced` is the repository that `--local` is. */
export async function loadSources(
  app: Application,
  replaced: string | undefined,
  options: SourceOptions,
): Promise<{ loaded: LoadedSource[]; revisions: string[] }> {
  const fetched = await fetchAll(app, replaced, options);
  const refs = new Map(fetched.filter(({ source }) => source.ref).map((it) => [it.source.ref, it.repository]));

  const loaded: LoadedSource[] = [];
  for (const [index, { source: given, repository, revision, isLocal }] of fetched.entries()) {
    if (given.ref && !given.path) continue;
    const folder = given.chart ? repository.root : await resolveFolder(repository, given.path);
    const source = await withOverrides(app, app.written[index], repository, folder);
    const place = { repository, folder, refs, expand: expanderFor(app, source, revision) };
    if (isLocal) await noteMissingSubmodules(folder, options);
    const tool = detectTool(source, folder);
    if (tool === 'helm') {
      loaded.push(await loadHelmSource(app, source.helm ?? DEFAULTS.helm, place, options));
      continue;
    }
    const manifests = await (tool === 'kustomize'
      ? buildWithOptions(place, source.kustomize ?? DEFAULTS.kustomize, options)
      : readDirectory(repository, folder, source.directory ?? DEFAULTS.directory, options));
    loaded.push({ digest: digestOf(manifests), manifests: async () => manifests });
  }
  if (!loaded.some(({ values }) => values)) refuseValues(options, 'no source is a chart');
  const revisions = fetched.map(({ revision, isLocal }) => (isLocal ? `${revision} (working tree)`.trim() : revision));
  return { loaded, revisions };
}

interface Fetched {
  source: AppSource;
  repository: Checkout;
  revision: string;
  isLocal: boolean;
}

async function fetchAll(app: Application, replaced: string | undefined, options: SourceOptions): Promise<Fetched[]> {
  const fetched: Fetched[] = [];
  const known = new Map<string, Checkout>();
  for (const source of app.sources) {
    const isLocal = !source.chart && repositoryName(source.repoURL) === replaced;
    // One fetch for one branch, or two sources could see it at different commits.
    const key = digestOf(source.repoURL, source.chart, source.targetRevision || 'HEAD');
    const repository = known.get(key) ?? (await fetchSource(source, isLocal, options));
    known.set(key, repository);
    const chart = source.chart ? await readSettings(join(repository.root, 'Chart.yaml')) : undefined;
    fetched.push({ source, repository, isLocal, revision: String(chart?.version ?? repository.commit ?? '') });
  }
  return fetched;
}

async function fetchSource(source: AppSource, isLocal: boolean, options: SourceOptions): Promise<Checkout> {
  const { repoURL, chart, targetRevision, helm } = source;
  if (chart && source.ref) throw new InputError(`The chart ${chart} has a ref, which only a Git source may`);
  if (chart) {
    const address = { repository: repoURL, chart, version: targetRevision, passCredentials: helm?.passCredentials };
    return { root: await pullChart(address, options), name: `the chart ${chart}` };
  }
  if (isLocal && options.local !== undefined) return workingTree(options.local, options);
  if (/^oci:/i.test(repoURL)) {
    throw new InputError(
      `${withoutCredentials(repoURL)} is an OCI artifact, which is not supported; a chart needs "chart"`,
    );
  }
  return fetchRevision(repoURL, targetRevision || 'HEAD', options);
}

async function resolveFolder(repository: Checkout, path: string): Promise<string> {
  const folder = await resolveWithin(repository, repository.root, path);
  if (folder && (await stat(folder)).isDirectory()) return folder;
  if (folder) throw new InputError(`The path "${path}" in ${repository.name} is a file, not a folder`);
  const parent = await resolveWithin(repository, repository.root, dirname(path));
  const hint = didYouMean(basename(path), parent ? await readdir(parent).catch(() => []) : []);
  const when = repository.commit ? ` at ${repository.commit.slice(0, 7)}` : '';
  throw new InputError(`The path "${path}" is not in ${repository.name}${when}${hint}`);
}

/** Files in the source's folder may change all of it but where it is. */
async function withOverrides(
  app: Application,
  written: unknown,
  repository: Repository,
  folder: string,
): Promise<AppSource> {
  const { repoURL, path, chart, targetRevision } = parseSource(written, 'source');
  let merged = written;
  let origin = 'source';
  for (const name of ['.argocd-source.yaml', `.argocd-source-${app.name}.yaml`]) {
    const file = await resolveWithin(repository, folder, name);
    if (!file) continue;
    origin = `${pathWithin(repository, file)}: source`;
    merged = mergePatched(merged, await readSettings(file, pathWithin(repository, file)));
  }
  return parseSource(mergePatched(merged, { repoURL, path, chart, targetRevision }), origin);
}

function mergePatched(target: unknown, patch: unknown): unknown {
  if (!isFields(patch)) return patch;
  const changed = Object.entries(patch).map(([key, value]) => [key, mergePatched(at(target, key), value)]);
  const kept = Object.entries(isFields(target) ? target : {}).filter(([key]) => !Object.hasOwn(patch, key));
  return Object.fromEntries([...kept, ...changed.filter(([, value]) => value !== null)]);
}

function detectTool(source: AppSource, folder: string): 'helm' | 'kustomize' | 'directory' {
  // Argo CD drops a directory block that says nothing, such as the `recurse: false` that its UI writes.
  const { jsonnet: _, ...directory } = source.directory ?? {};
  const blocks = { ...source, directory: Object.values(directory).some(Boolean) };
  const named = (['helm', 'kustomize', 'directory'] as const).filter((tool) => blocks[tool]);
  if (named.length > 1) throw new InputError(`A source has both ${named[0]} and ${named[1]}; keep one`);
  if (named[0]) return named[0];
  if (!source.chart && kustomizationIn(folder)) return 'kustomize';
  return isChartFolder(folder) ? 'helm' : 'directory';
}

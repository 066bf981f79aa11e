import pLimit from 'p-limit';
import { InputError } from '../../model/errors.ts';
import { groupKindOf, isApplication } from '../../model/ref.ts';
import { type Manifest, type Rendering, tasksOf } from '../../plan/plan.ts';
import { labelOfManifest } from '../../plan/plan-contents.ts';
import type { CompileContext, Source } from '../../plan/source.ts';
import { digestOf } from '../digest.ts';
import { releaseNameFrom } from '../identity.ts';
import { refuseValues, type SourceOptions } from '../options.ts';
import { typesAmong } from '../order/kinds.ts';
import { orderObjects, type SourceObject } from '../order/order-objects.ts';
import { repositoryName, withoutCredentials } from '../repository-url.ts';
import { parseApplication } from './application.ts';
import { applicationIn, type Child, childOf, type Lineage } from './child.ts';
import { checkDestination } from './destination.ts';
import { isOnThisMachine } from './git.ts';
import { ignoredFieldsBy } from './ignore-differences.ts';
import { loadSources } from './load-sources.ts';
import { applicationSyncOptions, createdNamespace, PROPAGATIONS, parseRetry } from './sync-policy.ts';
import { repositoryReplacedBy } from './working-tree.ts';

const FETCHES_AT_ONCE = 4;

/** One Application is one release. Several become the children of a release named after their file. */
export async function openApplications(
  manifests: Manifest[],
  naming: () => Promise<Pick<Source, 'identity' | 'name'>>,
  options: SourceOptions,
): Promise<Source> {
  const apps = await Promise.all(manifests.map((it) => blaming(it, async () => parseApplication(it))));
  const urls = apps.flatMap(({ sources }) => sources.filter(({ chart }) => !chart).map(({ repoURL }) => repoURL));
  const replaced = options.local === undefined ? undefined : await repositoryReplacedBy(options.local, urls, options);
  const lineage = { ancestors: [], replaced, isRemote: false };
  if (manifests.length === 1 && manifests[0]) return openApplication(manifests[0], lineage, options);

  refuseValues(options, 'there are several Applications here');
  const { identity, name } = await naming();
  const isTaken = apps.some((app) => releaseNameFrom(app.name) === name);
  return {
    kind: 'argocd',
    identity,
    name: isTaken ? releaseNameFrom(`all-${name}`) : name,
    digest: digestOf(manifests, replaced),
    async compile(context): Promise<Rendering> {
      const children = manifests.map((manifest) => childOf(manifest, lineage, context.release.namespace));
      return withChildrenChecked(await orderObjects(children, context, { dialect: 'argocd' }), context, options);
    },
  };
}

function openApplication(manifest: Manifest, lineage: Lineage, options: SourceOptions): Promise<Source> {
  return blaming(manifest, async () => {
    const app = parseApplication(manifest);
    const isLocal = (url: string): boolean => isOnThisMachine(url) || repositoryName(url) === lineage.replaced;
    const onThisMachine = app.sources.find(({ repoURL }) => isOnThisMachine(repoURL));
    if (onThisMachine && lineage.isRemote) {
      throw new InputError(`it comes from a remote repository, so it may not read ${onThisMachine.repoURL}`);
    }
    const warn = (message: string): void => options.warn(`${labelOfManifest(manifest)}: ${message}`);
    const syncOptions = applicationSyncOptions(app, options.warn);
    const ignoredIn = ignoredFieldsBy(app.ignoreDifferences, syncOptions.get('RespectIgnoreDifferences') === 'true');
    const retry = parseRetry(app);
    const { loaded, revisions } = await loadSources(app, lineage.replaced, { ...options, warn });
    const inherited = {
      ...lineage,
      ancestors: [...lineage.ancestors, app.name],
      isRemote: lineage.isRemote || !app.sources.every(({ repoURL }) => isLocal(repoURL)),
    };

    async function compile(context: CompileContext): Promise<Rendering> {
      const { namespace } = context.release;
      const rendered = (await Promise.all(loaded.map((source) => source.manifests(context)))).flat();
      const manifests = await deployable(rendered, inherited, context);
      const objects = manifests.map((it): SourceObject => {
        if (isApplication(it)) return childOf(it, inherited, namespace);
        const ignore = ignoredIn(it);
        return { manifest: it, ...(ignore.length > 0 && { ignore }) };
      });
      // Under Argo CD the Application's own namespace would exist, and an app of apps usually deploys to it.
      const isOwnNamespace = namespace === (manifest.metadata.namespace ?? 'argocd');
      if (syncOptions.get('CreateNamespace') === 'true') {
        objects.push(...createdNamespace(namespace, app.syncPolicy.managedNamespaceMetadata, manifests));
      } else if (isOwnNamespace) objects.push(...createdNamespace(namespace, undefined, manifests));
      const { automated } = app.syncPolicy;
      const ordered = await orderObjects(objects, context, { dialect: 'argocd', syncOptions });
      return {
        ...(await withChildrenChecked(ordered, context, options)),
        retry,
        prune: automated?.enabled && automated.prune,
        prunePropagation: PROPAGATIONS.get(syncOptions.get('PrunePropagationPolicy')),
        version: [...new Set(revisions)].join(', '),
        readsCluster: loaded.some((source) => source.readsCluster),
      };
    }

    return {
      kind: 'argocd',
      identity: `Application ${app.name}`,
      name: releaseNameFrom(app.name),
      namespace: app.destination.namespace || undefined,
      values: loaded.find((source) => source.values)?.values,
      digest: digestOf(
        ...[app.syncPolicy, app.ignoreDifferences, app.destination, revisions, inherited],
        ...loaded.map((source) => source.digest),
      ),
      compile: (context): Promise<Rendering> =>
        blaming(manifest, () => {
          if (context.client) checkDestination(app, context.client, options);
          return compile(context);
        }),
    };
  });
}

/** Gives each object its namespace, and leaves out what has a meaning only to Argo CD itself. */
async function deployable(manifests: Manifest[], { ancestors }: Lineage, context: CompileContext): Promise<Manifest[]> {
  const { client, signal, release, warn } = context;
  const served = await client?.discover({ signal });
  const typeOf = typesAmong(manifests, served);
  return manifests.flatMap((manifest) => {
    // A root Application often lists itself.
    if (isApplication(manifest)) return ancestors.includes(manifest.metadata.name ?? '') ? [] : [manifest];
    const type = groupKindOf(manifest);
    if (type.group === 'argoproj.io' && type.kind === 'AppProject' && served && !served.byKind(type)) {
      warn(`${labelOfManifest(manifest)} is left out, since the cluster has no Argo CD`);
      return [];
    }
    if (manifest.metadata.namespace || !typeOf(manifest).namespaced) return [manifest];
    return [{ ...manifest, metadata: { ...manifest.metadata, namespace: release.namespace } }];
  });
}

/** A child's wrong destination, URL, revision, path or chart shows before any write, and not only in its wave. */
async function withChildrenChecked(
  rendering: Rendering,
  { client, signal }: CompileContext,
  options: SourceOptions,
): Promise<Rendering> {
  if (!client) return rendering;
  const tasks = tasksOf(rendering.plans.deploy).filter((task) => task.kind === 'child');
  const children = tasks.flatMap((task) => applicationIn(task) ?? []);
  for (const { manifest } of children) {
    await blaming(manifest, async () => checkDestination(parseApplication(manifest), client, options));
  }
  const ended = new AbortController();
  // Its warnings come when it is opened again, in its wave.
  const quiet = {
    ...options,
    onSkipped: undefined,
    signal: AbortSignal.any([ended.signal, ...(signal ? [signal] : [])]),
    warn(): void {},
  };
  const opened = pLimit(FETCHES_AT_ONCE).map(children, (child) => openChildApplication(child, quiet));
  await opened.finally(() => ended.abort());
  return rendering;
}

/** `-p` and `--values` are for the Application that the user named. */
export function openChildApplication({ manifest, lineage }: Child, options: SourceOptions): Promise<Source> {
  return openApplication(manifest, lineage, { ...options, parameters: [], valueFiles: [] });
}

async function blaming<T>(application: Manifest, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${labelOfManifest(application)}: ${withoutCredentials(error.message)}`);
  }
}

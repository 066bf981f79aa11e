import { isApplication } from '../model/ref.ts';
import { type Manifest, type PlannedObject, type Task, tasksOf } from '../plan/plan.ts';
import type { Resolver, Source } from '../plan/source.ts';
import { applicationIn } from './argocd/child.ts';
import { withoutCredentials } from './repository-url.ts';

interface RenderOptions {
  resolver: Resolver;
  warn(message: string): void;
}

/** What a first install would write, in its order, and then the hooks of other events. It needs no cluster. */
export async function renderedObjects(
  source: Source,
  target: { name: string; namespace: string },
  options: RenderOptions,
): Promise<Manifest[]> {
  const namespace = source.namespace ?? target.namespace;
  const release = { name: target.name, namespace, revision: 1 };
  const { plans, onFailure, beforeDelete, afterDelete } = await source.compile({
    release,
    event: 'install',
    ...options,
  });

  async function renderTask(task: Task): Promise<Manifest[]> {
    if (task.kind === 'apply') return task.objects.filter(isInSource).map(({ manifest }) => manifest);
    if (task.kind === 'hook') return [task.object.manifest];
    if (task.kind === 'pipe') return [task.pod];
    if (task.kind !== 'child') return [];
    // As in Argo CD, the manifests of an app of apps are its Applications.
    const child = applicationIn(task);
    if (child?.lineage.ancestors.length) return [child.manifest];
    const childSource = await options.resolver(task, { namespace, signal: new AbortController().signal });
    return renderedObjects(childSource, { name: task.name, namespace }, options);
  }

  // A hook of two phases is one object.
  const objects = new Map<string, Manifest>();
  // A package's cleanup plan is no hook, and a reader would take its objects for the deploy plan's.
  for (const plan of source.kind === 'kudo' ? [plans.deploy] : [plans.deploy, onFailure, beforeDelete, afterDelete]) {
    for (const task of plan ? tasksOf(plan) : []) {
      for (const object of await renderTask(task)) objects.set(JSON.stringify(object), object);
    }
  }
  return [...objects.values()].map((object) => (source.kind === 'argocd' ? withPlainUrls(object) : object));
}

/** The Namespace of `CreateNamespace=true` is not among an Application's manifests. */
function isInSource({ manifest, createOnly }: PlannedObject): boolean {
  return !(createOnly && manifest.kind === 'Namespace');
}

function withPlainUrls(object: Manifest): Manifest {
  if (!isApplication(object)) return object;
  return JSON.parse(JSON.stringify(object), (key, value: unknown) =>
    key === 'repoURL' && typeof value === 'string' ? withoutCredentials(value) : value,
  );
}

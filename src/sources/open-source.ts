import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { InputError } from '../model/errors.ts';
import { isApplication } from '../model/ref.ts';
import type { ChildTask } from '../plan/plan.ts';
import type { Resolver, Source } from '../plan/source.ts';
import { applicationIn } from './argocd/child.ts';
import { namingOfFiles, readManifests } from './files.ts';
import { fixedSource } from './fixed-source.ts';
import { isChartFolder } from './helm/chart.ts';
import { openChart } from './helm/open-chart.ts';
import { pullIfRemote } from './helm/pull.ts';
import { packageAt } from './kudo/detect.ts';
import { KUSTOMIZATION_NAMES, kustomizationIn, openKustomization } from './kustomize.ts';
import { refuseValues, type SourceOptions } from './options.ts';
import { withoutCredentials } from './repository-url.ts';
import { collectSkipped, noteMissingSubmodules } from './skipped.ts';

/** Naming one of these means its folder. */
const MAIN_FILES = [...KUSTOMIZATION_NAMES, 'Chart.yaml'];

/** Turns the SOURCE of a command line into something to deploy. What it holds decides its kind. */
export async function openSource(given: string, options: SourceOptions): Promise<Source> {
  const pulled = await pullIfRemote(given, options);
  if (!pulled && /^[a-z]+:\/\//i.test(given)) {
    throw new InputError(
      `${withoutCredentials(given)} is a URL. Download it, pipe it in, or name it in an Application`,
    );
  }
  if (!pulled && options.version !== undefined)
    throw new InputError(`--version goes with a chart such as repo/chart or oci://host/chart, but ${given} is a path`);
  const path = pulled ?? (MAIN_FILES.includes(basename(given)) && existsSync(given) ? dirname(given) : given);
  const source = await collectSkipped(async (listener) => {
    if (!pulled) await noteMissingSubmodules(path, listener);
    return openPath(path, basename(given) === 'Chart.yaml', { ...options, ...listener });
  });
  if (options.local === undefined || source.kind === 'argocd') return source;
  throw new InputError(
    `--local stands for the repository of an Application, but ${pulled ? 'a chart' : path} is not deployed as one`,
  );
}

async function openPath(path: string, prefersChart: boolean, options: SourceOptions): Promise<Source> {
  if (kustomizationIn(path) && !prefersChart) return openKustomization(path, options);
  const kudo = isChartFolder(path) ? undefined : await packageAt(path);
  if (kudo) return (await import('./kudo/source.ts')).openPackage(kudo, options);
  if (isChartFolder(path) || /\.(tgz|tar\.gz)$/i.test(path)) return openChart(path, options);

  const manifests = await readManifests(path, options);
  const naming = (): ReturnType<typeof namingOfFiles> => namingOfFiles(path, manifests, options);
  if (!options.asObjects && manifests.every(isApplication)) {
    return (await import('./argocd/open-application.ts')).openApplications(manifests, naming, options);
  }
  refuseValues(options, `${path === '-' ? 'standard input' : path} holds plain manifests`);
  return fixedSource({ kind: 'files', ...(await naming()) }, manifests);
}

/** Opens the children that sources put in their plans. */
export function resolverFor(options: SourceOptions): Resolver {
  return (task, { signal }) => collectSkipped((listener) => openChild(task, { ...options, ...listener, signal }));
}

async function openChild(task: ChildTask, options: SourceOptions): Promise<Source> {
  if (task.spec.kind === 'kudo') return (await import('./kudo/source.ts')).openChildPackage(task, options);
  const child = applicationIn(task);
  if (!child) throw new InputError(`${task.name} is a child of an unknown kind`);
  return (await import('./argocd/open-application.ts')).openChildApplication(child, options);
}

import { stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import type { Resolver, Source } from '../deploy/source.ts';
import { InputError } from '../model/errors.ts';
import { namingOfFiles, readManifests } from './files.ts';
import { fixedSource } from './fixed-source.ts';
import { KUSTOMIZATION_NAMES, kustomizationIn, openKustomization } from './kustomize.ts';
import { refuseValues, type SourceOptions } from './options.ts';

/** Turns the SOURCE of a command line into something to deploy. What it holds decides its kind. */
export async function openSource(given: string, options: SourceOptions): Promise<Source> {
  const path = KUSTOMIZATION_NAMES.includes(basename(given)) && (await stat(given)) ? dirname(given) : given;
  if (kustomizationIn(path)) return openKustomization(path, options);
  const manifests = await readManifests(path, options);
  refuseValues(options, `${path} holds plain manifests`);
  return fixedSource({ kind: 'files', ...(await namingOfFiles(path, manifests, options)) }, manifests);
}

/** Opens the children that sources put in their plans. */
export function resolverFor(_options: SourceOptions): Resolver {
  return (task) => Promise.reject(new InputError(`${task.name} is a child of an unknown kind`));
}

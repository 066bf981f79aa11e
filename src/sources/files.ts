import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { findInputs } from '../files/bytes/inputs.ts';
import { readObjects } from '../files/read-objects.ts';
import { InputError } from '../model/errors.ts';
import { podTemplateOf } from '../objects/pod-template.ts';
import type { Manifest } from '../plan/plan.ts';
import { labelOfManifest, nameOfManifest } from '../plan/plan-contents.ts';
import type { Source } from '../plan/source.ts';
import { identityOfPath, releaseNameFrom } from './identity.ts';
import { kustomizationIn } from './kustomize.ts';
import { manifestOf } from './manifest.ts';
import type { SourceOptions } from './options.ts';

export async function readManifests(
  path: string,
  { stdin, signal, warn, onSkipped }: SourceOptions,
): Promise<Manifest[]> {
  refuseNestedSources(path);
  const manifests: Manifest[] = [];
  await readObjects([path], {
    stdin,
    signal,
    onWarning: warn,
    onSkipped: (file, isReadable): void => onSkipped?.({ name: relative(path, file) || file, isReadable }),
    onObject: (object): void => void manifests.push(manifestOf(object)),
  });
  return manifests;
}

/** Read as plain files, a kustomization's patches would be applied as if they were whole objects. */
function refuseNestedSources(path: string): void {
  const found = findInputs([path]).filter((input) => input.isFound);
  for (const folder of new Set(found.map((input) => dirname(input.path)))) {
    const what = kustomizationIn(folder) ? 'a kustomization' : existsSync(join(folder, 'Chart.yaml')) && 'a chart';
    if (what)
      throw new InputError(`${path} is not a folder of plain manifests: ${folder} is ${what}. Name that folder`);
  }
}

/** A pipe has no name of its own, so it takes that of its first workload, or else of its first object. */
export async function namingOfFiles(
  path: string,
  manifests: Manifest[],
  options: SourceOptions,
): Promise<Pick<Source, 'identity' | 'name'>> {
  const stats = /^(-$|\/dev\/)/.test(path) ? undefined : await stat(path);
  const main = manifests.find(podTemplateOf) ?? manifests[0];
  if (main && !stats?.isFile() && !stats?.isDirectory()) {
    return { name: releaseNameFrom(nameOfManifest(main)), identity: `piped objects with ${labelOfManifest(main)}` };
  }
  const name = basename(resolve(path)).replace(/\.(ya?ml|json|jsonl|ndjson)(\.gz)?$/i, '');
  return { name: releaseNameFrom(name), identity: await identityOfPath(path, options) };
}

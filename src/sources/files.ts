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
  const found = findInputs([path]).flatMap((input) => (input.isFound ? input.path : []));
  refuseNestedSources(path, found);
  const unseen = new Set(found);
  const skip = (file: string, isReadable: boolean): void => {
    unseen.delete(file);
    onSkipped?.({ name: relative(path, file) || file, isReadable });
  };
  const manifests: Manifest[] = [];
  await readObjects([path], {
    stdin,
    signal,
    onWarning: warn,
    onSkipped: skip,
    onObject: (object, origin): void => {
      unseen.delete(origin.replace(/:\d+$/, ''));
      manifests.push(manifestOf(object));
    },
  });
  // An empty list is no error, but it is also what a failed `kubectl get -o yaml` prints.
  for (const file of unseen) skip(file, true);
  return manifests;
}

/** Read as plain files, a kustomization's patches would be applied as if they were whole objects. */
function refuseNestedSources(path: string, files: string[]): void {
  for (const folder of new Set(files.map((file) => dirname(file)))) {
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

import { cp, mkdir, readdir, stat, symlink, unlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { readTextFile } from '../../files/bytes/read-file.ts';
import { InputError } from '../../model/errors.ts';
import { type Fields, isFields, listAt } from '../../model/untrusted.ts';
import type { Manifest } from '../../plan/plan.ts';
import { dumpYaml, parseYaml } from '../../syntax/yaml.ts';
import { buildKustomization, kustomizationIn, noteBlankResources } from '../kustomize.ts';
import type { SourceOptions } from '../options.ts';
import { pathWithin, type Repository, resolveWithin } from '../repository.ts';
import { withoutCredentials } from '../repository-url.ts';
import { withScratch } from '../scratch.ts';
import type { KustomizeOptions } from './application.ts';
import { gitEnvironment } from './git.ts';
import { edited } from './kustomize-edits.ts';
import type { Expand } from './variables.ts';

/** A field that may name a folder, in any case. Kustomize itself keeps a file within its kustomization's folder. */
const FOLDER_FIELD = /^(resources|bases|components|generators|transformers|validators)$/iu;

export async function buildWithOptions(
  { repository, folder, expand }: { repository: Repository; folder: string; expand: Expand },
  given: KustomizeOptions,
  options: SourceOptions,
): Promise<Manifest[]> {
  const shown = pathWithin(repository, folder) || '.';
  const found = await readKustomization(repository, folder);
  if (!found) throw new InputError(`${shown} in ${repository.name} has no kustomization.yaml`);
  if (given.version) options.warn(`kustomize.version ${given.version} has no effect: the installed Kustomize is used`);
  const components: string[] = [];
  for (const component of given.components) {
    const isMissing = given.ignoreMissingComponents && !(await resolveWithin(repository, folder, component));
    if (!isMissing) components.push(component);
  }
  const kustomization = edited(found.fields, { ...given, components }, expand);
  await confine(repository, folder, kustomization, new Set([folder]));
  await noteBlankResources(folder, options);

  const run = { signal: options.signal, env: gitEnvironment(options.env, false) };
  if (JSON.stringify(kustomization) === JSON.stringify(found.fields)) return buildKustomization(folder, shown, run);
  return withScratch(async (scratch) => {
    const copy = await mirror(repository, folder, join(scratch, 'repository'));
    // It may be a link, and writing through that would change the original.
    await unlink(join(copy, found.name));
    await writeFile(join(copy, found.name), dumpYaml(kustomization));
    return buildKustomization(copy, shown, run);
  });
}

async function readKustomization(
  repository: Repository,
  folder: string,
): Promise<{ name: string; fields: Fields } | undefined> {
  const path = kustomizationIn(folder);
  const real = path && (await resolveWithin(repository, folder, path));
  if (!real) return undefined;
  // As plain YAML, so that the bases that are checked are those that Kustomize will see.
  const shown = pathWithin(repository, path);
  const [fields = {}] = parseYaml(await readTextFile(real, shown), shown);
  if (!isFields(fields)) throw new InputError(`${shown} must hold keys and values`);
  return { name: basename(path), fields };
}

/** Refuses a base outside the repository, unless it is one that Kustomize fetches over the network. */
async function confine(
  repository: Repository,
  folder: string,
  kustomization: Fields,
  seen: Set<string>,
): Promise<void> {
  const fields = Object.keys(kustomization).filter((field) => FOLDER_FIELD.test(field));
  for (const entry of fields.flatMap((field) => listAt(kustomization, field)).map(String)) {
    // An inline transformer may start with the dashes of a YAML document.
    if (/^(git::)?file:|^-(?!--\s)|[?&](ref|version)=(-|%2d)/i.test(entry)) {
      throw new InputError(`${withoutCredentials(entry)} is not a base that an Application may use`);
    }
    const base = await resolveWithin(repository, folder, entry);
    if (!base || seen.has(base) || !(await stat(base)).isDirectory()) continue;
    seen.add(base);
    await confine(repository, base, (await readKustomization(repository, base))?.fields ?? {}, seen);
  }
}

/** Copies the folder, and links to all that surrounds it, so that its relative paths still work. */
async function mirror(repository: Repository, folder: string, root: string): Promise<string> {
  const copyOf = (path: string): string => join(root, pathWithin(repository, path));
  await mkdir(dirname(copyOf(folder)), { recursive: true });
  const filter = (path: string): boolean => !['.git', 'node_modules'].includes(basename(path));
  await cp(folder, copyOf(folder), { recursive: true, verbatimSymlinks: true, filter });
  for (let inner = folder; inner !== repository.root; inner = dirname(inner)) {
    const outer = dirname(inner);
    for (const name of await readdir(outer)) {
      if (name !== basename(inner)) await symlink(join(outer, name), join(copyOf(outer), name), 'junction');
    }
  }
  return copyOf(folder);
}

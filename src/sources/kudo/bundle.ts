import { join, posix } from 'node:path';
import { formatSize } from '../../files/limits.ts';
import { InputError } from '../../model/errors.ts';
import { didYouMean } from '../../model/wording.ts';
import { digestOf } from '../digest.ts';
import { findDependency } from './dependencies.ts';
import { MAX_PACKAGE_SIZE, MAX_PACKAGES } from './limits.ts';
import { parseOperator, templatesOf } from './operator.ts';
import type { PackageFolder } from './package-folder.ts';

/**
 * The files that a package uses, and the packages that it depends on. It is plain JSON: a child task carries one in
 * the release record, so a deploy can go on where the files are not.
 */
export interface Bundle {
  /** Only for messages. */
  path: string;
  operator: string;
  params: string;
  /** By the names that tasks use. */
  templates: Record<string, string>;
  /** By task name. */
  dependencies: Record<string, Bundle>;
}

export async function readBundle(top: PackageFolder): Promise<Bundle> {
  let size = 0;
  let packages = 0;

  async function readFile(place: PackageFolder, file: string): Promise<string> {
    const text = await place.read(file);
    if (text === undefined) {
      const hint = didYouMean(posix.basename(file), await place.list(posix.dirname(file)));
      throw new InputError(`${place.path}: the package has no ${file}${hint}`);
    }
    size += text.length;
    if (size <= MAX_PACKAGE_SIZE) return text;
    throw new InputError(`${top.path}: larger than ${formatSize(MAX_PACKAGE_SIZE)} with its dependencies`);
  }

  async function read(place: PackageFolder, parents: PackageFolder[]): Promise<Bundle> {
    const chain = [...parents, place];
    if (parents.some(({ realPath }) => realPath === place.realPath)) {
      throw new InputError(`Packages depend on each other in a cycle: ${chain.map(({ path }) => path).join(' → ')}`);
    }
    if (++packages > MAX_PACKAGES) throw new InputError(`${top.path}: needs more than ${MAX_PACKAGES} packages`);
    const file = join(place.path, 'operator.yaml');
    const operator = await readFile(place, 'operator.yaml');
    const { tasks, namespaceManifest } = parseOperator(operator, file);
    const params = await readFile(place, 'params.yaml');
    const templates: [string, string][] = [];
    for (const name of new Set([...tasks.flatMap(templatesOf), ...(namespaceManifest ? [namespaceManifest] : [])])) {
      const path = posix.join('templates', name.replaceAll('\\', '/'));
      if (!path.startsWith('templates/')) throw new InputError(`${file}: ${name} is outside templates/`);
      templates.push([name, await readFile(place, path)]);
    }
    const dependencies: [string, Bundle][] = [];
    for (const task of tasks.filter((task) => task.kind === 'KudoOperator')) {
      dependencies.push([task.name, await read(await findDependency(task, place), chain)]);
    }
    return {
      path: place.path,
      operator,
      params,
      templates: Object.fromEntries(templates),
      dependencies: Object.fromEntries(dependencies),
    };
  }

  return read(top, []);
}

/** The same wherever the package lies, packed or not. */
export function contentDigest({ operator, params, templates, dependencies }: Bundle): string {
  return digestOf(operator, params, templates, Object.values(dependencies).map(contentDigest));
}

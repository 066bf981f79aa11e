import { join } from 'node:path';
import { readTextFile } from '../../files/bytes/read-file.ts';
import { ForeignDocumentError } from '../../files/object-sink.ts';
import { parseObjects } from '../../files/parse-objects.ts';
import { InputError } from '../../model/errors.ts';
import type { Manifest } from '../../plan/plan.ts';
import { globMatcher } from '../../syntax/glob.ts';
import { manifestOf } from '../manifest.ts';
import { filesIn, pathWithin, type Repository } from '../repository.ts';
import type { DirectoryOptions } from './application.ts';

export async function readDirectory(
  repository: Repository,
  folder: string,
  { recurse, include, exclude, disableExtensionFilter }: DirectoryOptions,
  warn: (message: string) => void,
): Promise<Manifest[]> {
  const [isIncluded, isExcluded] = [globMatcher(include || '*'), globMatcher(exclude)];
  const wants = (path: string): boolean =>
    (disableExtensionFilter || /\.(ya?ml|json|jsonnet)$/.test(path)) &&
    !/(^|\/)\.argocd-source[^/]*$/.test(path) &&
    isIncluded(path) &&
    !isExcluded(path);
  const manifests: Manifest[][] = [];
  for (const file of await filesIn(folder, { within: repository, recurse, wants })) {
    const shown = pathWithin(repository, join(folder, file));
    const text = await readTextFile(join(folder, file), shown);
    if (text.includes('+argocd:skip-file-rendering')) continue;
    if (file.endsWith('.jsonnet')) throw new InputError(`${shown} is Jsonnet, which is not supported`);
    try {
      manifests.push(parseObjects(text, shown).map(manifestOf));
    } catch (error) {
      // Argo CD passes over a file that does not even look like a manifest, such as a values file.
      const looksLikeOne = ['apiVersion', 'kind', 'metadata'].every((key) => new RegExp(`${key}"?:`).test(text));
      if (!(error instanceof ForeignDocumentError) || looksLikeOne) throw error;
      warn(`skipped ${shown}, which has no Kubernetes objects`);
    }
  }
  return manifests.flat();
}

import { join } from 'node:path';
import { readTextFile } from '../../files/bytes/read-file.ts';
import { ForeignDocumentError } from '../../files/object-sink.ts';
import { parseObjects } from '../../files/parse-objects.ts';
import { InputError } from '../../model/errors.ts';
import type { Manifest } from '../../plan/plan.ts';
import { globMatcher } from '../../syntax/glob.ts';
import { manifestOf } from '../manifest.ts';
import type { SourceOptions } from '../options.ts';
import { filesIn, pathWithin, type Repository } from '../repository.ts';
import type { DirectoryOptions } from './application.ts';

export async function readDirectory(
  repository: Repository,
  folder: string,
  { recurse, include, exclude, disableExtensionFilter }: DirectoryOptions,
  { warn, onSkipped }: SourceOptions,
): Promise<Manifest[]> {
  const [isIncluded, isExcluded] = [globMatcher(include || '*'), globMatcher(exclude)];
  const wants = (path: string): boolean =>
    (disableExtensionFilter || /\.(ya?ml|json|jsonnet)$/.test(path)) &&
    !/(^|\/)\.argocd-source[^/]*$/.test(path) &&
    isIncluded(path) &&
    !isExcluded(path);
  const onBrokenLink = (path: string): void => {
    const name = pathWithin(repository, join(folder, path));
    if (wants(path) || (recurse && !isExcluded(path))) onSkipped?.({ name, isReadable: false });
  };
  const manifests: Manifest[][] = [];
  for (const file of await filesIn(folder, { within: repository, recurse, wants, onBrokenLink })) {
    const shown = pathWithin(repository, join(folder, file));
    const text = await readTextFile(join(folder, file), shown);
    if (text.includes('+argocd:skip-file-rendering')) continue;
    if (file.endsWith('.jsonnet')) throw new InputError(`${shown} is Jsonnet, which is not supported`);
    try {
      const objects = parseObjects(text, shown, () => onSkipped?.({ name: shown, isReadable: false }));
      if (objects.length === 0) onSkipped?.({ name: shown, isReadable: true });
      manifests.push(objects.map(manifestOf));
    } catch (error) {
      // Argo CD passes over a file that does not even look like a manifest, such as a values file.
      const looksLikeOne = ['apiVersion', 'kind', 'metadata'].every((key) => new RegExp(`${key}"?:`).test(text));
      if (!(error instanceof ForeignDocumentError) || looksLikeOne) throw error;
      warn(`skipped ${shown}, which has no Kubernetes objects`);
      onSkipped?.({ name: shown, isReadable: error.isReadable });
    }
  }
  return manifests.flat();
}

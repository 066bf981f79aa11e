import { basename, join, posix } from 'node:path';
import { readSmallFile } from '../../files/bytes/read-file.ts';
import { InputError } from '../../model/errors.ts';
import { isFields } from '../../model/untrusted.ts';
import { didYouMean } from '../../model/wording.ts';
import type { Values } from '../../plan/values.ts';
import { globMatcher } from '../../syntax/glob.ts';
import { checkedValues, readValueFile } from '../helm/values.ts';
import type { SourceOptions } from '../options.ts';
import { filesIn, type Repository, resolveWithin } from '../repository.ts';
import { withoutCredentials } from '../repository-url.ts';
import { noteIfBlank } from '../skipped.ts';
import type { HelmOptions } from './application.ts';
import type { Expand } from './variables.ts';

export interface ValuesContext {
  repository: Repository;
  /** The chart's folder. */
  folder: string;
  /** The sources that have a `ref`. */
  refs: ReadonlyMap<string, Repository>;
  expand: Expand;
}

export async function loadValues(helm: HelmOptions, context: ValuesContext, options: SourceOptions): Promise<Values> {
  const files: string[] = [];
  for (const written of helm.valueFiles) {
    const paths = await filesNamed(written, context, helm.ignoreMissingValueFiles);
    for (const path of paths) {
      files.push(await readValueFile(path, written));
      noteIfBlank(options, posix.join(posix.dirname(written), basename(path)), files.at(-1));
    }
  }
  if (helm.valuesObject === undefined) files.push(checkedValues(helm.values, 'helm.values'));
  else if (isFields(helm.valuesObject)) files.push(JSON.stringify(helm.valuesObject));
  else throw new InputError('helm.valuesObject must hold keys and values');

  const settings: Values['settings'] = helm.parameters.map(({ name, value, forceString }) => ({
    flag: forceString ? 'set-string' : 'set',
    key: name,
    value: context.expand(value),
  }));
  for (const { name, path } of helm.fileParameters) {
    const [file = ''] = await filesNamed(path, context, false);
    settings.push({ flag: 'set-file', key: name, value: (await readSmallFile(file, path)).toString('base64') });
  }
  return { files, settings };
}

/** A path is relative to the chart, or to the repository's root if it starts with a slash or a `$ref`. */
async function filesNamed(written: string, context: ValuesContext, mayBeMissing: boolean): Promise<string[]> {
  if (/^[a-z][a-z0-9+.-]*:\/\//i.test(written)) {
    throw new InputError(`The value file ${withoutCredentials(written)} is a URL, which is not supported`);
  }
  const [, ref, rest] = /^\$(?!ARGOCD_)([\w-]+)(\/.*)$/.exec(written) ?? [];
  const repository = ref ? context.refs.get(ref) : context.repository;
  if (!repository) {
    throw new InputError(`${written}: no source has "ref: ${ref}"${didYouMean(ref ?? '', context.refs.keys())}`);
  }
  const path = context.expand(rest ?? written);
  const base = path.startsWith('/') ? repository.root : context.folder;
  const found = await matches(repository, base, posix.normalize(path.replace(/^\/+/, '')));
  if (found.length > 0 || mayBeMissing) return found;
  throw new InputError(`The value file ${written} is not in ${repository.name}`);
}

async function matches(repository: Repository, base: string, path: string): Promise<string[]> {
  const exact = await resolveWithin(repository, base, path);
  const wildcard = path.search(/[*?[]/);
  if (exact || wildcard < 0) return exact ? [exact] : [];
  const fixed = path.slice(0, path.lastIndexOf('/', wildcard) + 1);
  const folder = await resolveWithin(repository, base, fixed);
  if (!folder) return [];
  const glob = path.slice(fixed.length);
  const walk = { within: repository, recurse: /\/|\*\*/.test(glob), wants: globMatcher(glob, true) };
  return (await filesIn(folder, walk)).map((file) => join(folder, file));
}

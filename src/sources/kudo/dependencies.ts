import { dirname, isAbsolute, join, sep } from 'node:path';
import { InputError } from '../../model/errors.ts';
import { type KudoChildTask, type Operator, parseOperator } from './operator.ts';
import { ARCHIVE_NAME, openFolder, type PackageFolder } from './package-folder.ts';
import { compareVersions } from './versions.ts';

/** The local package that a KudoOperator task means. Nothing is downloaded. */
export async function findDependency({ name, spec }: KudoChildTask, parent: PackageFolder): Promise<PackageFolder> {
  const wanted = spec.package;
  const refusal = (problem: string): InputError =>
    new InputError(`${join(parent.path, 'operator.yaml')}: task ${name} needs the package ${wanted}, ${problem}`);
  if (/^[a-z]+:\/\//i.test(wanted)) throw refusal('but Verdict downloads nothing; save it, and give its path');
  if (/[/\\]/.test(wanted) || /^\.\.?$/.test(wanted) || ARCHIVE_NAME.test(wanted)) {
    const found = await atPath(wanted, parent);
    if (found === undefined) throw refusal('and there is no such folder or archive');
    return found;
  }
  const found = await named(wanted, parent);
  const best =
    found.find(({ operator }) => isPinned(operator, spec)) ??
    found.find(({ operator }) => isPinned(operator, { operatorVersion: spec.operatorVersion })) ??
    found[0];
  if (best !== undefined) return best.folder;
  throw refusal(`and Verdict downloads nothing; put its folder or .tgz beside ${parent.archive ?? parent.path}`);
}

export function isPinned(operator: Operator, pins: Omit<KudoChildTask['spec'], 'package'>): boolean {
  return (['operatorVersion', 'appVersion'] as const).every((key) => !pins[key] || pins[key] === operator[key]);
}

async function atPath(path: string, parent: PackageFolder): Promise<PackageFolder | undefined> {
  if (isAbsolute(path)) return openFolder(path);
  const inside = await parent.enter(path);
  if (inside !== undefined || parent.archive === undefined) return inside;
  // The archive stands where its folder stood, or in that folder.
  return (await openFolder(join(parent.archive, path))) ?? openFolder(join(dirname(parent.archive), path));
}

interface Candidate {
  folder: PackageFolder;
  operator: Operator;
}

/** In the parent, beside it, or in the `repository` folder above it. The nearest comes first, then the newest. */
async function named(name: string, parent: PackageFolder): Promise<Candidate[]> {
  const above = parent.realPath.split(sep).slice(0, -1);
  const repository = above.slice(0, above.lastIndexOf('repository') + 1).join(sep);
  const searched = [parent, await openFolder(join(parent.archive ?? parent.path, '..')), await openFolder(repository)];
  const found: Candidate[] = [];
  for (const parentFolder of searched.filter((one) => one !== undefined)) {
    const here: Candidate[] = [];
    for (const path of await pathsFor(name, parentFolder)) {
      const folder = await parentFolder.enter(path);
      const source = await folder?.read('operator.yaml');
      if (folder === undefined || source === undefined) continue;
      const operator = parseOperator(source, join(folder.path, 'operator.yaml'));
      if (operator.name === name) here.push({ folder, operator });
    }
    found.push(...here.sort((a, b) => compareVersions(b.operator.operatorVersion, a.operator.operatorVersion) ?? 0));
  }
  return found;
}

/** `NAME`, `NAME/operator` and `NAME/3.11/operator`, as in KUDO's own repository, and `NAME-1.0.0.tgz`. */
async function pathsFor(name: string, parentFolder: PackageFolder): Promise<string[]> {
  const isPacked = (file: string): boolean =>
    file.startsWith(name) && /^(-v?\d|\.t)/.test(file.slice(name.length)) && ARCHIVE_NAME.test(file);
  const versions = (await parentFolder.list(name)).sort().map((folder) => `${name}/${folder}/operator`);
  return [name, `${name}/operator`, ...versions, ...(await parentFolder.list('.')).filter(isPacked).sort()];
}

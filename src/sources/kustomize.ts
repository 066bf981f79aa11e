import { existsSync } from 'node:fs';
import { readFile, realpath, stat } from 'node:fs/promises';
import { basename, join, relative, resolve } from 'node:path';
import { InputError } from '../model/errors.ts';
import { textsAt } from '../model/untrusted.ts';
import type { Manifest } from '../plan/plan.ts';
import type { Source } from '../plan/source.ts';
import { fixedSource } from './fixed-source.ts';
import { identityOfPath, releaseNameFrom } from './identity.ts';
import { parseOutput } from './manifest.ts';
import { refuseValues, type SourceOptions } from './options.ts';
import { failedTo, MissingProgramError, ProgramError, type RunOptions, runProgram } from './program.ts';
import { readSettings } from './settings-file.ts';
import type { SkipListener } from './skipped.ts';

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find((path) => existsSync(path));
}

export async function openKustomization(folder: string, options: SourceOptions): Promise<Source> {
  refuseValues(options, `${folder} is a kustomization`);
  const [manifests, identity] = await Promise.all([
    buildKustomization(folder, folder, options),
    identityOfPath(folder, options),
  ]);
  await noteBlankResources(folder, options);
  return fixedSource({ kind: 'kustomize', identity, name: releaseNameFrom(basename(resolve(folder))) }, manifests);
}

export async function buildKustomization(folder: string, shownAs: string, options: RunOptions): Promise<Manifest[]> {
  const output = await build(resolve(folder), options).catch(failedTo(`build the kustomization ${shownAs}`));
  return parseOutput(output, `Kustomize's output for ${shownAs}`);
}

/** Every object has a name. Comments, `null`, `{}` and an empty list have none. */
const NAMES_AN_OBJECT = /^(?![ \t]*#).*\bname["']?\s*:/m;

/** Kustomize fails on a resource that it cannot parse, but accepts an empty one. */
export async function noteBlankResources(
  top: string,
  listener: SkipListener,
  folder = top,
  seen = new Set<string>(),
): Promise<void> {
  const file = listener.onSkipped && kustomizationIn(folder);
  const real = file && (await realpath(file));
  if (!real || seen.has(real)) return;
  seen.add(real);
  // Kustomize itself reports a kustomization that is malformed.
  const settings = await readSettings(real).catch(() => ({}));
  for (const entry of ['resources', 'bases', 'components'].flatMap((field) => textsAt(settings, field))) {
    const path = resolve(folder, entry);
    const stats = await stat(path).catch(() => undefined);
    if (stats?.isDirectory()) await noteBlankResources(top, listener, path, seen);
    else if (stats?.isFile() && !NAMES_AN_OBJECT.test(await readFile(path, 'utf8')))
      listener.onSkipped?.({ name: relative(top, path), isReadable: true });
  }
}

async function build(folder: string, options: RunOptions): Promise<string> {
  for (const [program, verb] of [
    ['kustomize', 'build'],
    ['kubectl', 'kustomize'],
  ] as const) {
    try {
      return await runProgram(program, [verb, folder], options);
    } catch (error) {
      if (error instanceof ProgramError && error.message.includes('must specify --enable-helm')) {
        throw new ProgramError('helmCharts is not supported; pipe in the output of kustomize build --enable-helm');
      }
      if (!(error instanceof MissingProgramError)) throw error;
    }
  }
  throw new InputError('Neither kustomize nor kubectl is on the PATH. One of them is needed for a kustomization');
}

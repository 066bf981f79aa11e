import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { InputError } from '../model/errors.ts';
import type { Manifest } from '../plan/plan.ts';
import type { Source } from '../plan/source.ts';
import { fixedSource } from './fixed-source.ts';
import { identityOfPath, releaseNameFrom } from './identity.ts';
import { parseOutput } from './manifest.ts';
import { refuseValues, type SourceOptions } from './options.ts';
import { failedTo, MissingProgramError, ProgramError, type RunOptions, runProgram } from './program.ts';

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
  return fixedSource({ kind: 'kustomize', identity, name: releaseNameFrom(basename(resolve(folder))) }, manifests);
}

export async function buildKustomization(folder: string, shownAs: string, options: RunOptions): Promise<Manifest[]> {
  const output = await build(resolve(folder), options).catch(failedTo(`build the kustomization ${shownAs}`));
  return parseOutput(output, `Kustomize's output for ${shownAs}`);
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

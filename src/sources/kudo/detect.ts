import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { unpacked } from '../../files/bytes/byte-stream.ts';
import { chunksOfFile } from '../../files/bytes/read-file.ts';
import { ARCHIVE_NAME, openFolder, type PackageFolder } from './package-folder.ts';

/** The package at a path, if that is what it holds. Many plain manifests are called `operator.yaml` too. */
export async function packageAt(given: string): Promise<PackageFolder | undefined> {
  const path = basename(given) === 'operator.yaml' ? dirname(given) : given;
  const mayBeOne = existsSync(join(path, 'operator.yaml')) || (ARCHIVE_NAME.test(path) && !(await isChart(path)));
  const folder = mayBeOne ? await openFolder(path) : undefined;
  const text = await folder?.read('operator.yaml').catch((error: unknown) => {
    // A bundle of manifests with its CRDs can be larger than any package's file.
    if (folder.archive !== undefined || existsSync(join(path, 'params.yaml'))) throw error;
  });
  if (text === undefined || /^["']?kind["']?\s*:/m.test(text)) return undefined;
  const hasOwnKey = /^["']?(operatorVersion|plans)["']?\s*:/m.test(text);
  return hasOwnKey || (await folder?.read('params.yaml')) !== undefined ? folder : undefined;
}

/** Helm packs `Chart.yaml` first. A chart has limits of its own, so it is not read as a package to find out. */
async function isChart(archive: string): Promise<boolean> {
  try {
    for await (const start of unpacked(chunksOfFile(archive), archive))
      return start.subarray(0, 100).includes('/Chart.yaml\0');
  } catch {
    // Reading it as a package names the fault.
  }
  return false;
}

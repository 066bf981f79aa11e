import { copyFile, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Chart } from './chart.ts';
import { type AddedFile, withFile } from './revision.ts';

/** Where Helm finds the whole chart, with the dependencies that were fetched and a file that is added. */
export async function assemble({ path, files, fetched }: Chart, scratch: string, added?: AddedFile): Promise<string> {
  if (fetched.length === 0 && !added) return resolve(path);
  if (added && files.size === 0) {
    const archive = join(scratch, 'chart.tgz');
    await writeFile(archive, await withFile(await readFile(path), added));
    return archive;
  }
  const whole = join(scratch, 'chart');
  const placeFor = async (inner: string): Promise<string> => {
    await mkdir(dirname(join(whole, inner)), { recursive: true });
    return join(whole, inner);
  };
  for (const [inner, file] of files) await copyFile(file, await placeFor(inner));
  if (added) await writeFile(await placeFor(added.path), added.text);
  // In a folder, a dependency would lose every file that matches its parent's .helmignore, such as secrets.yaml.
  const { create } = await import('tar/create');
  const cwd = join(whole, 'charts');
  for (const name of fetched) {
    await create({ cwd, file: join(cwd, `${name}.tgz`), gzip: { level: 1 } }, [name]);
    await rm(join(cwd, name), { recursive: true });
  }
  return whole;
}

import { copyFile, mkdir, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Chart } from './chart.ts';

/** Where Helm finds the whole chart. */
export async function assemble({ folder, files, fetched }: Chart, scratch: string): Promise<string> {
  if (fetched.length === 0) return resolve(folder);
  const whole = join(scratch, 'chart');
  for (const [path, file] of files) {
    await mkdir(dirname(join(whole, path)), { recursive: true });
    await copyFile(file, join(whole, path));
  }
  // In a folder, a dependency would lose every file that matches its parent's .helmignore, such as secrets.yaml.
  const { create } = await import('tar/create');
  const cwd = join(whole, 'charts');
  for (const name of fetched) {
    await create({ cwd, file: join(cwd, `${name}.tgz`), gzip: { level: 1 } }, [name]);
    await rm(join(cwd, name), { recursive: true });
  }
  return whole;
}

import { readdir, realpath, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { decodeText } from '../../files/bytes/encoding.ts';
import { fileError, readSmallFile } from '../../files/bytes/read-file.ts';
import { formatSize } from '../../files/limits.ts';
import { InputError } from '../../model/errors.ts';
import { readArchive } from './archive.ts';
import { MAX_FILE_SIZE } from './limits.ts';

/** A folder that may hold a package, on disk or inside an archive. */
export interface PackageFolder {
  /** As the user would spell it. */
  path: string;
  /** The same however the place was reached. */
  realPath: string;
  /** The archive's path, for a place inside one. */
  archive?: string;
  /** Undefined when there is no such file. */
  read(file: string): Promise<string | undefined>;
  list(folder: string): Promise<string[]>;
  /** Undefined when the path leads to nothing, or out of the archive. */
  enter(path: string): Promise<PackageFolder | undefined>;
}

export const ARCHIVE_NAME = /\.(tgz|tar\.gz|tar)$/i;

/** Undefined when the path is neither a folder nor an archive. */
export async function openFolder(path: string): Promise<PackageFolder | undefined> {
  const found = await stat(path).catch(() => undefined);
  if (found?.isDirectory()) return folderPlace(path, await realpath(path));
  if (!found?.isFile() || !ARCHIVE_NAME.test(path)) return undefined;
  const files = await readArchive(path);
  return folderInArchive({ path, realPath: await realpath(path), files }, rootOf(files));
}

/** So that a package is the same however Git or an editor saved it. */
const textOf = (bytes: Buffer): string => decodeText(bytes).replaceAll('\r\n', '\n');

function folderPlace(path: string, realPath: string): PackageFolder {
  return {
    path,
    realPath,
    async read(file: string): Promise<string | undefined> {
      const whole = join(path, file);
      const found = await stat(whole).catch((error: NodeJS.ErrnoException) => {
        if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw fileError(whole, error);
      });
      return found?.isFile() ? textOf(await readSmallFile(whole, whole, MAX_FILE_SIZE)) : undefined;
    },
    list: (folder) => readdir(join(path, folder)).catch(() => []),
    enter: (relative) => openFolder(join(path, relative)),
  };
}

interface Archive {
  path: string;
  realPath: string;
  files: Map<string, Buffer>;
}

/** KUDO packs no wrapper folder, but `tar czf NAME.tgz NAME` does. */
function rootOf(files: Archive['files']): string {
  const wrapped = [...files.keys()].filter((name) => /^[^/]+\/operator\.yaml$/.test(name));
  return files.has('operator.yaml') || wrapped.length !== 1 ? '.' : posix.dirname(wrapped[0] ?? '');
}

function folderInArchive(archive: Archive, root: string): PackageFolder {
  const namesIn = (folder: string): string[] => {
    const prefix = posix.join(root, folder, '/').replace(/^\.\//, '');
    const inside = [...archive.files.keys()].filter((name) => name.startsWith(prefix));
    return [...new Set(inside.map((name) => name.slice(prefix.length).replace(/\/.*/s, '')))];
  };
  const path = join(archive.path, root);
  return {
    path,
    realPath: join(archive.realPath, root),
    archive: archive.path,
    async read(file: string): Promise<string | undefined> {
      const bytes = archive.files.get(posix.join(root, file));
      if (bytes === undefined) return undefined;
      if (bytes.length <= MAX_FILE_SIZE) return textOf(bytes);
      throw new InputError(`${join(path, file)}: larger than ${formatSize(MAX_FILE_SIZE)}`);
    },
    list: async (folder) => namesIn(folder),
    enter: async (folder) =>
      namesIn(folder).length > 0 ? folderInArchive(archive, posix.join(root, folder)) : undefined,
  };
}

import { posix } from 'node:path';
import { gunzip, isGzip } from '../../files/bytes/gzip.ts';
import { readSmallFile } from '../../files/bytes/read-file.ts';
import { isPlainFile, tarEntries } from '../../files/bytes/tar.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import { brief } from '../../model/wording.ts';
import { MAX_ARCHIVE_ENTRIES, MAX_PACKAGE_SIZE } from './limits.ts';

/** The files of a `.tgz` by path. */
export async function readArchive(path: string): Promise<Map<string, Buffer>> {
  const tar = tarIn(await readSmallFile(path, path, MAX_PACKAGE_SIZE), path);
  let seen = 0;
  const wants = (written: string, type: string): boolean => {
    const problem = ++seen > MAX_ARCHIVE_ENTRIES ? TOO_MANY : problemOf(normalized(written), type);
    if (problem !== undefined) throw new InputError(`${path}: ${problem}`);
    return type !== 'Directory';
  };
  const entries = await tarEntries(tar, { strict: true, wants }).catch((error: unknown) => {
    if (error instanceof InputError) throw error;
    throw new InputError(`${path}: not a readable tar archive: ${brief(messageOf(error))}`);
  });
  return new Map(entries.map((entry) => [normalized(entry.path), entry.content]));
}

const normalized = (path: string): string => posix.normalize(path.replaceAll('\\', '/'));

const TOO_MANY = `holds more than ${MAX_ARCHIVE_ENTRIES} entries`;

function problemOf(name: string, type: string): string | undefined {
  const quoted = JSON.stringify(brief(name, 200));
  if (/^(\/|[a-z]:\/|\.\.(\/|$))/i.test(name)) return `the entry ${quoted} is outside the package`;
  if (isPlainFile(type) || type === 'Directory') return undefined;
  return `the entry ${quoted} is a link or a device; pack plain files only`;
}

/** A browser may have unpacked the download and kept its name. */
function tarIn(bytes: Buffer, path: string): Buffer {
  const tar = isGzip(bytes) ? gunzip(bytes, MAX_PACKAGE_SIZE, path) : bytes;
  // The tar parser would unpack a second layer, with no bound on its size.
  if (isGzip(tar)) throw new InputError(`${path}: is compressed twice; run gunzip on it once`);
  return tar;
}

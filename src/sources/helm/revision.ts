/**
 * `helm template` has no flag for `.Release.Revision`. But all templates share one `.Release`, and Helm runs the deepest
 * first, so a template that lies deeper than any other can set it.
 */
import { gzipSync } from 'node:zlib';
import { type Chart, MAX_DEPTH } from './chart.ts';

const TAR_BLOCK = 512;

export interface AddedFile {
  path: string;
  text: string;
}

/** Undefined where it would change nothing. */
export function revisionSetter({ templates }: Chart, revision = 1): AddedFile | undefined {
  if (revision === 1 || !/\bRevision\b/.test(templates)) return undefined;
  const path = `templates/${'0/'.repeat(3 * MAX_DEPTH)}revision.yaml`;
  return { path, text: `{{- $_ := set .Release "Revision" ${revision} -}}` };
}

/** Gzip streams may follow one another, so the archive need not be unpacked. Helm disregards the top folder's name. */
export async function withFile(archive: Buffer, { path, text }: AddedFile): Promise<Buffer> {
  const { Header } = await import('tar/header');
  const entry = Buffer.alloc(2 * TAR_BLOCK);
  const size = entry.write(text, TAR_BLOCK);
  new Header({ path: `chart/${path}`, type: 'File', mode: 0o644, size }).encode(entry);
  return Buffer.concat([gzipSync(entry), archive]);
}

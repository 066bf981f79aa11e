/** A record as Secrets: a head that changes as the deploy goes, and the parts of its render, which never do. */

import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import * as v from 'valibot';
import { gunzip } from '../files/bytes/gzip.ts';
import { InputError } from '../model/errors.ts';
import { type Fields, numberAt, textAt } from '../model/untrusted.ts';
import { RECORD_FORMAT, type ReleaseName, type ReleaseRecord, recordSchema } from './record.ts';

export const RECORD_LABEL = 'kube-verdict/record-of';
/** Only a head has it. */
export const HEAD_LABEL = 'kube-verdict/revision';
export const HEAD_TYPE = 'kube-verdict/release';
const PART_TYPE = 'kube-verdict/render';

/** Well under a Secret's 1 MiB. */
const PART_BYTES = 768 << 10;
const MAX_UNPACKED_MIB = 256;

type Revision = Pick<ReleaseRecord, 'name' | 'namespace' | 'revision' | 'render'>;

export function leaseName({ name }: Pick<ReleaseName, 'name'>): string {
  return `kube-verdict.${name}`;
}

export function headName({ name, revision }: Revision): string {
  return `kube-verdict.${name}.v${revision}`;
}

export function partNames(record: Revision): string[] {
  const { digest, parts } = record.render;
  return Array.from({ length: parts }, (_, part) => `${headName(record)}-${digest.slice(0, 10)}-${part}`);
}

function secret(release: ReleaseName, name: string, type: string, bytes: Buffer, labels = {}): Fields {
  const metadata = { name, namespace: release.namespace, labels: { [RECORD_LABEL]: release.name, ...labels } };
  return { apiVersion: 'v1', kind: 'Secret', metadata, type, data: { record: bytes.toString('base64') } };
}

const bytesOf = (stored: unknown): Buffer => Buffer.from(textAt(stored, 'data', 'record') ?? '', 'base64');
const digestOf = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex');

function damaged(name: string, why: string): InputError {
  return new InputError(`The release record in Secret ${name} is damaged: ${why}`);
}

function unpack(bytes: Buffer, name: string): unknown {
  try {
    return JSON.parse(gunzip(bytes, MAX_UNPACKED_MIB << 20, name).toString());
  } catch {
    throw damaged(name, `it is not gzipped JSON of at most ${MAX_UNPACKED_MIB} MiB`);
  }
}

export function encodeHead(record: ReleaseRecord): Fields {
  return secret(record, headName(record), HEAD_TYPE, gzipSync(JSON.stringify(record)), {
    [HEAD_LABEL]: String(record.revision),
  });
}

export function decodeHead(stored: unknown): ReleaseRecord {
  const name = textAt(stored, 'metadata', 'name') ?? '';
  const value = unpack(bytesOf(stored), name);
  const format = numberAt(value, 'format') ?? 0;
  if (format > RECORD_FORMAT) {
    throw new InputError(`The release record in Secret ${name} has format ${format}, which needs a newer Verdict`);
  }
  const parsed = v.safeParse(recordSchema, value);
  if (!parsed.success) throw damaged(name, `${v.getDotPath(parsed.issues[0]) ?? 'its content'} is not as expected`);
  return parsed.output;
}

export function encodeRender(
  revision: Omit<Revision, 'render'>,
  rendering: unknown,
): { render: ReleaseRecord['render']; secrets: Fields[] } {
  const json = Buffer.from(JSON.stringify(rendering));
  if (json.length > MAX_UNPACKED_MIB << 20) throw new InputError(`A release can hold at most ${MAX_UNPACKED_MIB} MiB`);
  const bytes = gzipSync(json);
  const render = { digest: digestOf(bytes), parts: Math.ceil(bytes.length / PART_BYTES) };
  const secrets = partNames({ ...revision, render }).map((name, part) => ({
    ...secret(revision, name, PART_TYPE, bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES)),
    immutable: true,
  }));
  return { render, secrets };
}

/** `parts` are the Secrets that `partNames` names, in order. */
export function decodeRender(record: ReleaseRecord, parts: readonly unknown[]): unknown {
  const bytes = Buffer.concat(parts.map(bytesOf));
  if (digestOf(bytes) !== record.render.digest) {
    throw damaged(headName(record), 'a part of its render is missing or was changed');
  }
  return unpack(bytes, headName(record));
}

import * as v from 'valibot';
import type { Fact } from '../graph/facts.ts';
import { InputError } from '../model/errors.ts';
import type { Ref } from '../model/ref.ts';
import { timeOf } from '../model/time.ts';
import type { Fields } from '../model/untrusted.ts';

export const SNAPSHOT_VERSION = 1;

/** The first item of a snapshot: what was asked, when, and what is known beside the objects. */
export interface SnapshotHeader {
  formatVersion: number;
  now: string;
  context?: string;
  targets: Ref[];
  facts: Fact[];
}

const text = v.string();
const HEADER = v.object({
  formatVersion: v.number(),
  now: v.pipe(
    text,
    v.check((time) => timeOf(time) !== undefined),
  ),
  context: v.optional(text),
  targets: v.array(v.object({ apiVersion: text, kind: text, namespace: v.optional(text), name: text })),
  facts: v.array(
    v.variant('fact', [
      v.object({
        fact: v.literal('list'),
        group: text,
        kind: text,
        namespace: v.optional(text),
        refusal: v.optional(text),
      }),
      v.object({ fact: v.literal('gone'), subject: text }),
      v.object({
        fact: v.literal('change'),
        subject: text,
        revision: v.number(),
        previous: v.number(),
        by: v.optional(text),
        fields: v.array(v.object({ path: text, from: v.optional(text), to: v.optional(text) })),
      }),
      v.object({
        fact: v.literal('log'),
        subject: text,
        container: text,
        lines: v.array(text),
        times: v.optional(v.array(v.number())),
        running: v.optional(v.boolean()),
      }),
      v.object({
        fact: v.literal('probe'),
        subject: text,
        outcome: v.picklist(['serving', 'failing', 'unproven']),
        message: text,
        since: v.optional(v.number()),
      }),
    ]),
  ),
});

export function headerObject(header: SnapshotHeader): Fields {
  return { apiVersion: 'kube-verdict/v1', kind: 'Snapshot', metadata: { name: 'snapshot' }, ...header };
}

export function isHeader({ apiVersion, kind }: Fields): boolean {
  return kind === 'Snapshot' && apiVersion === 'kube-verdict/v1';
}

export function readHeader(object: Fields, origin: string): SnapshotHeader {
  if (typeof object.formatVersion === 'number' && object.formatVersion > SNAPSHOT_VERSION) {
    throw new InputError(
      `${origin}: snapshot format ${object.formatVersion} is newer than this Verdict reads; upgrade it`,
    );
  }
  const result = v.safeParse(HEADER, object);
  if (result.success) return result.output;
  throw new InputError(`${origin}: the snapshot's ${v.getDotPath(result.issues[0])} is damaged`);
}

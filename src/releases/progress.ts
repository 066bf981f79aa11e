/**
 * How far a release's plan has come, for those who may not read Secrets. It is an annotation of a Lease that nobody
 * holds: whoever may deploy may already write Leases, and they carry nothing secret.
 */

import * as v from 'valibot';
import { textAt } from '../model/untrusted.ts';

/** The label that finds these Leases, and the annotation that holds the JSON. */
export const PROGRESS = 'kube-verdict/progress';

const progressSchema = v.object({
  format: v.literal(1),
  name: v.string(),
  revision: v.number(),
  plan: v.string(),
  status: v.string(),
  startedAt: v.string(),
  endedAt: v.optional(v.string()),
  steps: v.array(v.object({ phase: v.string(), name: v.string(), state: v.string() })),
});

export type Progress = v.InferOutput<typeof progressSchema>;

/** Nothing for an annotation that is damaged, or of a later format. */
export function progressIn(lease: unknown): Progress | undefined {
  try {
    return v.parse(progressSchema, JSON.parse(textAt(lease, 'metadata', 'annotations', PROGRESS) ?? ''));
  } catch {
    return undefined;
  }
}

/**
 * How far a release's plan has come, for those who may not read Secrets. It is an annotation of a Lease that nobody
 * holds: whoever may deploy may already write Leases, and they carry nothing secret.
 */

import * as v from 'valibot';
import { type Fields, textAt } from '../model/untrusted.ts';
import type { ReleaseRecord } from './record.ts';
import { headName } from './record-secrets.ts';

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

export type PlanProgress = v.InferOutput<typeof progressSchema>;

/** The record's head owns it, so that it goes when the release does. It holds no message, as one may quote a value. */
export function progressLease(record: ReleaseRecord, headUid: string | undefined): Fields {
  const { name, namespace, revision, plan, status, startedAt, endedAt, steps } = record;
  const progress: PlanProgress = { format: 1, name, revision, plan, status, startedAt, endedAt, steps };
  return {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: {
      name: `kube-verdict-plan.${name}`,
      namespace,
      labels: { [PROGRESS]: 'true' },
      annotations: { [PROGRESS]: JSON.stringify(progress) },
      ownerReferences: [{ apiVersion: 'v1', kind: 'Secret', name: headName(record), uid: headUid }],
    },
  };
}

/** Nothing for an annotation that is damaged, or of a later format. */
export function progressIn(lease: unknown): PlanProgress | undefined {
  try {
    return v.parse(progressSchema, JSON.parse(textAt(lease, 'metadata', 'annotations', PROGRESS) ?? ''));
  } catch {
    return undefined;
  }
}

/** Verdict's release record: one for each revision. docs/reference/releases.md describes how it is stored. */

import * as v from 'valibot';

export const RECORD_FORMAT = 1;

const index = v.pipe(v.number(), v.integer(), v.minValue(0));
const flag = v.optional(v.boolean());
const state = v.picklist(['pending', 'running', 'done', 'failed']);

const ownedObject = v.object({
  apiVersion: v.string(),
  kind: v.string(),
  namespace: v.optional(v.string()),
  name: v.string(),
  /** Absent from when a write is planned until its answer is recorded. */
  uid: v.optional(v.string()),
  /** Objects are deleted from the highest down. */
  order: index,
  /** The step of this revision that writes it. */
  step: v.optional(index),
  /** The release is healthy only while this object is. */
  expected: flag,
  hook: flag,
  keep: flag,
  noPrune: flag,
  /** It existed before the release first wrote it, so no rollback deletes it. */
  predates: flag,
  /** With `predates`: whether a flag allowed the takeover. Absent in older records. */
  adopted: flag,
});

const childRelease = v.object({
  name: v.string(),
  namespace: v.string(),
  step: v.optional(index),
  keep: v.optional(v.boolean()),
  noPrune: v.optional(v.boolean()),
});

const stepRecord = v.object({ phase: v.string(), name: v.string(), state });

const taskRecord = v.object({ state, attempt: index });

export const recordSchema = v.object({
  format: v.literal(RECORD_FORMAT),
  name: v.string(),
  namespace: v.string(),
  revision: index,
  /** Random, so that a hook of an earlier release of the same name is not taken for this revision's. */
  id: v.string(),
  status: v.picklist(['running', 'interrupted', 'deployed', 'failed', 'deleting']),
  event: v.picklist(['install', 'upgrade', 'rollback']),
  /** The name of the plan that it runs. */
  plan: v.string(),
  source: v.object({ kind: v.string(), identity: v.string(), digest: v.string(), version: v.optional(v.string()) }),
  /** `accepted`: the source that it went back to was applied again, so it is what the user wants. */
  rollback: v.optional(v.object({ to: index, automatic: v.boolean(), accepted: flag })),
  startedAt: v.string(),
  endedAt: v.optional(v.string()),
  /** Why it failed. */
  message: v.optional(v.string()),
  steps: v.array(stepRecord),
  /** The tasks that must not run twice, by plan, step and place. */
  tasks: v.record(v.string(), taskRecord),
  /** All that the release owns, with what earlier revisions left behind. */
  objects: v.array(ownedObject),
  children: v.array(childRelease),
  /** Skipped files of the source that are known to have held none of the release's objects. */
  harmlessFiles: v.optional(v.array(v.string())),
  /** The release that last deployed this one as its child. No other parent may delete it. */
  parent: v.optional(v.object({ name: v.string(), namespace: v.string() })),
  /** Finds the Secrets that hold what the source compiled to. */
  render: v.object({ digest: v.string(), parts: index }),
});

export type ReleaseRecord = v.InferOutput<typeof recordSchema>;
export type OwnedObject = v.InferOutput<typeof ownedObject>;
export type StepRecord = v.InferOutput<typeof stepRecord>;
export type TaskRecord = v.InferOutput<typeof taskRecord>;

export interface ReleaseName {
  name: string;
  namespace: string;
}

export function isSameRelease(a: ReleaseName, b: ReleaseName): boolean {
  return a.name === b.name && a.namespace === b.namespace;
}

export function lastDeployed(history: readonly ReleaseRecord[]): ReleaseRecord | undefined {
  return history.findLast(({ status }) => status === 'deployed');
}

/** It was neither finished nor given up. */
export function isUnfinished({ status }: ReleaseRecord): boolean {
  return status === 'running' || status === 'interrupted';
}

/** `deploy/wave 1`, or one name where the two are the same. */
export function stepTitle({ phase, name }: Pick<StepRecord, 'phase' | 'name'>): string {
  return phase === name ? name : `${phase}/${name}`;
}

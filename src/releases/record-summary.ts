/** Verdict's own records as the target `release/NAME`: one object for the release, and one for each of its steps. */

import { RELEASE, RELEASE_STEP } from '../graph/record-kinds.ts';
import { messageOf } from '../model/errors.ts';
import { maxBy } from '../model/order.ts';
import { refOf } from '../model/ref.ts';
import { type Fields, textAt } from '../model/untrusted.ts';
import { isMemberOf } from '../objects/managed-by.ts';
import { type ReleaseRecord, stepTitle } from './record.ts';
import type { RecordFormat } from './record-format.ts';
import { decodeHead, HEAD_LABEL, HEAD_TYPE, leaseName, RECORD_LABEL } from './record-secrets.ts';

/** A head holds no value of any Secret. */
type Revision = ReleaseRecord | { revision: number; damage: string };

function summarize(secret: Fields): Revision | undefined {
  if (textAt(secret, 'type') !== HEAD_TYPE || textAt(secret, 'data', 'record') === undefined) return undefined;
  try {
    return decodeHead(secret);
  } catch (error) {
    return { revision: Number(textAt(secret, 'metadata', 'labels', HEAD_LABEL)) || 0, damage: messageOf(error) };
  }
}

const latestOf = (revisions: readonly Revision[]): Revision | undefined => maxBy(revisions, ({ revision }) => revision);

const stepName = (record: ReleaseRecord, title: string, index: number): string =>
  `${record.name} ${index + 1}. ${title}`;

function membersOf({ objects, children, plan }: ReleaseRecord, step: number | undefined): Fields {
  return {
    members: objects
      .filter((owned) => owned.step === step)
      .map((owned) => ({ ...refOf(owned), expected: owned.expected })),
    children: children
      // A child with no step has left the source, unless the plan was only a part of the release.
      .filter((child) => child.step === step && (step !== undefined || plan !== 'deploy'))
      .map(({ name, namespace }) => ({ name, namespace })),
  };
}

function assemble(revisions: readonly Revision[]): Fields | undefined {
  const latest = latestOf(revisions);
  if (!latest || 'damage' in latest) return latest && { status: latest };
  const { revision, status, startedAt, endedAt, message, rollback } = latest;
  const isUndone = rollback?.automatic && !rollback.accepted;
  const undone = isUndone ? revisions.find((each) => each.revision === revision - 1) : undefined;
  const steps = latest.steps.map((step, index) => ({
    name: stepName(latest, stepTitle(step), index),
    state: step.state,
  }));
  return {
    spec: { ...membersOf(latest, undefined), steps, lease: leaseName(latest) },
    status: {
      ...{ revision, state: status, startedAt, endedAt, message },
      undone: isUndone ? { revision: revision - 1, message: textAt(undone, 'message') } : undefined,
    },
  };
}

function parts(revisions: readonly Revision[]): Fields[] {
  const latest = latestOf(revisions);
  if (!latest || 'damage' in latest) return [];
  const { namespace, startedAt, endedAt, message } = latest;
  return latest.steps.map((step, index) => ({
    kind: RELEASE_STEP.kind,
    metadata: { namespace, name: stepName(latest, stepTitle(step), index) },
    spec: membersOf(latest, index),
    status: { state: step.state, releaseState: latest.status, startedAt, endedAt, message },
  }));
}

export const releaseFormat: RecordFormat<Revision> = {
  kind: RELEASE.kind,
  labelSelector: `${RECORD_LABEL},${HEAD_LABEL}`,
  releaseOf: (secret) => textAt(secret, 'metadata', 'labels', RECORD_LABEL),
  summarize,
  assemble,
  parts,
  isMember: (resource, release) => isMemberOf(resource, { tool: 'verdict', ...release }),
};

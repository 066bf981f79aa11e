/** How the failing revision of a workload differs from the last one that worked. */

import type { Pod } from '../../graph/kinds/pods.ts';
import { REPLICA_SET } from '../../graph/kinds/workloads.ts';
import { maxBy } from '../../model/order.ts';
import type { Ref } from '../../model/ref.ts';
import type { RevisionChange } from '../../model/report.ts';
import type { Resource } from '../../model/resource.ts';
import { formatTime, HOUR, MINUTE, timeOf } from '../../model/time.ts';
import { changedFields, MOST_FIELDS } from '../../objects/fingerprint.ts';
import { containersOf } from '../built-in/pod/containers.ts';
import { STABLE_RUN } from '../built-in/pod/crashes.ts';
import type { ChangeFound } from '../finding.ts';
import type { Context } from '../rule.ts';
import { goBack } from './go-back.ts';
import { type History, historyOf, lastThatWorked, REVISION_LABEL, type Revision } from './revisions.ts';

/** A failure that begins this long after a finished rollout is not put down to it. */
export const RECENT_CHANGE = HOUR;
/** How long after a write its controller may make the revision. */
const CONTROLLER_LAG = MINUTE;
const RESTART_MARK = 'spec.template.metadata.annotations.kubectl.kubernetes.io/restartedAt';

/** The ReplicaSet that the subject is or belongs to. A pod's own reference is enough, so nothing is fetched. */
function replicaSetOf({ kind, name, metadata }: Resource<unknown>): string | undefined {
  if (kind === REPLICA_SET.kind) return name;
  return metadata.ownerReferences?.find((owner) => owner.kind === REPLICA_SET.kind)?.name;
}

function isOfRevision(subject: Resource<unknown>, { name, hash }: Revision): boolean {
  const set = replicaSetOf(subject);
  if (set !== undefined) return set === name;
  return subject.kind !== 'Pod' || subject.metadata.labels?.[REVISION_LABEL] === hash;
}

/**
 * managedFields has one time for each manager: that of its last write, to whatever field. One that only removed a
 * field has no entry. So a manager is named only if its time fits the revision.
 */
function findWrite({ workload, current }: History, previous: Revision): { at: number | undefined; by?: string } {
  const writes = (workload.metadata.managedFields ?? [])
    .filter(({ ownsTemplate }) => ownsTemplate)
    .map(({ manager, time }) => ({ by: manager, at: timeOf(time) ?? 0 }))
    .filter(({ at }) => at > (previous.createdAt ?? 0));
  const made = current.createdAt ?? 0;
  // Going back to a template brings its old revision forward, with its old creation time.
  if (made < (previous.createdAt ?? 0)) return maxBy(writes, ({ at }) => at) ?? { at: undefined };
  const justBefore = writes.filter(({ at }) => at <= made && at >= made - CONTROLLER_LAG);
  const [later, other] = writes.filter(({ at }) => at > made);
  return maxBy(justBefore, ({ at }) => at) ?? { at: current.createdAt, by: other ? undefined : later?.by };
}

/** A container with no probe looks ready between crashes, so its rollout can finish though it never worked. */
function hasCrashedSince(subject: Resource<unknown>, since: number, context: Context): boolean {
  const containers = subject.kind === 'Pod' ? containersOf(subject as Pod) : [];
  return containers.some(({ status }) => !context.hasPassed(since + (status.restartCount ?? 0) * STABLE_RUN));
}

const compared = new WeakMap<object, { previous: object; fields: RevisionChange['fields'] }>();

/** Every replica asks for the same comparison. */
function fieldsBetween({ template: previous }: Revision, { template }: Revision): RevisionChange['fields'] {
  if (!previous || !template) return [];
  const known = compared.get(template);
  if (known?.previous === previous) return known.fields;
  const fields = changedFields(previous, template).slice(0, MOST_FIELDS);
  compared.set(template, { previous, fields });
  return fields;
}

/** `subject` is at fault: the workload itself, or one of its ReplicaSets or pods. */
export function findChange(subject: Resource<unknown>, workload: Ref, context: Context): ChangeFound | undefined {
  const owner = workload.kind === REPLICA_SET.kind ? context.owners(subject as Resource)[1] : workload;
  const history = owner && historyOf(owner, context);
  const last = history && isOfRevision(subject, history.current) ? lastThatWorked(history) : undefined;
  if (!history || !last) return undefined;

  const { at, by } = findWrite(history, last.revision);
  const isRecent = at !== undefined && !context.hasPassed(at + RECENT_CHANGE);
  if (history.isRolledOut && !isRecent && !hasCrashedSince(subject, at ?? 0, context)) return undefined;
  const fields = fieldsBetween(last.revision, history.current);
  if (fields.length === 0) return undefined;

  const change: RevisionChange = {
    revision: String(history.current.number),
    previous: String(last.revision.number),
    ...(at === undefined ? {} : { at: formatTime(at) }),
    ...(by === undefined ? {} : { by }),
    previousServes: last.serves,
    fields,
  };
  // After `kubectl rollout restart` the two revisions make the same pods.
  const isOnlyRestart = fields.every(({ path }) => path === RESTART_MARK);
  return { change, step: isOnlyRestart ? undefined : goBack(history.workload, change, context) };
}

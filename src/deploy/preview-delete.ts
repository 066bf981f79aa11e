import type { Ref } from '../model/ref.ts';
import { type Plan, type Task, tasksOf } from '../plan/plan.ts';
import { isSameRelease, type ReleaseName, type ReleaseRecord } from '../releases/record.ts';
import { childrenInDeletionOrder, type DeleteOptions, planDelete, readDeleteHooks, whyChildStays } from './delete.ts';
import { isKeptChild, WHY_CHILD_IS_KEPT } from './prune/protection.ts';
import { findOwned, inDeletionOrder, type KeptObject } from './prune/prune.ts';
import { planFor } from './runner/hooks.ts';
import { allEnded, openSession, type Session, withTimeout } from './session.ts';
import { readHistory } from './store/record-store.ts';

export interface DeletePreview {
  release: ReleaseName;
  /** Why a child release stays, with all that it has. */
  whyKept?: string;
  before?: Task[];
  children?: DeletePreview[];
  toDelete?: Ref[];
  after?: Task[];
  kept?: Pick<KeptObject, 'owned' | 'why'>[];
}

async function previewChildren(
  session: Session,
  record: ReleaseRecord,
  options: DeleteOptions,
): Promise<DeletePreview[]> {
  const parents = [...(options.parents ?? []), session.release];
  const previews = childrenInDeletionOrder(record).map(async (child) => {
    if (!options.orphan && isKeptChild(session, child, false)) return { release: child, whyKept: WHY_CHILD_IS_KEPT };
    return previewDelete(child, { ...options, parents, signal: session.signal });
  });
  return (await allEnded(previews)).filter((preview) => preview !== undefined);
}

async function previewRecord(session: Session, record: ReleaseRecord, options: DeleteOptions): Promise<DeletePreview> {
  const { release } = session;
  const whyKept = whyChildStays(record, options);
  if (whyKept) return { release, whyKept };
  const children = await previewChildren(session, record, options);
  if (options.orphan) {
    const found = await allEnded(record.objects.map((owned) => findOwned(session, owned)));
    const kept = record.objects.filter((_, index) => found[index]).map((owned) => ({ owned, why: '--orphan' }));
    return { release, children, kept };
  }
  const rendering = await readDeleteHooks(session, record, options);
  const tasksIn = (plan: Plan | undefined): Task[] | undefined => plan && tasksOf(planFor(plan, 'delete'));
  const { toDelete, kept } = await planDelete(session, record.objects, rendering);
  return {
    release,
    before: tasksIn(rendering?.beforeDelete),
    children,
    toDelete: inDeletionOrder(toDelete).flatMap((tier) => tier.map(({ owned }) => owned)),
    after: tasksIn(rendering?.afterDelete),
    kept,
  };
}

/** What a delete would do. It writes nothing, and takes no Lease. Undefined when there is no such release. */
export async function previewDelete(release: ReleaseName, options: DeleteOptions): Promise<DeletePreview | undefined> {
  if (options.parents?.some((parent) => isSameRelease(parent, release))) return undefined;
  const work = async (session: Session): Promise<DeletePreview | undefined> => {
    const latest = (await readHistory(session.client, release)).at(-1);
    return latest && previewRecord(session, latest, options);
  };
  return withTimeout(openSession(release, options), work, 'checking what would be deleted');
}

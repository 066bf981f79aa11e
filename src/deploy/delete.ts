import { deleteObject } from '../kube/objects.ts';
import { ClusterError } from '../model/errors.ts';
import { labelOf, refKey } from '../model/ref.ts';
import { CRDS, isKind } from '../objects/core-types.ts';
import { DeployError } from '../plan/errors.ts';
import { type Rendering, tasksOf } from '../plan/plan.ts';
import { keyOfManifest, manifestsOf } from '../plan/plan-contents.ts';
import { isSameRelease, type OwnedObject, type ReleaseName, type ReleaseRecord } from '../releases/record.ts';
import { findProtection, isKeptChild, warnOfKeptChild, whyKept } from './prune/protection.ts';
import { findOwned, type ObjectToDelete, type PrunePlan, planPrune, removeAll, warnOfKept } from './prune/prune.ts';
import { Gate } from './runner/gate.ts';
import { isInstallOnly } from './runner/hooks.ts';
import type { Run } from './runner/run-context.ts';
import { runSidePlan } from './runner/side-plan.ts';
import { allEnded, type DeployOptions, openSession, type Session, withTimeout } from './session.ts';
import { Journal } from './store/journal.ts';
import { hasLease, type LeasedSession, withLease } from './store/lease.ts';
import { hasStoredAnything, keepOnly, readHistory, readRendering } from './store/record-store.ts';
import { orphan } from './write/adopt.ts';
import { place } from './write/placement.ts';

export interface DeleteOptions extends DeployOptions {
  /** Leaves every object in place, and deletes only the record. */
  orphan?: boolean;
  skipHooks?: boolean;
}

export function childrenInDeletionOrder({ children }: ReleaseRecord): ReleaseRecord['children'] {
  return children.toSorted((a, b) => (a.step ?? 0) - (b.step ?? 0)).reverse();
}

/** Why a parent may not delete this child. */
export function whyChildStays({ parent }: ReleaseRecord, { parents }: DeleteOptions): string | undefined {
  const asker = parents?.at(-1);
  return asker && parent && !isSameRelease(asker, parent) ? `it now belongs to release ${parent.name}` : undefined;
}

/** The recorded render, unless its hooks are not to run. */
export async function readDeleteHooks(
  session: Session,
  record: ReleaseRecord,
  { skipHooks }: DeleteOptions,
): Promise<Rendering | undefined> {
  return skipHooks ? undefined : place(session, await readRendering(session.client, record), record.id);
}

/** Refuses where a guard cannot see: with the record gone, nobody could finish the delete later. */
export async function planDelete(
  session: Session,
  objects: readonly OwnedObject[],
  rendering: Rendering | undefined,
): Promise<PrunePlan> {
  // Post-delete hooks look after themselves: one that an interrupted delete has started must not start again.
  const after = rendering?.afterDelete ? tasksOf(rendering.afterDelete).flatMap(manifestsOf) : [];
  const lastHooks = new Set(after.map(keyOfManifest));
  const candidates = objects.filter((owned) => !lastHooks.has(refKey(owned)));
  const staying = objects.filter((owned) => owned.keep && lastHooks.has(refKey(owned)));
  const plan = await planPrune(session, candidates, { isPrune: false, staying });
  const unchecked = plan.kept.find(({ isUnchecked }) => isUnchecked);
  if (!unchecked) return plan;
  throw new ClusterError(
    `Release ${session.release.name} was not deleted. Kept ${labelOf(unchecked.owned)}: ${unchecked.why}`,
  );
}

async function deleteChildren(run: Run, options: DeleteOptions): Promise<void> {
  const parents = [...(options.parents ?? []), run.release];
  for (const child of childrenInDeletionOrder(run.journal.record)) {
    if (!options.orphan && isKeptChild(run, child, false)) {
      warnOfKeptChild(run, child);
      continue;
    }
    await deleteRelease({ name: child.name, namespace: child.namespace }, { ...options, parents, signal: run.signal });
  }
}

async function orphanAll(run: Run): Promise<void> {
  const { record, objects } = run.journal;
  // A damaged render must not stop this, the last way out.
  const rendering = await readRendering(run.client, record).catch(() => undefined);
  const hooks = rendering ? tasksOf(rendering.plans.deploy).filter((task) => task.kind === 'hook') : [];
  if (record.source.kind === 'helm' && hooks.some(isInstallOnly)) {
    const message =
      'helm install would run the install hooks again, and may replace a generated key. Give it --no-hooks';
    run.emit({ type: 'warning', message });
  }
  await allEnded(
    objects.map(async (owned) => {
      const found = await findOwned(run, owned);
      if (!found) return;
      await orphan(run, found.type, found.live);
      run.emit({ type: 'object', ref: owned, action: 'released' });
    }),
  );
}

/** Gives the namespace that holds the record, if that is to go too. */
async function deleteAll(run: Run, options: DeleteOptions): Promise<ObjectToDelete | undefined> {
  const { journal, release } = run;
  const { record } = journal;
  const rendering = await readDeleteHooks(run, record, options);
  // A refusal comes before any hook has run. The plan is made again after them, as they may change anything.
  await planDelete(run, journal.objects, rendering);
  await runSidePlan(run, 'pre-delete', rendering?.beforeDelete, 'delete');
  record.status = 'deleting';
  await journal.save();
  await deleteChildren(run, options);

  const { toDelete, kept } = await planDelete(run, journal.objects, rendering);
  const namespaces = toDelete.filter(({ live }) => isKind(live, 'Namespace'));
  const ownNamespace = namespaces.find(({ owned }) => owned.name === release.namespace);
  const objects = toDelete.filter((each) => !namespaces.includes(each));
  const otherNamespaces = namespaces.filter((each) => each !== ownNamespace);
  await removeAll(run, objects);
  await runSidePlan(run, 'post-delete', rendering?.afterDelete, 'delete');
  await removeAll(run, otherNamespaces);
  for (const each of kept) warnOfKept(run, each);
  // An orphaned object no longer protects its Namespace or CRD from a resumed delete, so those are orphaned first.
  const containers = kept.filter(({ live }) => isKind(live, 'Namespace', CRDS));
  for (const group of [containers, kept.filter((each) => !containers.includes(each))])
    await allEnded(group.map(({ type, live }) => orphan(run, type, live)));
  // A post-delete hook may have bound a PVC in it, as one that makes a backup does.
  const protection = ownNamespace && (await findProtection(run, ownNamespace.live));
  if (!protection) return ownNamespace;
  warnOfKept(run, { ...ownNamespace, why: whyKept(protection) });
  await orphan(run, ownNamespace.type, ownNamespace.live);
  return undefined;
}

async function deleteLeased(
  session: LeasedSession,
  record: ReleaseRecord,
  options: DeleteOptions,
): Promise<ObjectToDelete | undefined> {
  const journal = new Journal(session.recordClient, record);
  const gate = new Gate(options.client, options.judging, session.release.namespace);
  const deployChild = (): Promise<never> => Promise.reject(new DeployError('A delete cannot deploy a child release'));
  try {
    return await withTimeout({ ...session, journal, gate, inspections: new Map(), deployChild }, async (run) => {
      if (!options.orphan) return deleteAll(run, options);
      await deleteChildren(run, options);
      await orphanAll(run);
      return undefined;
    });
  } catch (error) {
    await journal.save().catch(() => {});
    throw error;
  } finally {
    gate.close();
  }
}

/** A delete that was killed at the very end has left only its Lease. */
async function exists({ client, release }: Session): Promise<boolean> {
  return (await hasStoredAnything(client, release)) || hasLease(client, release);
}

/** False when there is no such release. */
export async function deleteRelease(release: ReleaseName, options: DeleteOptions): Promise<boolean> {
  if (options.parents?.some((parent) => isSameRelease(parent, release))) return false;
  const opened = openSession(release, options);
  if (!(await withTimeout(opened, exists, "reading the release's record"))) return false;
  await withLease(opened, async (session) => {
    const { client, emit } = session;
    const latest = (await readHistory(client, release)).at(-1);
    const why = latest && whyChildStays(latest, options);
    if (why) return warnOfKeptChild(session, release, why);
    const ownNamespace = latest && (await deleteLeased(session, latest, options));
    if (ownNamespace) {
      // The record goes with it, and so may the Lease, so this is not waited for.
      await deleteObject(client, ownNamespace.type, ownNamespace.owned, { uid: ownNamespace.live.metadata.uid });
      emit({ type: 'object', ref: ownNamespace.owned, action: 'deleted' });
    } else await keepOnly(client, release, []);
  });
  return true;
}

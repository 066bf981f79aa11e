/** The ways to start a revision: from a source, or from one that was recorded. */

import { hasCode } from '../kube/errors.ts';
import { applyObject } from '../kube/objects.ts';
import { ClusterError, InputError, messageOf } from '../model/errors.ts';
import { labelOf } from '../model/ref.ts';
import { textAt } from '../model/untrusted.ts';
import { isKind, NAMESPACES } from '../objects/core-types.ts';
import { DeployError } from '../plan/errors.ts';
import type { Source } from '../plan/source.ts';
import { isUnfinished, lastDeployed, type ReleaseName, type ReleaseRecord } from '../releases/record.ts';
import { requireAccepted } from './preflight/preflight.ts';
import { type Preview, preview } from './preflight/preview.ts';
import { checkIdentity, chooseRevision, type PlannedRevision, resume, rollbackTo } from './runner/choose-revision.ts';
import { type Deployed, RevisionFailed, runRevision } from './runner/run-revision.ts';
import { type DeployOptions, openSession, type Session, withTimeout } from './session.ts';
import { Journal } from './store/journal.ts';
import { type LeasedSession, withLease } from './store/lease.ts';
import { checkReleaseName, noSuchRelease, readHistory } from './store/record-store.ts';
import { withReusedValues } from './values.ts';
import { managerOf } from './write/ownership.ts';

/** What the user said of the release. The source says the rest. */
export type ReleaseTarget = Partial<ReleaseName>;

export function resolveRelease(
  source: Source,
  target: ReleaseTarget,
  { client }: Pick<DeployOptions, 'client'>,
): ReleaseName {
  const name = target.name ?? source.name;
  checkReleaseName(name);
  return { name, namespace: source.namespace ?? target.namespace ?? client.namespace };
}

export type Choose = (session: Session, history: ReleaseRecord[]) => Promise<PlannedRevision>;

function loadHistory(session: Session): Promise<ReleaseRecord[]> {
  return withTimeout(session, ({ client, release }) => readHistory(client, release), "reading the release's record");
}

function prepare(session: Session, history: ReleaseRecord[], choose: Choose, source?: Source): Promise<Preview> {
  const work = async (timed: Session): Promise<Preview> =>
    preview(timed, await choose(timed, history), history, source);
  return withTimeout(session, work, 'checking the source against the cluster, before any write');
}

function resolveSource(
  session: Session,
  source: Source,
  { name }: ReleaseTarget,
  history: ReleaseRecord[],
): Promise<Source> {
  if (name === undefined) checkIdentity(source, history);
  return withTimeout(session, (timed) => withReusedValues(timed, source, history), 'reading the values to reuse');
}

/** What an apply would do. It writes nothing, and takes no Lease. */
export async function previewSource(session: Session, given: Source, target: ReleaseTarget): Promise<Preview> {
  const history = await loadHistory(session);
  const source = await resolveSource(session, given, target, history);
  return prepare(session, history, (timed) => chooseRevision(timed, source, history), source);
}

async function start(
  session: LeasedSession,
  history: ReleaseRecord[],
  choose: Choose,
  source?: Source,
): Promise<Deployed> {
  const deployChild = (child: Source, options: DeployOptions): Promise<Deployed> => deploy(child, {}, options);
  return runRevision(session, await prepare(session, history, choose, source), history, deployChild);
}

function throwCause(error: unknown): never {
  throw error instanceof RevisionFailed ? error.cause : error;
}

/** The report that is printed is the deploy's, so the rollback's own cause goes into the message. */
function describeFailedRollback(failure: unknown): string {
  const error = failure instanceof RevisionFailed ? failure.cause : failure;
  const cause = error instanceof DeployError ? error.report?.causes[0] : undefined;
  const why = cause ? `\n${labelOf(cause)}: ${cause.message}\nFix: ${cause.fix}` : '';
  return `The rollback failed too: ${messageOf(error)}${why}`;
}

/** An automatic rollback keeps the release Degraded until the user applies something. What it went back to will do. */
async function acceptRollback(session: LeasedSession, { record }: Deployed): Promise<void> {
  if (!record.rollback?.automatic) return;
  const journal = new Journal(session.recordClient, record);
  record.rollback.accepted = true;
  await journal.save();
}

/** Always fails, since the deploy did: with its error, and with what became of the rollback. */
async function undo(session: LeasedSession, failure: unknown, unfinished?: ReleaseRecord): Promise<never> {
  const goBack = async (): Promise<string> => {
    const history = await loadHistory(session);
    const fallback = lastDeployed(history);
    if (!fallback) return 'No earlier revision was deployed, so nothing was rolled back';
    // An older schema would make the server drop the fields that only the newer one has.
    await start({ ...session, options: { ...session.options, upgradeCrds: false } }, history, (timed) =>
      unfinished ? resume(timed, unfinished) : rollbackTo(timed, fallback, history, true),
    );
    return `Rolled back to revision ${fallback.revision}`;
  };
  const outcome = await goBack().catch(describeFailedRollback);
  const message = `${messageOf(failure)}\n${outcome}`;
  if (failure instanceof ClusterError) throw new ClusterError(message);
  throw new DeployError(message, failure instanceof DeployError ? failure.report : undefined);
}

async function deployLeased(session: LeasedSession, given: Source, target: ReleaseTarget): Promise<Deployed> {
  const history = await loadHistory(session);
  const source = await resolveSource(session, given, target, history);
  const latest = history.at(-1);
  const failed = history.at(-2);
  if (latest?.rollback?.automatic && isUnfinished(latest) && failed?.source.digest === source.digest) {
    return undo(session, new DeployError(failed.message ?? `Revision ${failed.revision} failed`), latest);
  }
  try {
    const deployed = await start(session, history, (timed) => chooseRevision(timed, source, history), source);
    await acceptRollback(session, deployed);
    return deployed;
  } catch (error) {
    if (error instanceof RevisionFailed && session.options.rollbackOnFailure) return undo(session, error.cause);
    return throwCause(error);
  }
}

function isNamespaceMissing(error: unknown, { namespace }: ReleaseName): boolean {
  return hasCode(error, 404) && textAt(error.details, 'kind') === 'namespaces' && error.details.name === namespace;
}

/** The Lease and the record need the release's namespace, so it is made first, once all else has been tried. */
async function createNamespace(session: Session, source: Source, target: ReleaseTarget): Promise<void> {
  const { client, release } = session;
  const { checked } = await previewSource({ ...session, emit: () => {} }, source, target);
  const planned = checked.find(
    ({ object: { manifest } }) => isKind(manifest, 'Namespace') && manifest.metadata.name === release.namespace,
  );
  if (!planned && !session.options.createNamespace) {
    throw new InputError(
      `Namespace ${release.namespace} does not exist. Add it to the source, or give --create-namespace`,
    );
  }
  requireAccepted(checked, 'so nothing was changed');
  const bare = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: release.namespace } };
  await applyObject(client, NAMESPACES, planned?.object.manifest ?? bare, { fieldManager: managerOf(release) });
  session.emit({ type: 'note', message: `Created namespace ${release.namespace}` });
}

export async function deploy(source: Source, target: ReleaseTarget, options: DeployOptions): Promise<Deployed> {
  const session = openSession(resolveRelease(source, target, options), options);
  const attempt = (): Promise<Deployed> => withLease(session, (leased) => deployLeased(leased, source, target));
  return attempt().catch(async (error: unknown) => {
    if (!isNamespaceMissing(error, session.release)) throw error;
    await createNamespace(session, source, target);
    return attempt();
  });
}

async function requireHistory(session: Session): Promise<ReleaseRecord[]> {
  const history = await loadHistory(session);
  if (history.length === 0) throw await noSuchRelease(session.client, session.release);
  return history;
}

/** Starts a revision that `choose` makes of the release's history, which is never empty. */
export async function redeploy(session: Session, choose: Choose): Promise<Deployed> {
  await requireHistory(session);
  return withLease(session, async (leased) => start(leased, await requireHistory(session), choose).catch(throwCause));
}

/** What `redeploy` would do. */
export async function previewRedeploy(session: Session, choose: Choose): Promise<Preview> {
  return prepare(session, await requireHistory(session), choose);
}

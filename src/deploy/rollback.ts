import { InputError } from '../model/errors.ts';
import { lastDeployed, type ReleaseName, type ReleaseRecord } from '../releases/record.ts';
import { type Choose, previewRedeploy, redeploy } from './apply.ts';
import type { Preview } from './preflight/preview.ts';
import { resume, rollbackTo } from './runner/choose-revision.ts';
import type { Deployed } from './runner/run-revision.ts';
import { type DeployOptions, openSession, type Session, withTimeout } from './session.ts';
import { hasLease } from './store/lease.ts';
import { checkReleaseName } from './store/record-store.ts';

/** A rollback whose command still held the Lease was killed at its very end, or ran beside this one. */
function isRollbackUnderWay({ rollback, status }: ReleaseRecord, wasLeased: boolean): boolean {
  if (!rollback || status === 'deleting') return false;
  return status !== 'deployed' || (wasLeased && !rollback.automatic);
}

/** By default to the last revision before the latest that was deployed. One that is under way is not undone. */
async function chooserFor(opened: Session, revision: number | undefined): Promise<Choose> {
  const { release } = opened;
  checkReleaseName(release.name);
  const wasLeased = await withTimeout(opened, ({ client }) => hasLease(client, release), "reading the release's Lease");
  return (session, history) => {
    const latest = history.at(-1);
    const isSameTarget = revision === undefined || revision === latest?.rollback?.to;
    if (latest && isSameTarget && isRollbackUnderWay(latest, wasLeased)) return resume(session, latest);
    const target =
      revision === undefined ? lastDeployed(history.slice(0, -1)) : history.find((each) => each.revision === revision);
    if (target) return rollbackTo(session, target, history, false);
    const lacks = revision === undefined ? 'no earlier revision that was deployed' : `no revision ${revision}`;
    throw new InputError(
      `Release ${release.name} has ${lacks}; it has ${history.map((each) => each.revision).join(', ')}`,
    );
  };
}

export async function rollback(
  release: ReleaseName,
  revision: number | undefined,
  options: DeployOptions,
): Promise<Deployed> {
  const session = openSession(release, options);
  return redeploy(session, await chooserFor(session, revision));
}

export async function previewRollback(session: Session, revision: number | undefined): Promise<Preview> {
  return previewRedeploy(session, await chooserFor(session, revision));
}

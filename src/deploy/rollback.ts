import { InputError } from '../model/errors.ts';
import { lastDeployed, type ReleaseName, type ReleaseRecord } from '../releases/record.ts';
import { redeploy } from './apply.ts';
import { resume, rollbackTo } from './runner/choose-revision.ts';
import type { Deployed } from './runner/run-revision.ts';
import { type DeployOptions, openSession, withTimeout } from './session.ts';
import { hasLease } from './store/lease.ts';
import { checkReleaseName } from './store/record-store.ts';

/** A rollback whose command still held the Lease was killed at its very end, or ran beside this one. */
function isRollbackUnderWay({ rollback, status }: ReleaseRecord, wasLeased: boolean): boolean {
  if (!rollback || status === 'deleting') return false;
  return status !== 'deployed' || (wasLeased && !rollback.automatic);
}

/** By default to the last revision before the latest that was deployed. One that is under way is not undone. */
export async function rollback(
  release: ReleaseName,
  revision: number | undefined,
  options: DeployOptions,
): Promise<Deployed> {
  checkReleaseName(release.name);
  const opened = openSession(release, options);
  const wasLeased = await withTimeout(opened, ({ client }) => hasLease(client, release), "reading the release's Lease");
  return redeploy(opened, (session, history) => {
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
  });
}

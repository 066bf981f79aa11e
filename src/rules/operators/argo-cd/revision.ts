import type { Resource } from '../../../model/resource.ts';
import { at, textAt } from '../../../model/untrusted.ts';
import type { Finding } from '../../finding.ts';
import type { Context } from '../../rule.ts';
import { argocd, readFailure, readOperation, revisionsIn } from './operation.ts';

export function wantedRevision({ name }: Resource, { settings: { revision } }: Context): string | undefined {
  return revision?.applications.includes(name) ? revision.wanted : undefined;
}

/** A commit may be shortened as Git does it. Anything else, such as a chart's version, must be equal. */
function isAt(holder: unknown, wanted: string): boolean {
  const isShortCommit = /^[0-9a-f]{7,}$/i.test(wanted);
  return revisionsIn(holder).some((one) => one === wanted || (isShortCommit && one.startsWith(wanted.toLowerCase())));
}

function isSyncedAt({ body }: Resource, wanted: string): boolean {
  return isAt(at(body, 'status', 'sync'), wanted) && textAt(body, 'status', 'sync', 'status') === 'Synced';
}

export function hasDelivered(application: Resource, wanted: string): boolean {
  return isSyncedAt(application, wanted) && readOperation(application) === undefined;
}

/** A finding, until Argo CD is at work on the wanted revision. What it says before that is about another one. */
export function readEarlierRevision(application: Resource, context: Context): Finding | undefined {
  const wanted = wantedRevision(application, context);
  if (wanted === undefined) return undefined;
  const sync = at(application.body, 'status', 'sync');
  const operation = at(application.body, 'status', 'operationState');
  const isOperated = isAt(at(operation, 'syncResult'), wanted) || isAt(at(operation, 'operation', 'sync'), wanted);
  const isCompared = isAt(sync, wanted);
  const phase = isOperated ? textAt(operation, 'phase') : undefined;
  if (isSyncedAt(application, wanted) || phase === 'Running' || phase === 'Terminating') return undefined;
  // That another revision is in sync does not make this failure history.
  if (phase === 'Failed' || phase === 'Error')
    return application.body.operation ? undefined : readFailure(application, operation);
  const present =
    revisionsIn(sync)
      .map((one) => one.slice(0, 12))
      .join(', ') || 'none';
  return {
    state: 'slow',
    reason: isCompared ? 'OutOfSync' : 'NotObserved',
    message: isCompared
      ? `Has not been synced to revision ${wanted}`
      : `Is at revision ${present}, and not at ${wanted}`,
    since: context.settings.runsSince,
    fix: isCompared
      ? { text: 'Sync it', command: argocd('sync', application) }
      : {
          text: 'Check that it tracks the branch with that commit and that no later one has replaced it, and refresh it',
          command: `${argocd('get', application)} --refresh`,
        },
  };
}

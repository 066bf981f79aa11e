import { labelOf } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { latest, timeOf } from '../../../model/time.ts';
import { at, listAt, textAt, textsAt } from '../../../model/untrusted.ts';
import { listing, shellWord } from '../../../model/wording.ts';
import { type Finding, type Link, linksTo } from '../../finding.ts';
import { changedAt } from '../../generic/since.ts';
import type { Context } from '../../rule.ts';
import { isWanted, type Managed, otherCluster, refOfEntry } from './resources.ts';

export function argocd(verb: string, { namespace, name }: Resource): string {
  return `argocd app ${verb} ${shellWord(namespace ? `${namespace}/${name}` : name)}`;
}

const resultsOf = ({ body }: Resource): unknown[] =>
  listAt(body, 'status', 'operationState', 'syncResult', 'resources');

/** Hooks never count for health, but they do hold up or fail the sync that runs them. */
function linksToResults(application: Resource, results: readonly unknown[]): Link[] {
  return otherCluster(application) === undefined ? linksTo(results.flatMap(refOfEntry), 'explains') : [];
}

export function revisionsIn(holder: unknown): string[] {
  return [textAt(holder, 'revision') ?? [], textsAt(holder, 'revisions')].flat();
}

/** A failure is history once a later revision is in sync. */
function isSuperseded({ body }: Resource): boolean {
  const failed = revisionsIn(at(body, 'status', 'operationState', 'syncResult')).join();
  const sync = at(body, 'status', 'sync');
  return textAt(sync, 'status') === 'Synced' && failed !== '' && failed !== revisionsIn(sync).join();
}

export function readFailure(application: Resource, operation: unknown): Finding {
  const failures = resultsOf(application).filter(
    (result) => textAt(result, 'status') === 'SyncFailed' || /^(Failed|Error)$/.test(textAt(result, 'hookPhase') ?? ''),
  );
  return {
    state: 'failed',
    reason: 'SyncFailed',
    message: `Its last sync failed: ${textAt(operation, 'message') ?? textAt(operation, 'phase')}`,
    since: timeOf(at(operation, 'finishedAt')),
    evidence: failures
      .slice(0, 3)
      .map((result) => `${refOfEntry(result).map(labelOf)}: ${textAt(result, 'message') ?? 'failed'}`),
    fix: { text: 'Correct what failed in its source, then sync again', command: argocd('sync', application) },
    links: linksToResults(application, failures),
  };
}

/** A finding, if a sync is under way or the last one failed. */
export function readOperation(application: Resource): Finding | undefined {
  const operation = at(application.body, 'status', 'operationState');
  const phase = textAt(operation, 'phase');
  if (phase === 'Running' || phase === 'Terminating') {
    const hooks = resultsOf(application).filter(
      (result) => textAt(result, 'hookType') && textAt(result, 'hookPhase') === 'Running',
    );
    return {
      state: 'waiting',
      reason: 'Syncing',
      message: `Is syncing: ${textAt(operation, 'message') ?? phase}`,
      since: timeOf(at(operation, 'startedAt')),
      fix: {
        text: 'End the sync, fix what it waits for, and sync again',
        command: argocd('terminate-op', application),
      },
      links: linksToResults(application, hooks),
    };
  }
  // A sync is requested by setting this field, and the last one's state stays until the controller starts it.
  if (application.body.operation) return { state: 'slow', reason: 'Syncing', message: 'A sync has been requested' };
  const hasFailed = (phase === 'Failed' || phase === 'Error') && !isSuperseded(application);
  return hasFailed ? readFailure(application, operation) : undefined;
}

/** A finding, if what should be running differs from its source. */
export function readDrift(application: Resource, managed: readonly Managed[], context: Context): Finding | undefined {
  const { body } = application;
  const sync = textAt(body, 'status', 'sync', 'status');
  if (sync === 'Synced') return undefined;
  const differing = managed.filter(({ isOutOfSync }) => isOutOfSync).map(({ ref }) => labelOf(ref));
  const hasLeftovers = listAt(body, 'status', 'resources').some(
    (entry) => !isWanted(entry) && textAt(entry, 'status') === 'OutOfSync',
  );
  if (sync === 'OutOfSync' && differing.length === 0 && hasLeftovers) return undefined;

  // `reconciledAt` moves every few minutes whatever happens, so it dates nothing.
  const drifts = context.events().filter(({ message }) => message.endsWith(`-> ${sync}`));
  const finished = timeOf(at(body, 'status', 'operationState', 'finishedAt'));
  const what = differing.length > 0 ? `: ${listing(differing)}` : '';
  return {
    state: 'slow',
    reason: 'OutOfSync',
    message: sync === 'OutOfSync' ? `Differs from its source${what}` : 'Has not been compared with its source',
    since: latest([changedAt(application), finished, ...drifts.map(({ last }) => last)]),
    fix: [
      { text: 'Look at the difference', command: argocd('diff', application) },
      { text: 'Then sync', command: argocd('sync', application) },
    ],
  };
}

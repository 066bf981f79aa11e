/** A release of `verdict apply`, and the steps of its plan. */

import { kindOf } from '../../../graph/kind.ts';
import { RECORD_API_VERSION, RELEASE, RELEASE_STEP } from '../../../graph/record-kinds.ts';
import { objectKey } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { SECOND, timeOf } from '../../../model/time.ts';
import { at, listAt, numberAt, textAt } from '../../../model/untrusted.ts';
import { count } from '../../../model/wording.ts';
import { type Finding, type Link, type LinkRole, linksTo } from '../../finding.ts';
import { verdict } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';
import { editedAt } from '../../timestamps.ts';
import { readInferred, releaseObjects } from './release-parts.ts';

const LEASE = kindOf('coordination.k8s.io/v1', 'Lease');
/** A deploy renews its Lease every 2 s, and has stopped writing long before this. */
const SILENCE = 25 * SECOND;
const AGAIN = 'run the same verdict apply again';

function expectedLinks(holder: Resource, context: Context): Link[] {
  const expected = releaseObjects(holder, 'members', context).filter(({ entry }) => at(entry, 'expected'));
  return linksTo(
    expected.map(({ ref }) => ref),
    'member',
  );
}

function childLinks({ body }: Resource, role: LinkRole): Link[] {
  return listAt(body, 'spec', 'children').map((child) => {
    const name = textAt(child, 'name') ?? '';
    const namespace = textAt(child, 'namespace');
    return { to: { apiVersion: RECORD_API_VERSION, kind: RELEASE.kind, name, namespace }, role };
  });
}

function readStep(step: Resource, context: Context): Finding {
  const status = at(step.body, 'status');
  const state = textAt(status, 'state');
  const since = timeOf(at(status, 'startedAt'));
  const isRunning = textAt(status, 'releaseState') === 'running';
  if (state === 'done') {
    return {
      state: 'working',
      reason: 'Completed',
      message: 'Done',
      links: [...expectedLinks(step, context), ...childLinks(step, 'member')],
    };
  }
  if (state === 'pending') {
    return isRunning
      ? { state: 'running', reason: 'ReleasePending', message: 'Has not started', since }
      : { state: 'suspended', reason: 'Paused', message: 'Was not reached' };
  }
  // The deploy may not have got to an object yet, and what the last revision left there says nothing of this one.
  const links = releaseObjects(step, 'members', context).flatMap(({ live }): Link[] => {
    const counts = live && (state === 'failed' || (editedAt(live) ?? 0) >= (since ?? 0) - SECOND);
    return live ? [{ to: live, role: counts ? 'explains' : 'shows' }] : [];
  });
  links.push(...childLinks(step, 'explains'));
  if (state !== 'failed')
    return {
      state: 'running',
      reason: 'ReleasePending',
      message: isRunning ? 'Is running' : 'Did not finish',
      since,
      links,
    };
  return {
    state: 'failed',
    reason: 'ReleaseFailed',
    message: 'Failed',
    since: timeOf(at(status, 'endedAt')),
    evidence: [textAt(status, 'message') ?? []].flat(),
    fix: `Fix what stopped it, and ${AGAIN}`,
    links,
  };
}

/** Before a plan has ended, a finished step may still lack what a later one makes, so the blame is on the open ones. */
function stepLinks({ body, namespace }: Resource, role: LinkRole): Link[] {
  const steps = listAt(body, 'spec', 'steps');
  const isOver = steps.every((step) => textAt(step, 'state') === 'done');
  return steps.map((step) => {
    const name = textAt(step, 'name') ?? '';
    const isOpen = ['running', 'failed'].includes(textAt(step, 'state') ?? '');
    // The key says that there is nothing to fetch: steps come with their release.
    const to = {
      apiVersion: RECORD_API_VERSION,
      kind: RELEASE_STEP.kind,
      namespace,
      name,
      key: objectKey(RELEASE_STEP, namespace, name),
    };
    return { to, role: isOver || isOpen ? role : 'shows' };
  });
}

/** Whether a command is working on the release, by its Lease. One that cannot be seen is taken to be held. */
function leaseOf(release: Resource, context: Context): 'held' | 'silent' | 'absent' {
  const lease = context.get(LEASE, textAt(release.body, 'spec', 'lease') ?? '');
  if (!lease) return context.isListed(LEASE) ? 'absent' : 'held';
  return context.hasPassed((editedAt(lease) ?? 0) + SILENCE) ? 'silent' : 'held';
}

function readDeleting(release: Resource, context: Context): Finding {
  if (leaseOf(release, context) === 'held')
    return { state: 'running', reason: 'Terminating', message: 'Is being deleted' };
  const command = verdict(context, ['delete', release.name], release.namespace);
  const fix = { text: 'Delete it again', command, destructive: true } as const;
  return { state: 'blocked', reason: 'Terminating', message: 'Its deletion did not finish', fix };
}

function readUnfinished(release: Resource, state: string, context: Context): Finding {
  const status = at(release.body, 'status');
  const revision = numberAt(status, 'revision');
  const lease = leaseOf(release, context);
  const pending = {
    reason: 'ReleasePending' as const,
    since: timeOf(at(status, 'startedAt')),
    links: stepLinks(release, 'explains'),
  };
  const fix = `To continue, ${AGAIN}`;
  if (state === 'interrupted' || lease === 'silent') {
    return { ...pending, state: 'failed', message: `The deploy of revision ${revision} was interrupted`, fix };
  }
  const message = `Revision ${revision} is being deployed`;
  if (lease === 'held') return { ...pending, state: 'running', message };
  // A deploy that has just ended looks like this too, if its record was read a moment before its Lease.
  return {
    ...pending,
    state: 'slow',
    message: `${message}, but nobody holds its Lease`,
    fix,
    links: stepLinks(release, 'shows'),
  };
}

function readRelease(release: Resource, context: Context): Finding {
  const status = at(release.body, 'status');
  if (at(status, 'isInferred')) return readInferred(releaseObjects(release, 'members', context).map(({ ref }) => ref));
  const damage = textAt(status, 'damage');
  if (damage) return { state: 'unknown', reason: 'MalformedStatus', message: damage };

  const state = textAt(status, 'state') ?? '';
  const revision = numberAt(status, 'revision');
  const since = timeOf(at(status, 'endedAt'));
  const failure = {
    state: 'failed' as const,
    since,
    fix: {
      text: 'Fix what stopped it, and apply again',
      command: verdict(context, ['history', release.name], release.namespace),
    },
  };
  const evidenceAt = (...path: string[]): string[] => [textAt(status, ...path) ?? []].flat();
  if (state === 'failed') {
    const message = `Its latest revision, ${revision}, failed`;
    return {
      ...failure,
      reason: 'ReleaseFailed',
      message,
      evidence: evidenceAt('message'),
      links: stepLinks(release, 'explains'),
    };
  }
  if (state === 'deleting') return readDeleting(release, context);
  if (state !== 'deployed') return readUnfinished(release, state, context);
  const links = [...stepLinks(release, 'member'), ...expectedLinks(release, context), ...childLinks(release, 'member')];
  const undone = numberAt(status, 'undone', 'revision');
  if (undone !== undefined) {
    const message = `Revision ${undone} failed, and was rolled back: what runs is not that upgrade`;
    const fix = {
      ...failure.fix,
      text: 'Fix what stopped it and apply again, or apply the previous source to keep it',
    };
    return { ...failure, fix, reason: 'RolledBack', message, evidence: evidenceAt('undone', 'message'), links };
  }
  const steps = count(listAt(release.body, 'spec', 'steps').length, 'step');
  return { state: 'working', reason: 'Ready', message: `Revision ${revision} is deployed, in ${steps}`, since, links };
}

export const releaseRule: Rule = {
  name: 'release',
  kinds: [RELEASE, RELEASE_STEP],
  read: (resource, context) => (resource.kind === RELEASE.kind ? readRelease : readStep)(resource, context),
};

import { HELM_RELEASE } from '../../../graph/record-kinds.ts';
import type { Resource } from '../../../model/resource.ts';
import { SECOND, timeOf } from '../../../model/time.ts';
import { at, numberAt, textAt } from '../../../model/untrusted.ts';
import { findHelmChange } from '../../changes/helm-change.ts';
import { type Finding, type Fix, type Link, linksTo } from '../../finding.ts';
import type { Context, Rule } from '../../rule.ts';
import { createdAt, editedAt } from '../../timestamps.ts';
import { helmOn, type ReleaseObject, readInferred, releaseObjects } from './release-parts.ts';

/** A hook that is gone may have been deleted by its policy, and a test says nothing of the deploy. */
function hookLinks(release: Resource, context: Context): Link[] {
  return releaseObjects(release, 'hooks', context).flatMap(({ entry, live }): Link[] => {
    if (!live || live.metadata.deletionTimestamp) return [];
    return [{ to: live, role: textAt(entry, 'phase') && !at(entry, 'isTest') ? 'needs' : 'shows' }];
  });
}

function readPending(release: Resource, state: string, members: readonly ReleaseObject[], context: Context): Finding {
  const status = at(release.body, 'status');
  const since = createdAt(release) ?? timeOf(at(status, 'startedAt'));
  const hooks = hookLinks(release, context);
  // Helm may not have got to an object yet, so only what it has written since can count against it.
  const links = members.flatMap(({ live }): Link[] =>
    live ? [{ to: live, role: (editedAt(live) ?? 0) >= (since ?? 0) - SECOND ? 'explains' : 'shows' }] : [],
  );
  const lastGood = numberAt(status, 'lastDeployed');
  const uninstall: Fix = {
    text: 'If no Helm command is running, uninstall it (warning: this deletes its objects) and install again',
    command: helmOn(release, context, 'uninstall', release.name),
    destructive: true,
  };
  const rollBack: Fix = {
    text: 'If no Helm command is running, roll back, and then upgrade again',
    command: helmOn(release, context, 'rollback', release.name, String(lastGood)),
  };
  return {
    state: 'slow',
    reason: 'ReleasePending',
    message: `Revision ${numberAt(status, 'revision')} is ${state}: Helm is still running, or was interrupted and will refuse further upgrades`,
    since,
    fix: lastGood === undefined ? uninstall : rollBack,
    links: [...links, ...hooks.map(({ to, role }): Link => ({ to, role: role === 'needs' ? 'explains' : role }))],
  };
}

function readRecord(release: Resource, parts: readonly ReleaseObject[], context: Context): Finding {
  const status = at(release.body, 'status');
  const members = parts.filter(({ entry, live }) => live ?? !at(entry, 'expires')).map(({ ref }) => ref);
  if (at(status, 'isInferred')) return readInferred(members);
  const damage = textAt(status, 'damage');
  if (damage) return { state: 'unknown', reason: 'MalformedStatus', message: `Its record cannot be read: ${damage}` };

  const state = textAt(status, 'state') ?? 'unknown';
  const revision = numberAt(status, 'revision');
  if (state.startsWith('pending-')) return readPending(release, state, parts, context);
  const links = [...linksTo(members, 'member'), ...hookLinks(release, context)];
  const since = createdAt(release);
  const fix = {
    text: 'Fix what Helm reports, and upgrade again',
    command: helmOn(release, context, 'history', release.name),
  };
  const helmSays = (...path: string[]): string[] => [`Helm: ${textAt(status, ...path) ?? 'no description'}`];
  if (state === 'failed') {
    const explaining = links.map(({ to, role }): Link => ({ to, role: role === 'shows' ? role : 'explains' }));
    const message = `Its latest revision, ${revision}, failed`;
    return {
      state: 'failed',
      reason: 'ReleaseFailed',
      message,
      since,
      evidence: helmSays('description'),
      fix,
      links: explaining,
    };
  }
  const undone = numberAt(status, 'undone', 'revision');
  if (undone !== undefined) {
    const message = `Revision ${undone} failed, and Helm rolled it back: what runs is not that upgrade`;
    return {
      state: 'failed',
      reason: 'RolledBack',
      message,
      since,
      evidence: helmSays('undone', 'description'),
      fix,
      links,
    };
  }
  if (state === 'uninstalling') {
    const again: Fix = {
      text: 'If no Helm command is running, uninstall it again',
      command: helmOn(release, context, 'uninstall', release.name),
      destructive: true,
    };
    return {
      state: 'slow',
      reason: 'Terminating',
      message: 'Is being uninstalled',
      fix: again,
      links: linksTo(members, 'shows'),
    };
  }
  if (state !== 'deployed')
    return { state: 'unknown', reason: 'StatusUnclear', message: `Revision ${revision} is ${state}` };
  return { state: 'working', reason: 'Ready', message: `Revision ${revision} is deployed`, since, links };
}

function read(release: Resource, context: Context): Finding {
  const members = releaseObjects(release, 'members', context);
  const parts = [...members, ...releaseObjects(release, 'hooks', context)];
  return { ...readRecord(release, members, context), changeBehind: findHelmChange(release, parts, context) };
}

export const helmReleaseRule: Rule = { name: 'helm', kinds: [HELM_RELEASE], read };

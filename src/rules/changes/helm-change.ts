/** What the last Helm upgrade changed, as the explanation of a fault in its release. */

import { type Ref, refKey } from '../../model/ref.ts';
import type { Cause, FixStep } from '../../model/report.ts';
import type { Resource } from '../../model/resource.ts';
import { formatTime, SECOND, timeOf } from '../../model/time.ts';
import { at, textAt } from '../../model/untrusted.ts';
import { managersOf } from '../../objects/managed-by.ts';
import { helmOn, type ReleaseObject } from '../built-in/releases/release-parts.ts';
import type { ChangeFound, Finding } from '../finding.ts';
import type { Context } from '../rule.ts';
import { isByHand, revertAtSource } from './go-back.ts';
import { RECENT_CHANGE } from './what-changed.ts';

function goBackTo(previous: number, release: Resource, parts: readonly ReleaseObject[], context: Context): FixStep {
  const driven = parts.find(({ live }) => live && managersOf(live)[0]?.tool === 'flux-helm')?.live;
  if (driven) return revertAtSource(driven);
  const command = helmOn(release, context, 'rollback', release.name, String(previous));
  return { text: `Or go back to revision ${previous}`, command };
}

/** `parts` are its members and hooks. A fault elsewhere, such as a node's, is not put down to the upgrade. */
export function findHelmChange(
  release: Resource,
  parts: readonly ReleaseObject[],
  context: Context,
): Finding['changeBehind'] {
  const fact = context.change();
  const status = at(release.body, 'status');
  const isCurrent =
    fact?.revision === at(status, 'compare', 'revision') && fact?.previous === at(status, 'compare', 'previous');
  if (!fact?.fields.length || !isCurrent) return undefined;

  const isUndone = at(status, 'undone') !== undefined;
  const started = timeOf(at(status, 'startedAt'));
  const isOpen =
    isUndone || textAt(status, 'state') !== 'deployed' || !context.hasPassed((started ?? 0) + RECENT_CHANGE);
  const wasNeverWritten = (textAt(status, 'description') ?? '').includes('pre-upgrade');
  const keys = new Set([release.key, ...parts.map(({ ref }) => refKey(ref))]);
  const step = isUndone ? undefined : goBackTo(fact.previous, release, parts, context);
  return (culprit: Ref, own: Cause['change']): ChangeFound | undefined => {
    const isBehind = own ? !isByHand(own) && (timeOf(own.at) ?? Infinity) >= (started ?? 0) - SECOND : isOpen;
    if (!keys.has(refKey(culprit)) || !isBehind) return undefined;
    const change = {
      revision: String(fact.revision),
      previous: String(fact.previous),
      ...(started === undefined || isUndone ? {} : { at: formatTime(started - (started % SECOND)) }),
      ...(fact.by === undefined ? {} : { by: fact.by }),
      previousServes: isUndone || (own?.previousServes ?? wasNeverWritten),
      fields: fact.fields,
    };
    return { change, step };
  };
}

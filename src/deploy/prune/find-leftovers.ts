/** What has left the source, and whether the source can be trusted to say so. */

import { InputError } from '../../model/errors.ts';
import { labelOf, refKey } from '../../model/ref.ts';
import { count, listing } from '../../model/wording.ts';
import { type Rendering, tasksOf } from '../../plan/plan.ts';
import { plansOf } from '../../plan/plan-contents.ts';
import type { SkippedPart, Source } from '../../plan/source.ts';
import { isSameRelease, type OwnedObject, type ReleaseName, type ReleaseRecord } from '../../releases/record.ts';
import type { PlannedRevision } from '../runner/choose-revision.ts';
import type { Session } from '../session.ts';
import { isEmpty, leftovers } from './inventory.ts';
import { isKeptChild } from './protection.ts';

export interface Leftovers {
  /** The objects and the child releases that have left the source. */
  leftovers: OwnedObject[];
  formerChildren: ReleaseRecord['children'];
  /** Those that have left it too, but are marked to keep. */
  keptChildren: ReleaseRecord['children'];
  prunes: boolean;
  isRollingBack: boolean;
  harmlessFiles: string[];
}

interface Deploy {
  planned: PlannedRevision;
  rendering: Rendering;
  inventory: readonly OwnedObject[];
  history: readonly ReleaseRecord[];
  /** Absent when a recorded render is deployed again. */
  source?: Source;
}

/**
 * An object that seems to have left the source may be in a part that was skipped. A readable file, such as a values
 * file beside the manifests, is known to be harmless once it has been skipped while no object was missing.
 */
export function sortSkipped(
  skipped: readonly SkippedPart[],
  knownHarmless: readonly string[],
  hasLeftovers: boolean,
): { harmless: string[]; suspect: string[] } {
  const known = new Set(knownHarmless);
  const harmless = new Set<string>();
  const suspect = new Set<string>();
  for (const { name, isReadable } of skipped) {
    if (isReadable && (!hasLeftovers || known.has(name))) harmless.add(name);
    else if (hasLeftovers) suspect.add(name);
  }
  return { harmless: [...harmless], suspect: [...suspect] };
}

/** False in a diff, which goes on with a warning. */
function mayPrune({ options, emit }: Session, names: readonly string[], suspect: readonly string[]): boolean {
  if (suspect.length === 0 || options.allowSkippedFiles) return true;
  const message =
    `A prune would delete ${listing(names, 5)}, but the source may be incomplete: ` +
    `nothing usable was read from ${listing(suspect, 5)}. Restore or remove that, or give --allow-skipped-files`;
  if (!options.isDiff) throw new InputError(message);
  emit({ type: 'warning', message });
  return false;
}

export function findLeftovers(session: Session, { planned, rendering, inventory, history, source }: Deploy): Leftovers {
  const latest = history.at(-1);
  const allTasks = plansOf(rendering).flatMap(tasksOf);
  // A rollback leaves the leftovers of the revision that it goes back to.
  const isRollingBack = planned.event === 'rollback' && planned.resumes?.status !== 'deployed';
  const target = isRollingBack ? history.find(({ revision }) => revision === planned.rollback?.to) : undefined;
  const wereThere = new Set(target?.objects.map(refKey));
  const gone = leftovers(rendering, inventory).filter((owned) => !wereThere.has(refKey(owned)));
  const isWanted = ({ name, namespace }: ReleaseName): boolean =>
    allTasks.some((task) => task.kind === 'child' && task.name === name && (task.namespace ?? namespace) === namespace);
  const wasThere = (child: ReleaseName): boolean =>
    target?.children.some((each) => isSameRelease(each, child)) ?? false;
  const former = (latest?.children ?? []).filter((child) => !isWanted(child) && !wasThere(child));
  const keptChildren = former.filter((child) => isKeptChild(session, child, true));
  const formerChildren = former.filter((child) => !keptChildren.includes(child));
  const names = [...gone.map(labelOf), ...formerChildren.map(({ name }) => `release/${name}`)];

  const knownHarmless = (target ?? latest)?.harmlessFiles ?? [];
  const { harmless, suspect } = sortSkipped(source?.skipped ?? [], knownHarmless, gone.length + former.length > 0);
  const wantsPrune = session.options.prune === true || rendering.prune === true || isRollingBack;
  const prunes = wantsPrune && (names.length === 0 || mayPrune(session, names, suspect));
  if (prunes && isEmpty(rendering) && names.length > 0) {
    throw new InputError(
      `The source has no objects, so a prune would delete all of release ${session.release.name} ` +
        `(${count(names.length, 'object')}). To do that, use verdict delete`,
    );
  }
  const harmlessFiles = source ? harmless : knownHarmless;
  return { leftovers: gone, formerChildren, keptChildren, prunes, isRollingBack, harmlessFiles };
}

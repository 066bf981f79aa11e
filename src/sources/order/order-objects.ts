import { InputError } from '../../model/errors.ts';
import { groupKindOf, objectKey } from '../../model/ref.ts';
import { textAt } from '../../model/untrusted.ts';
import { isMarkedToKeep } from '../../objects/keep-marks.ts';
import type { ChildTask, Plan, PlannedObject, Rendering } from '../../plan/plan.ts';
import { labelOfManifest, nameOfManifest } from '../../plan/plan-contents.ts';
import type { CompileContext } from '../../plan/source.ts';
import type { Item } from './item.ts';
import { typesAmong } from './kinds.ts';
import { type Dialect, type PhaseName, type Placement, placementsOf } from './placement.ts';
import { type SyncOptions, withSyncOptions } from './sync-options.ts';
import { toPlan } from './to-plan.ts';

export interface SourceObject extends PlannedObject {
  /** Comes before everything else, hooks included. */
  isSetup?: boolean;
  /** Deployed in place of the object. */
  child?: ChildTask;
}

export interface OrderOptions {
  dialect?: Dialect;
  syncOptions?: SyncOptions;
}

/** Sorts objects into phases, waves and steps. */
export async function orderObjects(
  objects: readonly SourceObject[],
  context: CompileContext,
  { dialect = 'plain', syncOptions = new Map() }: OrderOptions = {},
): Promise<Rendering> {
  const { warn, release, client, signal } = context;
  const manifests = objects.map(({ manifest }) => manifest);
  const typeOf = typesAmong(manifests, await client?.discover({ signal }));
  const all = objects.flatMap(({ isSetup, child, ...given }): Item[] => {
    const { manifest } = given;
    const { plural, namespaced } = typeOf(manifest);
    const own = namespaced ? (textAt(manifest, 'metadata', 'namespace') ?? release.namespace) : undefined;
    const planned = { ...withSyncOptions(manifest, syncOptions, warn), ...given };
    const placements: Placement[] = isSetup ? [{ phase: 'Setup', wave: 0 }] : placementsOf(manifest, dialect, warn);
    if (!manifest.metadata.name && placements.some(({ hook }) => !hook)) {
      throw new InputError(
        `${labelOfManifest(manifest)} has only a generateName, which only a hook may; give it a name`,
      );
    }
    const naming = {
      ...groupKindOf(manifest),
      name: nameOfManifest(manifest),
      namespace: child?.namespace ?? own,
      plural,
    };
    return placements.map((placement) => ({
      ...placement,
      ...naming,
      manifest,
      planned: { ...planned },
      child: child && withMarks(child, planned),
      needs: new Set(),
      follows: new Set(),
    }));
  });

  const items = withoutRepeats(all, warn);
  const planOf = (...phases: PhaseName[]): Plan => toPlan(items.filter(({ phase }) => phases.includes(phase)));
  const others = Object.entries({
    onFailure: planOf('SyncFail'),
    beforeDelete: planOf('PreDelete'),
    afterDelete: planOf('PostDelete'),
  });
  return {
    plans: { deploy: planOf('Setup', 'PreSync', 'Sync', 'PostSync') },
    ...Object.fromEntries(others.filter(([, plan]) => plan.phases.length > 0)),
  };
}

/** No live object stands for a child, so what keeps it goes into the release's record. */
function withMarks(child: ChildTask, { manifest, keep, noPrune }: PlannedObject): ChildTask {
  return { ...child, ...((keep || isMarkedToKeep(manifest)) && { keep: true }), ...(noPrune && { noPrune }) };
}

/** The last one wins, as with kubectl and Argo CD. */
function withoutRepeats(items: Item[], warn: (message: string) => void): Item[] {
  const byKey = new Map<string | Item, Item>();
  for (const item of items) {
    const when = item.hook ? `${item.phase} ${item.hook.events}` : item.phase;
    const key = item.manifest.metadata.name ? `${objectKey(item, item.namespace, item.name)} ${when}` : item;
    const earlier = byKey.get(key);
    if (earlier && JSON.stringify(earlier.manifest) !== JSON.stringify(item.manifest)) {
      warn(`${labelOfManifest(item.manifest)} is in the source more than once; the last one is used`);
    }
    byKey.set(key, item);
  }
  return [...byKey.values()];
}

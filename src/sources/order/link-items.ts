import { compareText } from '../../model/order.ts';
import { kindKey } from '../../model/ref.ts';
import type { HookEvent } from '../../plan/plan.ts';
import { isExtension, joinPatchJobs, linkExtensions } from './extensions.ts';
import { groupBy, type Item, type Node } from './item.ts';
import { CRD, isDefinition, kindDefinedBy } from './kinds.ts';
import { needsAmong } from './needs.ts';
import { compareStages } from './placement.ts';

/** Works out what comes before what among the items of one plan. Gives every node, the items included. */
export function linkItems(items: readonly Item[]): Node[] {
  joinPatchJobs(items);
  followDefinitions(items);
  const turns = takeTurns(items);
  if (!turns && !items.some(isExtension)) return [...items];

  const needs = needsAmong(items);
  for (const item of items) {
    if (isDefinition(item)) continue;
    // A hook that takes its turn has the place that Helm gives it, and so is nobody's to pull forward.
    const wanted = needs.of(item).filter((other) => compareStages(other, item) <= 0 && !waitsForTurn(other, item));
    for (const other of wanted) item.needs.add(other);
  }
  return [...items, ...linkExtensions(items, needs)];
}

/** A Namespace or CRD that would come after its first user moves up to that user's wave. */
function followDefinitions(items: readonly Item[]): void {
  const definitions = groupBy(items.filter(isDefinition), ({ kind, name, manifest }) => [
    kind === CRD ? `kind ${kindKey(kindDefinedBy(manifest))}` : `namespace ${name}`,
  ]);
  for (const item of items) {
    for (const key of [`kind ${kindKey(item)}`, `namespace ${item.namespace}`]) {
      const [first] = (definitions.get(key) ?? []).toSorted(compareStages);
      if (!first || isDefinition(item)) continue;
      if (compareStages(first, item) > 0) Object.assign(first, { phase: item.phase, wave: item.wave });
      item.follows.add(first);
    }
  }
}

function runsInTurn({ hook, kind }: Item): boolean {
  return hook?.takesTurns === true && (kind === 'Job' || kind === 'Pod');
}

function waitsForTurn(item: Item, seenFrom: Item): boolean {
  return runsInTurn(item) && compareStages(item, seenFrom) === 0;
}

/** Helm runs the Jobs and Pods of one weight in the order of their names, each to its end. */
function takeTurns(items: readonly Item[]): boolean {
  const runners = items.filter(runsInTurn).sort((a, b) => compareStages(a, b) || compareText(a.name, b.name));
  const lastOn = new Map<HookEvent, Item>();
  let linked = false;
  for (const item of runners) {
    for (const event of item.hook?.events ?? []) {
      const earlier = lastOn.get(event);
      lastOn.set(event, item);
      if (!earlier || compareStages(earlier, item) !== 0) continue;
      item.follows.add(earlier);
      linked = true;
    }
  }
  return linked;
}

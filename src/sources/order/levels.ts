import type { Item, Node } from './item.ts';
import { isDefinition, isInert } from './kinds.ts';

type Link = [later: Node, earlier: Node, gap: 0 | 1];

/**
 * Splits one stage into the fewest steps. Whatever has a health goes as late as it can, since it may rest on
 * something in ways that the source does not show, and a gate on it would then never open. Whatever only has to
 * exist goes as early as it can, for the same reason.
 */
export function splitIntoSteps(items: readonly Item[], nodes: readonly Node[]): Item[][] {
  const inStage = new Set(nodes);
  const links = nodes
    .flatMap((node): Link[] => [
      ...[...node.needs].map((other): Link => [node, other, 0]),
      ...[...node.follows].map((other): Link => [node, other, 1]),
    ])
    .filter(([, earlier]) => inStage.has(earlier));

  const stepsAfter = relaxed(
    new Map(),
    links.map(([later, earlier, gap]) => [earlier, later, gap]),
  );
  const last = [...stepsAfter.values()].reduce((a, b) => Math.max(a, b), 0);
  const latest = (item: Item): number => last - (stepsAfter.get(item) ?? 0);
  const firstWork = items.reduce((first, item) => (isDefinition(item) ? first : Math.min(first, latest(item))), last);
  const floor = (item: Item): number => (isDefinition(item) ? 0 : isInert(item) ? firstWork : latest(item));
  const levels = relaxed(new Map(items.map((item) => [item, floor(item)])), links);

  const steps = Array.from({ length: last + 1 }, (): Item[] => []);
  for (const item of items) steps[levels.get(item) ?? 0]?.push(item);
  return steps.filter((step) => step.length > 0);
}

/** Raises the first node of each link until it is at least the gap above the second. */
function relaxed(levels: Map<Node, number>, links: readonly Link[]): Map<Node, number> {
  for (let round = 0; round <= links.length; round += 1) {
    let changed = false;
    for (const [above, below, gap] of links) {
      const least = (levels.get(below) ?? 0) + gap;
      if (least <= (levels.get(above) ?? 0)) continue;
      levels.set(above, least);
      changed = true;
    }
    if (!changed) return levels;
  }
  throw new Error('The order of the objects has a cycle');
}

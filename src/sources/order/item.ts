import type { GroupKind } from '../../model/ref.ts';
import type { ChildTask, Manifest, PlannedObject } from '../../plan/plan.ts';
import type { Placement, Stage } from './placement.ts';

/** Something with a place in the order. Links count only within a stage: between stages the annotations decide. */
export interface Node extends Stage {
  /** What is applied in the same step or an earlier one. */
  needs: Set<Node>;
  /** What must be healthy first. These never form a cycle, with or without `needs`. */
  follows: Set<Node>;
}

/** One object in one phase. */
export interface Item extends Node, Placement, GroupKind {
  manifest: Manifest;
  planned: PlannedObject;
  /** Deployed in place of the object. */
  child?: ChildTask;
  name: string;
  /** Where it will be; absent for a cluster-scoped kind. */
  namespace?: string;
  plural: string;
}

/** The node, and all that it needs or follows, however indirectly. */
export function closureOf(start: Node): Set<Node> {
  const found = new Set([start]);
  for (const node of found) for (const next of [...node.needs, ...node.follows]) found.add(next);
  return found;
}

export function groupBy<T>(values: Iterable<T>, keysOf: (value: T) => string[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const value of values) {
    for (const key of keysOf(value)) groups.get(key)?.push(value) ?? groups.set(key, [value]);
  }
  return groups;
}

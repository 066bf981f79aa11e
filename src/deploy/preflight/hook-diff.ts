/** A hook may be gone once it has run, and is made again each time. So it is compared with what was last recorded. */

import { type HookEvent, type HookTask, type Manifest, type Rendering, tasksOf } from '../../plan/plan.ts';
import { keyOfManifest, plansOf } from '../../plan/plan-contents.ts';

export interface HookChange {
  before?: Manifest;
  after?: Manifest;
  events: HookEvent[];
}

/** A generated name is new in every revision, so its prefix stands for it. */
function comparable({ object: { manifest } }: HookTask): Manifest {
  const { generateName } = manifest.metadata;
  return generateName ? { ...manifest, metadata: { ...manifest.metadata, name: generateName } } : manifest;
}

export const hookKey = (hook: HookTask): string => keyOfManifest(comparable(hook));

/** The two versions of every hook, by `hookKey`. One hook can stand in several phases and plans. */
export function pairHooks(before: Rendering | undefined, after: Rendering): Map<string, HookChange> {
  const pairs = new Map<string, HookChange>();
  for (const [side, rendering] of [['before', before] as const, ['after', after] as const]) {
    const tasks = rendering ? plansOf(rendering).flatMap(tasksOf) : [];
    for (const hook of tasks.filter((task) => task.kind === 'hook')) {
      const pair = pairs.get(hookKey(hook));
      const events = [...new Set([...(pair?.events ?? []), ...hook.events])];
      pairs.set(hookKey(hook), { ...pair, [side]: comparable(hook), events });
    }
  }
  return pairs;
}

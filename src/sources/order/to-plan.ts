import { compareText } from '../../model/order.ts';
import { listing } from '../../model/wording.ts';
import type { Phase, Plan, Step, Task } from '../../plan/plan.ts';
import { labelOfManifest } from '../../plan/plan-contents.ts';
import { isExtension } from './extensions.ts';
import { groupBy, type Item } from './item.ts';
import { isDefinition, writeRank } from './kinds.ts';
import { splitIntoSteps } from './levels.ts';
import { linkItems } from './link-items.ts';
import { compareStages, type Stage } from './placement.ts';

const keyOf = ({ phase, wave }: Stage): string[] => [`${phase} ${wave}`];

export function toPlan(items: readonly Item[]): Plan {
  const nodes = groupBy(linkItems(items), keyOf);
  const phases = groupBy(items.toSorted(compareStages), ({ phase }) => [phase]);
  return {
    strategy: 'serial',
    phases: [...phases].map(([name, inPhase]): Phase => {
      const hasWaves = inPhase.some(({ wave }) => wave !== 0);
      const steps = [...groupBy(inPhase, keyOf)].flatMap(([key, inStage]) => {
        const groups = splitIntoSteps(inStage, nodes.get(key) ?? []);
        return groups.map((group): Step => {
          const wave = `wave ${group[0]?.wave}`;
          const name = hasWaves && groups.length === 1 ? wave : `${hasWaves ? `${wave}: ` : ''}${describe(group)}`;
          return { name, tasks: tasksOf(group) };
        });
      });
      return { name, strategy: 'serial', steps: numbered(steps) };
    }),
  };
}

function describe(items: Item[]): string {
  const has = (kind: string): boolean => items.some((item) => item.kind === kind);
  if (items.every(isDefinition)) {
    return listing([...(has('Namespace') ? ['namespaces'] : []), ...(has('CustomResourceDefinition') ? ['CRDs'] : [])]);
  }
  if (items.every(({ hook }) => hook)) {
    const runners = items.filter(({ kind }) => kind === 'Job' || kind === 'Pod');
    return listing(
      (runners.length > 0 ? runners : items).map(({ manifest }) => labelOfManifest(manifest)),
      2,
    );
  }
  if (items.every(({ child }) => child)) return 'applications';
  if (items.some(isExtension)) return 'objects and webhooks';
  return items.some(({ planned }) => planned.awaitsWebhook) ? 'objects behind webhooks' : 'objects';
}

function numbered(steps: Step[]): Step[] {
  const namesakes = groupBy(steps, ({ name }) => [name]);
  return steps.map((step) => {
    const same = namesakes.get(step.name) ?? [];
    return same.length > 1 ? { ...step, name: `${step.name} (${same.indexOf(step) + 1})` } : step;
  });
}

function tasksOf(items: Item[]): Task[] {
  const tasks: Task[] = [];
  const sorted = items.toSorted(
    (a, b) => writeRank(a) - writeRank(b) || compareText(a.kind, b.kind) || compareText(a.name, b.name),
  );
  for (const { planned, hook, child } of sorted) {
    const last = tasks.at(-1);
    if (child) tasks.push(child);
    else if (hook)
      tasks.push({ kind: 'hook', object: planned, events: hook.events, deletePolicies: hook.deletePolicies });
    else if (last?.kind === 'apply') last.objects.push(planned);
    else tasks.push({ kind: 'apply', objects: [planned] });
  }
  return tasks;
}

import { InputError } from '../../model/errors.ts';
import { brief, didYouMean } from '../../model/wording.ts';
import { isCustom } from '../../objects/api-groups.ts';
import { podTemplateOf } from '../../objects/pod-template.ts';
import type { Phase, Plan, Step, Strategy } from '../../plan/plan.ts';
import type { Instance } from './instance.ts';
import { MAX_TEMPLATE_USES } from './limits.ts';
import { type KudoPlan, type KudoTask, type Operator, templatesOf } from './operator.ts';
import { pipeName } from './pipe.ts';
import { type Compilation, compileTask } from './tasks.ts';
import { inWriteOrder, withoutRaces } from './write-order.ts';

interface Use {
  phase: string;
  step: string;
  task: KudoTask;
}

function tasksNamed(names: readonly string[], { tasks }: Operator): KudoTask[] {
  return names.flatMap((name) => tasks.find((task) => task.name === name) ?? []);
}

function usesIn({ phases }: KudoPlan, operator: Operator): Use[] {
  return phases.flatMap(({ name: phase, steps }) =>
    steps.flatMap(({ name: step, tasks }) => tasksNamed(tasks, operator).map((task) => ({ phase, step, task }))),
  );
}

export function refuseHugePlans({ operator, bundle }: Instance): void {
  const uses = Object.values(operator.plans).flatMap((plan) => usesIn(plan, operator));
  if (uses.reduce((sum, { task }) => sum + Math.max(1, templatesOf(task).length), 0) <= MAX_TEMPLATE_USES) return;
  throw new InputError(`${bundle.path}: its plans use templates more than ${MAX_TEMPLATE_USES} times`);
}

/** `.Pipes`: a plan sees only the results of its own pipe tasks. */
function pipesOf(name: string, plan: KudoPlan, instance: Instance): Record<string, string> {
  const pipes = new Map<string, string>();
  const taken = new Set<string>();
  for (const { phase, step, task } of usesIn(plan, instance.operator)) {
    for (const { key, kind } of task.kind === 'Pipe' ? task.spec.pipe : []) {
      const result = pipeName(instance.name, name, phase, step, task.name, key);
      if (pipes.has(key) || taken.has(`${kind}/${result}`)) {
        throw new InputError(
          `${instance.bundle.path}: plan ${name} has two pipe results named like ${key}; rename one`,
        );
      }
      pipes.set(key, result);
      taken.add(`${kind}/${result}`);
    }
  }
  return Object.fromEntries(pipes);
}

/** KUDO runs anything but the exact word `serial` in parallel. */
function strategyOf(word: KudoPlan['strategy'], owner: string, { warn }: Compilation): Strategy {
  if (word === 'serial') return word;
  if (word && word !== 'parallel') {
    warn(`${owner} has the strategy ${brief(word)}, so it runs in parallel${didYouMean(word, ['serial', 'parallel'])}`);
  }
  return 'parallel';
}

export function compilePlan(name: string, plan: KudoPlan, compilation: Compilation): Plan {
  const { instance } = compilation;
  const pipes = pipesOf(name, plan, instance);
  const planStrategy = strategyOf(plan.strategy, `Plan ${name}`, compilation);
  const phases = plan.phases.map(({ name: phase, strategy: word, steps: listed }): Phase => {
    const strategy = strategyOf(word, `Phase ${phase} of plan ${name}`, compilation);
    const steps = listed.map(({ name: step, tasks }): Step => {
      const position = { plan: name, phase, step, pipes };
      const compiled = tasksNamed(tasks, instance.operator).flatMap((task) => compileTask(task, position, compilation));
      return { name: step, tasks: compiled };
    });
    return { name: phase, strategy, steps: (strategy === 'parallel' ? withoutRaces(steps) : steps).map(inWriteOrder) };
  });
  expectLateKinds(phases, compilation);
  return { strategy: planStrategy, phases };
}

/** A child or a pod of an earlier step may install a custom kind, and KUDO looks for none before its turn. */
function expectLateKinds(phases: readonly Phase[], { served }: Compilation): void {
  let mayInstall = false;
  for (const { tasks } of phases.flatMap(({ steps }) => steps)) {
    const objects = tasks.flatMap((task) => (task.kind === 'apply' ? task.objects : []));
    for (const object of mayInstall ? objects : []) {
      const isServed = served?.all.some(({ kind }) => kind === object.manifest.kind);
      if (isServed === false && isCustom(object.manifest)) object.kindComesLater = true;
    }
    mayInstall ||=
      tasks.some(({ kind }) => kind === 'child') || objects.some(({ manifest }) => podTemplateOf(manifest));
  }
}

import { InputError } from '../../model/errors.ts';
import { listing } from '../../model/wording.ts';
import type { Package } from './package.ts';
import type { Parameter } from './parameters.ts';
import type { State } from './state.ts';
import { compareVersions } from './versions.ts';

export interface SelectedPlan {
  plan: string;
  /** The changed parameters that name the plan as their trigger. */
  triggeredBy: string[];
}

/** The plan that KUDO would run. An edit with no new version, which KUDO ignores, runs `deploy`. */
export function selectPlan(
  { operator, parameters }: Package,
  now: State,
  before: State | undefined,
  isChild = false,
): SelectedPlan {
  if (before === undefined) return { plan: 'deploy', triggeredBy: [] };
  const exists = (plan: string): boolean => Object.hasOwn(operator.plans, plan);
  const set = new Set([...now.set, ...before.set]);
  const changed = parameters.filter(
    ({ name }) => set.has(name) && Object.hasOwn(before.values, name) && now.values[name] !== before.values[name],
  );
  const triggering = changed.filter(({ trigger }) => trigger !== undefined);

  if (now.content !== before.content) {
    const order = compareVersions(now.operatorVersion, before.operatorVersion);
    if (order !== undefined && order < 0) {
      // A child goes back when its parent is rolled back.
      if (isChild) return { plan: 'deploy', triggeredBy: [] };
      const versions = `${now.operatorVersion} is older than the installed ${before.operatorVersion}`;
      throw new InputError(`version ${versions}; to go back, use verdict rollback`);
    }
    const isUpgrade = now.operatorVersion !== before.operatorVersion;
    const plan = (isUpgrade && ['upgrade', 'update'].find(exists)) || 'deploy';
    const others = triggering.filter(({ trigger }) => trigger !== 'deploy' && trigger !== plan);
    if (others.length === 0) return { plan, triggeredBy: [] };
    throw new InputError(`the changed package runs plan ${plan}, but ${triggers(others)}; apply one change at a time`);
  }

  const plans = new Set(triggering.map(({ trigger }) => trigger));
  if (plans.size > 1) throw new InputError(`${triggers(triggering)}; change them one plan at a time`);
  const [plan = changed.length > 0 && exists('update') ? 'update' : 'deploy'] = plans;
  if (!exists(plan)) throw new InputError(`${triggers(triggering)}, which the package does not have`);
  if (plan === 'cleanup') throw new InputError(`${triggers(triggering)}, which runs only on verdict delete`);
  return { plan, triggeredBy: triggering.map(({ name }) => name) };
}

function triggers(parameters: readonly Parameter[]): string {
  const phrases = parameters.map(({ name, trigger }) => `${name} triggers plan ${trigger}`);
  return listing(phrases, 6);
}

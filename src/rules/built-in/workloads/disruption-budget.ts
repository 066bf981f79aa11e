import type { BodyOf } from '../../../graph/kind.ts';
import { POD } from '../../../graph/kinds/pods.ts';
import { DISRUPTION_BUDGET } from '../../../graph/kinds/workloads.ts';
import type { Resource } from '../../../model/resource.ts';
import { conditionOf, describeCondition } from '../../conditions.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { editFix } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';
import { hasEnded } from '../pod/containers.ts';
import { unobserved } from './owned-pods.ts';

export type Budget = Resource<BodyOf<typeof DISRUPTION_BUDGET>>;

/**
 * A share or a maximum is taken of the replicas of the pods' controllers. With no controller it expects none, and allows nothing:
 * https://github.com/kubernetes/kubernetes/blob/003e86297d/pkg/controller/disruption/disruption.go
 */
export function isUncounted({ body: { status } }: Budget): boolean {
  return !status?.expectedPods && Boolean(status?.currentHealthy);
}

/** An operator that owns a budget moves its pods itself when their node is drained. */
export function allowsNoneEver(budget: Budget): boolean {
  const { currentHealthy = 0, desiredHealthy = 0, expectedPods = 0, disruptionsAllowed = 0 } = budget.body.status ?? {};
  const asksForAll = expectedPods > 0 && desiredHealthy >= expectedPods && currentHealthy >= expectedPods;
  return (asksForAll || isUncounted(budget)) && disruptionsAllowed === 0 && !budget.metadata.ownerReferences?.length;
}

function read(budget: Budget, context: Context): Finding {
  const { spec, status } = budget.body;
  const allowed = conditionOf(budget.body, 'DisruptionAllowed');
  if (allowed?.reason === 'SyncFailed') {
    return {
      state: 'struggling',
      reason: 'ReconcileError',
      message: 'Its controller cannot count its pods, so it blocks every eviction',
      since: allowed.since,
      evidence: [describeCondition(allowed)],
      fix: editFix("Use a whole number for minAvailable where the pods' owner cannot be scaled,", budget, context),
    };
  }
  const stale = unobserved(budget);
  if (stale) return stale;
  const { currentHealthy = 0, desiredHealthy = 0, expectedPods = 0, disruptionsAllowed = 0 } = status ?? {};
  if (expectedPods === 0 && currentHealthy === 0)
    return { state: 'working', reason: 'Idle', message: 'Covers no pods' };
  const message = `${currentHealthy} of its pods are healthy, and it asks for ${desiredHealthy}`;
  if (currentHealthy >= desiredHealthy) {
    // One that never will gets an advisory.
    const notes =
      disruptionsAllowed === 0 && !allowsNoneEver(budget)
        ? ['It allows no disruption now, so draining a node would hang']
        : undefined;
    return { state: 'working', reason: 'Ready', message, notes };
  }
  const pods = spec?.selector ? context.select(POD, spec.selector).filter((pod) => !hasEnded(pod)) : [];
  return {
    state: 'waiting',
    reason: 'BudgetUnmet',
    message,
    since: allowed?.since,
    fix: editFix('Run more replicas, or ask for fewer', budget, context),
    links: linksTo(pods, 'explains'),
  };
}

export const disruptionBudgetRule: Rule<Budget['body']> = {
  name: 'disruption-budget',
  kinds: [DISRUPTION_BUDGET],
  read,
};

/** A PodDisruptionBudget that will never let a pod be evicted. */

import type { BodyOf } from '../../graph/kind.ts';
import type { NODE } from '../../graph/kinds/cluster.ts';
import { POD } from '../../graph/kinds/pods.ts';
import { DAEMON_SET, DISRUPTION_BUDGET } from '../../graph/kinds/workloads.ts';
import { labelOf } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { count, listing } from '../../model/wording.ts';
import { isLive } from '../built-in/pod/containers.ts';
import { allowsNoneEver, type Budget, isUncounted } from '../built-in/workloads/disruption-budget.ts';
import type { Advisory } from '../finding.ts';
import { editFix } from '../fixes.ts';
import { type Context, EVERYWHERE } from '../rule.ts';

const loosen = (budget: Budget, context: Context): Advisory['fix'] =>
  editFix(
    isUncounted(budget)
      ? 'Use a whole number for minAvailable, which needs no controller,'
      : 'Run more pods than the budget asks for, or use maxUnavailable: 1',
    budget,
    context,
  );

export function findBlockingBudget(budget: Budget, context: Context): Advisory[] {
  if (!allowsNoneEver(budget)) return [];
  const { expectedPods = 0, desiredHealthy } = budget.body.status ?? {};
  return [
    {
      reason: 'BudgetBlocksDrain',
      message: 'Allows no disruption even when all its pods are healthy, so draining their node will hang',
      evidence: [
        isUncounted(budget)
          ? 'It finds no controller that says how many pods there should be'
          : `It covers ${count(expectedPods, 'pod')}, and asks for ${desiredHealthy}`,
      ],
      fix: loosen(budget, context),
    },
  ];
}

export function findBlockedEvictions(node: Resource<BodyOf<typeof NODE>>, context: Context): Advisory[] {
  if (!node.body.spec?.unschedulable) return [];
  const budgets = context.all(DISRUPTION_BUDGET, EVERYWHERE).filter(allowsNoneEver);
  return budgets.flatMap((budget): Advisory[] => {
    const { selector } = budget.body.spec ?? {};
    const pods = (selector ? context.select(POD, selector, budget.namespace) : []).filter(
      // A drain leaves the pods of DaemonSets where they are.
      (pod) =>
        pod.body.spec?.nodeName === node.name &&
        isLive(pod) &&
        pod.metadata.ownerReferences?.[0]?.kind !== DAEMON_SET.kind,
    );
    if (pods.length === 0) return [];
    const message = `Its drain cannot finish: ${listing(pods.map(labelOf))} in ${budget.namespace} cannot be evicted because of ${labelOf(budget)}`;
    return [{ reason: 'BudgetBlocksDrain', message, fix: loosen(budget, context) }];
  });
}

/** Which policy to change, and how. */

import { NETWORK_POLICY } from '../../graph/kinds/network.ts';
import { POD } from '../../graph/kinds/pods.ts';
import { byKey, maxBy } from '../../model/order.ts';
import { labelOf } from '../../model/ref.ts';
import { formatLabels, type Labels } from '../../model/selector.ts';
import { neighboursIn } from '../../model/spellings.ts';
import { nearMatch } from '../../model/wording.ts';
import type { Advisory } from '../finding.ts';
import { editFix } from '../fixes.ts';
import { indexOf } from '../look-ups.ts';
import type { Context } from '../rule.ts';
import { appliesTo, type Direction, type Endpoint, type NetworkPolicy, rulesOf } from './evaluate.ts';

/** A rule belongs in a policy that already allows something, and not in the one that denies all. */
export function policyToExtend(isolating: readonly NetworkPolicy[], direction: Direction): NetworkPolicy | undefined {
  return maxBy(isolating, (policy) => rulesOf(policy, direction).length);
}

export function blameMissingDns(
  policy: NetworkPolicy,
  context: Context,
): Pick<Advisory, 'diagnosis' | 'blames' | 'fix'> {
  return {
    diagnosis: 'PolicyBlocksDns',
    blames: {
      ref: policy,
      reason: 'DnsBlocked',
      message: 'Allows no DNS (UDP port 53), so the pods that it selects cannot resolve any name',
    },
    fix: editFix('Add an egress rule for port 53, UDP and TCP, to namespace kube-system,', policy, context),
  };
}

/** The labels that it would need in order to select the pod, if it is only a slip away. */
function labelsMeant({ body }: NetworkPolicy, labels: Labels): Labels | undefined {
  const wrong = Object.entries(body.spec?.podSelector?.matchLabels ?? {}).filter(
    ([key, value]) => labels[key] !== value,
  );
  const [[key, value] = ['', ''], more] = wrong;
  const own = Object.hasOwn(labels, key) ? labels[key] : undefined;
  return own !== undefined && !more && nearMatch(value, [own]) ? { [key]: own } : undefined;
}

const pairsOf = (labels: Labels = {}): string[] => Object.entries(labels).map((pair) => pair.join('='));
const pairsSelected = ({ body }: NetworkPolicy): string[] => pairsOf(body.spec?.podSelector?.matchLabels);
const policiesSelecting = indexOf(NETWORK_POLICY, 'each label', pairsSelected);

/** The policies that ask for a label that the pod lacks, and that may be a slip away from one that it has. */
function policiesAlike({ namespace, labels }: Endpoint, context: Context): NetworkPolicy[] {
  const neighboursOf = context.memo(NETWORK_POLICY, 'spellings of labels', namespace, () =>
    neighboursIn([...new Set(context.all(NETWORK_POLICY, namespace).flatMap(pairsSelected))]),
  );
  const own = pairsOf(labels);
  const alike = [...new Set(own.flatMap(neighboursOf))].filter((pair) => !own.includes(pair));
  return [...new Set(alike.flatMap((pair) => policiesSelecting(pair, context, namespace)))].sort(byKey);
}

/** A policy that allows something, selects no pod, and was most likely meant for this one. */
export function findMisspelledPolicy(
  pod: Endpoint,
  direction: Direction,
  context: Context,
): { remark: string; fix: Advisory['fix'] } | undefined {
  for (const policy of policiesAlike(pod, context)) {
    const allowsSome = appliesTo(policy, direction) && rulesOf(policy, direction).length > 0;
    const meant = allowsSome ? labelsMeant(policy, pod.labels ?? {}) : undefined;
    const selector = policy.body.spec?.podSelector ?? {};
    if (!meant || context.select(POD, selector, pod.namespace).length > 0) continue;
    return {
      remark: `${labelOf(policy)} selects no pod (did you mean ${formatLabels(meant)}?)`,
      fix: editFix(`Change the podSelector to ${formatLabels(meant)}`, policy, context),
    };
  }
  return undefined;
}

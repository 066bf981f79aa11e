/** How a selector that matches no pod differs from the labels that there are. */

import { POD } from '../../../graph/kinds/pods.ts';
import { DAEMON_SET, DEPLOYMENT, STATEFUL_SET } from '../../../graph/kinds/workloads.ts';
import { labelOf } from '../../../model/ref.ts';
import type { Labels } from '../../../model/selector.ts';
import { listing } from '../../../model/wording.ts';
import type { Context } from '../../rule.ts';

/** `; did you mean app=web?`, or nothing. */
export function typoHint(selector: Labels, context: Context): string {
  const pods = context.podLabels(POD);
  for (const [label, value] of Object.entries(selector)) {
    const match = pods.nearValue(label, value);
    if (match && pods.matching({ [label]: value }).length === 0) return `; did you mean ${label}=${match}?`;
  }
  return '';
}

/** `; the pods of Deployment/web have no label tier`, where a workload has the Service's name. */
export function namesakeHint(name: string, selector: Labels, context: Context): string {
  const workload = context.get(DEPLOYMENT, name) ?? context.get(STATEFUL_SET, name) ?? context.get(DAEMON_SET, name);
  const labels = workload?.body.spec?.template?.metadata?.labels;
  if (!workload || !labels) return '';
  const misses = Object.entries(selector).filter(([label, value]) => labels[label] !== value);
  const differences = misses.map(([label, value]) => {
    if (Object.hasOwn(labels, label)) return `${label}=${labels[label]}`;
    const otherKey = Object.keys(labels).find((key) => labels[key] === value && !Object.hasOwn(selector, key));
    return otherKey ? `${otherKey}=${value} but no label ${label}` : `no label ${label}`;
  });
  return differences.length > 0 ? `; the pods of ${labelOf(workload)} have ${listing(differences)}` : '';
}

/** What an object counts for in a ResourceQuota, and how full that quota is. */

import type { QuotaBody } from '../graph/kinds/configuration.ts';
import type { PodSpec } from '../graph/kinds/pods.ts';
import type { PvcSpec } from '../graph/kinds/storage.ts';
import { parseQuantity } from '../model/quantity.ts';
import { type Amounts, parseAmounts, podResources } from './requests.ts';

export interface QuotaUse {
  resource: string;
  used: number;
  hard: number;
}

/** What a pod counts for, under every name that a quota may give it. */
export function podUsage(spec: PodSpec): Amounts {
  const usage: Amounts = new Map(['pods', 'count/pods'].map((name) => [name, 1]));
  for (const [resource, amount] of podResources(spec, 'requests'))
    usage.set(resource, amount).set(`requests.${resource}`, amount);
  for (const [resource, amount] of podResources(spec, 'limits')) usage.set(`limits.${resource}`, amount);
  return usage;
}

export function pvcUsage({ storageClassName, resources }: PvcSpec): Amounts {
  const size = parseQuantity(resources?.requests?.storage) ?? 0;
  const usage: Amounts = new Map([['count/persistentvolumeclaims', 1]]);
  for (const prefix of storageClassName ? ['', `${storageClassName}.storageclass.storage.k8s.io/`] : [''])
    usage.set(`${prefix}persistentvolumeclaims`, 1).set(`${prefix}requests.storage`, size);
  return usage;
}

/** Each resource that the quota limits. */
export function quotaUses({ spec, status }: QuotaBody): QuotaUse[] {
  const used = parseAmounts(status?.used);
  const limits = [...parseAmounts(spec?.hard ?? status?.hard)];
  return limits.map(([resource, hard]) => ({ resource, hard, used: used.get(resource) ?? 0 }));
}

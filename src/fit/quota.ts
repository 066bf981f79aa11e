/** Whether a ResourceQuota admits an object. */

import type { QuotaBody } from '../graph/kinds/configuration.ts';
import type { PodSpec } from '../graph/kinds/pods.ts';
import type { PvcSpec } from '../graph/kinds/storage.ts';
import { parseQuantity } from '../model/quantity.ts';
import { type Amounts, parseAmounts, podResources, sum } from './requests.ts';

export interface QuotaUse {
  resource: string;
  used: number;
  hard: number;
}

export interface QuotaExcess extends QuotaUse {
  requested: number;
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

/** The resources that this usage would take over the quota. A quota with scopes may not apply, so none is claimed. */
export function quotaExcesses(quota: QuotaBody, usage: Amounts): QuotaExcess[] {
  if (quota.spec?.scopes?.length || quota.spec?.scopeSelector) return [];
  return quotaUses(quota)
    .map((use) => ({ ...use, requested: usage.get(use.resource) ?? 0 }))
    .filter(({ requested, used, hard }) => requested > 0 && sum(used, requested) > hard);
}

/**
 * A ResourceQuota's refusal, in the words of
 * https://github.com/kubernetes/apiserver/blob/24a394e516/pkg/admission/plugin/resourcequota/controller.go
 */

import { type QuotaUse, quotaUses } from '../../../fit/quota.ts';
import { type Amounts, parseAmounts, sum } from '../../../fit/requests.ts';
import { RESOURCE_QUOTA } from '../../../graph/kinds/configuration.ts';
import { formatQuantity } from '../../../model/quantity.ts';
import type { FixStep } from '../../../model/report.ts';
import type { Resource } from '../../../model/resource.ts';
import { numberAt } from '../../../model/untrusted.ts';
import { listing } from '../../../model/wording.ts';
import type { Finding } from '../../finding.ts';
import { editFix, kubectl } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { editedAt } from '../../timestamps.ts';

/** One list of `requested: cpu=1,memory=1Gi, used: …, limited: …`. */
function amountsAfter(label: string, why: string): Amounts {
  const list = why.split(`${label}: `)[1]?.split(/,?\s/)[0] ?? '';
  return parseAmounts(Object.fromEntries(list.split(',').flatMap((pair) => (pair ? [pair.split('=')] : []))));
}

interface QuotaExcess extends QuotaUse {
  requested: number;
}

function excessesIn(why: string): QuotaExcess[] {
  const used = amountsAfter('used', why);
  const hard = amountsAfter('limited', why);
  return [...amountsAfter('requested', why)].map(([resource, requested]) => ({
    resource,
    requested,
    used: used.get(resource) ?? 0,
    hard: hard.get(resource) ?? 0,
  }));
}

function describeExcess({ resource, requested, used, hard }: QuotaExcess): string {
  const amount = (value: number): string => formatQuantity(resource, value);
  return `${resource} has ${amount(used)} of ${amount(hard)} in use, and each needs ${amount(requested)} more`;
}

/** Enough for every replica that is still missing. */
function raiseFix(owner: Resource<unknown>, name: string, excesses: QuotaExcess[], context: Context): FixStep {
  const missing = (numberAt(owner.body, 'spec', 'replicas') ?? 0) - (numberAt(owner.body, 'status', 'replicas') ?? 0);
  const needed = excesses.map(({ resource, requested, used }) => [
    resource,
    formatQuantity(resource, sum(used, requested * Math.max(1, missing)), Math.ceil),
  ]);
  const text = `Use less in this namespace, or raise ${listing(needed.map((pair) => pair.join(' to ')))}`;
  const quota = context.get(RESOURCE_QUOTA, name);
  const edit = quota && editFix(text, quota, context);
  if (edit && (!edit.command || quota.metadata.ownerReferences?.length)) return edit;
  const patch = JSON.stringify({ spec: { hard: Object.fromEntries(needed) } });
  const command = kubectl(context, ['patch', `resourcequota/${name}`, '--type=merge', '-p', patch], owner.namespace);
  return { text: `${text} in ResourceQuota/${name}`, command };
}

/** A controller tries again only after a growing pause, so its refusal outlasts a quota that has room again. */
function readRoom(name: string, excesses: QuotaExcess[], context: Context): Finding | undefined {
  const quota = context.get(RESOURCE_QUOTA, name);
  const uses = quota ? quotaUses(quota.body) : [];
  const hasRoom = ({ resource, requested }: QuotaExcess): boolean =>
    uses.some((use) => use.resource === resource && sum(use.used, requested) <= use.hard);
  if (!quota || !excesses.every(hasRoom)) return undefined;
  const message = `Waits for its controller to notice that ResourceQuota ${name} has room now`;
  return { state: 'slow', reason: 'Starting', message, since: editedAt(quota) };
}

/** Refusals that are not about amounts. */
function readUncounted(owner: Resource<unknown>, why: string, context: Context): Finding | undefined {
  const fresh = /status unknown for quota: ([^,\s]+)/.exec(why)?.[1];
  if (fresh) {
    return {
      state: 'struggling',
      reason: 'CreateRefused',
      message: `ResourceQuota ${fresh} admits nothing until its usage has been counted`,
      fix: {
        text: 'If its usage stays empty, check kube-controller-manager',
        command: kubectl(context, ['describe', 'resourcequota', fresh], owner.namespace),
      },
    };
  }
  const scopes = /insufficient quota to match these scopes: (.{1,300})/.exec(why)?.[1];
  if (scopes === undefined) return undefined;
  return {
    state: 'blocked',
    reason: 'CreateRefused',
    message: `The cluster admits its pods only under a ResourceQuota with the scopes ${scopes}`,
    fix: editFix('Create a ResourceQuota with those scopes, or take the pods out of them', owner, context),
  };
}

export function readQuotaRefusal(owner: Resource<unknown>, why: string, context: Context): Finding | undefined {
  const name = /(?:exceeded|failed) quota: ([^,:\s]+)/.exec(why)?.[1];
  if (name === undefined) return readUncounted(owner, why, context);
  const refused = why.includes('persistentvolumeclaims "') ? 'PVCs' : 'pods';
  const finding: Finding = {
    state: 'blocked',
    reason: 'QuotaExceeded',
    message: `ResourceQuota ${name} admits no more of its ${refused}`,
    fix: {
      text: `Raise ResourceQuota ${name}, or make the pods ask for less`,
      command: kubectl(context, ['describe', 'resourcequota', name], owner.namespace),
    },
  };
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/quota/v1/evaluator/core/pods.go
  const unset = why.split('must specify ')[1];
  if (unset !== undefined) {
    const resources = listing(
      unset.split('; ').map((part) => part.split(' ')[0] ?? ''),
      4,
    );
    return {
      ...finding,
      diagnosis: 'QuotaNeedsResources',
      message: `ResourceQuota ${name} refuses its pods, as they do not set ${resources}`,
      fix: editFix(`Set ${resources} for every container`, owner, context),
    };
  }
  const excesses = excessesIn(why);
  if (excesses.length === 0) return finding;
  return (
    readRoom(name, excesses, context) ?? {
      ...finding,
      diagnosis: 'QuotaExhausted',
      message: `${finding.message}: ${excesses.map(describeExcess).join('; ')}`,
      fix: raiseFix(owner, name, excesses, context),
    }
  );
}

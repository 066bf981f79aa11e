import { type Kind, kindOf } from '../../../graph/kind.ts';
import { INGRESS, SERVICE } from '../../../graph/kinds/network.ts';
import { PVC } from '../../../graph/kinds/storage.ts';
import { CRON_JOB, DAEMON_SET, DEPLOYMENT, JOB, STATEFUL_SET } from '../../../graph/kinds/workloads.ts';
import type { Ref } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { at, listAt, textAt } from '../../../model/untrusted.ts';
import { type Finding, type LinkRole, linksTo, withLinks } from '../../finding.ts';
import type { Context } from '../../rule.ts';

/** An id is `namespace_name_group_kind`. A colon in a name, as RBAC allows, is written as two underscores. */
function refOfEntry(entry: unknown): Ref[] {
  const [, namespace, name, group, kind] = /^([^_]*)_(.+)_([^_]*)_([^_]+)$/.exec(textAt(entry, 'id') ?? '') ?? [];
  if (!name || !kind) return [];
  const version = textAt(entry, 'v') ?? 'v1';
  const apiVersion = group ? `${group}/${version}` : version;
  return [{ apiVersion, kind, namespace: namespace || undefined, name: name.replaceAll('__', ':') }];
}

const RELEASED: Kind<unknown>[] = [DEPLOYMENT, STATEFUL_SET, DAEMON_SET, JOB, CRON_JOB, SERVICE, INGRESS, PVC];

/** Older HelmReleases have no inventory. Their labels find what they made without reading Helm's Secret. */
function labelledBy({ body, name, namespace = '' }: Resource, context: Context): Ref[] {
  const matchLabels = { 'helm.toolkit.fluxcd.io/name': name, 'helm.toolkit.fluxcd.io/namespace': namespace };
  return RELEASED.flatMap((kind) =>
    context.select(kind, { matchLabels }, textAt(body, 'spec', 'targetNamespace')),
  ).filter(
    // Operators copy labels to what they make, and answer for that themselves.
    ({ metadata }) => !metadata.ownerReferences?.length && !metadata.annotations?.['helm.sh/hook'],
  );
}

function appliedBy(resource: Resource, context: Context): Ref[] {
  const entries = listAt(resource.body, 'status', 'inventory', 'entries');
  if (entries.length === 0 && resource.kind === 'HelmRelease') return labelledBy(resource, context);
  // A finished Job may have been removed by its time to live.
  const isGoneJob = (ref: Ref): boolean =>
    ref.kind === JOB.kind && !context.get(kindOf(ref.apiVersion, ref.kind), ref.name, ref.namespace);
  return entries.flatMap(refOfEntry).filter((ref) => !isGoneJob(ref));
}

const TIMED_OUT = /health ?check|time(d )?out|deadline exceeded|not ready|stalled resources|RetriesExceeded/i;

/** A broken manifest is its own cause, whatever else is wrong. A wait that ran out is explained by what it waited for. */
function roleFor({ state, reason, message, evidence = [] }: Finding): LinkRole {
  if (state === 'suspended') return 'shows';
  if (state === 'working') return 'needs';
  const isFault = reason === 'ReconcileError' || reason === 'Failed';
  return !isFault || [message, ...evidence].some((line) => TIMED_OUT.test(line)) ? 'explains' : 'watches';
}

/** Adds what a Kustomization or HelmRelease applied, unless that is in another cluster. */
export function withApplied(finding: Finding, resource: Resource, context: Context): Finding {
  if (at(resource.body, 'spec', 'kubeConfig')) {
    return { ...finding, message: `${finding.message} (unverified: it deploys to another cluster)` };
  }
  return withLinks(finding, linksTo(appliedBy(resource, context), roleFor(finding)));
}

import type { Resource } from '../model/resource.ts';
import { timeOf } from '../model/time.ts';
import { listing } from '../model/wording.ts';
import { describeEvent, warningsSince } from './events.ts';
import { type Finding, linksTo, withLinks } from './finding.ts';
import { kubectlOn } from './fixes.ts';
import type { Context } from './rule.ts';

/** Reads any object that is being deleted. */
export function readDeletion(resource: Resource<unknown>, context: Context): Finding {
  const since = timeOf(resource.metadata.deletionTimestamp);
  const finalizers = resource.metadata.finalizers ?? [];
  if (finalizers.length === 0) return { state: 'slow', reason: 'Terminating', message: 'Is being deleted', since };

  const finding: Finding = {
    state: 'slow',
    reason: 'FinalizerPending',
    message: `Its deletion is held by ${finalizers.length > 1 ? 'finalizers' : 'finalizer'} ${listing(finalizers)}`,
    since,
    evidence: warningsSince(context.events(), since).slice(-2).map(describeEvent),
  };
  if (finalizers.includes('foregroundDeletion')) return withLinks(finding, linksTo(context.ownedAtHand(), 'explains'));
  const text = `Check the controller behind ${finalizers[0]}. If it was uninstalled, remove the finalizers (warning: this skips their clean-up and can orphan what they guard)`;
  const command = kubectlOn(context, 'patch', resource, '--type=merge', '-p', '{"metadata":{"finalizers":null}}');
  return { ...finding, fix: { text, command, destructive: true } };
}

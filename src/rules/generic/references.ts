import { kindOf } from '../../graph/kind.ts';
import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { textAt } from '../../model/untrusted.ts';
import { type Finding, linksTo, withLinks } from '../finding.ts';
import { editFix } from '../fixes.ts';
import { nameHint } from '../look-ups.ts';
import type { Context } from '../rule.ts';

/** Reads a reference such as `{kind, name, namespace}`, with defaults for what it leaves out. Gives one or none. */
export function refIn(reference: unknown, defaults: Partial<Ref>): Ref[] {
  const group = textAt(reference, 'group') ?? textAt(reference, 'apiGroup');
  const isUsualGroup = group === undefined || defaults.apiVersion?.startsWith(`${group}/`);
  const apiVersion = textAt(reference, 'apiVersion') ?? (isUsualGroup ? defaults.apiVersion : `${group}/v1`);
  const kind = textAt(reference, 'kind') ?? defaults.kind;
  const name = textAt(reference, 'name') ?? defaults.name;
  const namespace = textAt(reference, 'namespace') ?? defaults.namespace;
  return apiVersion && kind && name ? [{ apiVersion, kind, namespace, name }] : [];
}

/** The finding's new part, if the target is provably absent. */
export function missingDependency(target: Ref, resource: Resource, context: Context): Partial<Finding> | undefined {
  const kind = kindOf(target.apiVersion, target.kind);
  if (context.get(kind, target.name, target.namespace) || !context.isListed(kind, target.namespace)) return undefined;
  return {
    state: 'blocked',
    reason: 'DependencyMissing',
    message: `${target.kind} ${target.name} does not exist${nameHint(kind, target.name, context, target.namespace)}`,
    fix: editFix(`Create ${target.kind} ${target.name}, or correct the name`, resource, context),
  };
}

/** Blames what an unhealthy object depends on, where that has failed or is provably absent. */
export function withDependencies(finding: Finding, targets: Ref[], resource: Resource, context: Context): Finding {
  if (finding.state === 'working' || finding.state === 'suspended') return finding;
  const absence = targets
    .map((target) => missingDependency(target, resource, context))
    .find((found) => found !== undefined);
  return withLinks({ ...finding, ...absence }, linksTo(targets, 'explains'));
}

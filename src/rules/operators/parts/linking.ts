import { maxBy } from '../../../model/order.ts';
import { type Ref, refKey } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { type Finding, type Link, linksTo, withLinks } from '../../finding.ts';
import type { KindConventions } from '../../generic/conventions.ts';
import { missingDependency } from '../../generic/references.ts';
import type { Context } from '../../rule.ts';
import { createdAt, editedAt } from '../../timestamps.ts';

/** A schedule is as well as the last of its runs that ended, unless that was before this deploy. */
export function lastRunLink(ended: readonly Resource<unknown>[], context: Context, { state }: Finding): Link[] {
  const run = maxBy(ended, (candidate) => createdAt(candidate) ?? 0);
  if (!run || state === 'suspended') return [];
  return [{ to: run, role: (createdAt(run) ?? Infinity) >= (context.settings.runsSince ?? 0) ? 'watches' : 'shows' }];
}

/** An `amend` for a route, which serves nothing without what it names, whatever its own status says. */
export function servedThrough(
  targetsOf: (route: Resource, context: Context) => Ref[],
): NonNullable<KindConventions['amend']> {
  return (finding, route, context) => {
    const targets = [...new Map(targetsOf(route, context).map((target) => [refKey(target), target])).values()];
    const absence = targets
      .map((target) => missingDependency(target, route, context))
      .find((found) => found !== undefined);
    if (absence) return { ...finding, ...absence, since: editedAt(route) };
    return withLinks(finding, linksTo(targets, 'needs'));
  };
}

import { kindOf } from '../../../graph/kind.ts';
import { labelOf, type Ref } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { flagAt, listAt } from '../../../model/untrusted.ts';
import { conditionOf } from '../../conditions.ts';
import type { Finding } from '../../finding.ts';
import { editFix } from '../../fixes.ts';
import { refIn } from '../../generic/references.ts';
import type { Context } from '../../rule.ts';

/** Its `dependsOn`, while it waits for them. Once it is past them, they have no bearing on it. */
export function awaitedBy({ body, apiVersion, kind, namespace }: Resource): Ref[] {
  if (conditionOf(body, 'Ready')?.reason !== 'DependencyNotReady') return [];
  return listAt(body, 'spec', 'dependsOn').flatMap((other) => refIn(other, { apiVersion, kind, namespace }));
}

export function awaitedAtHand(resource: Resource, context: Context): Resource[] {
  const kind = kindOf(resource.apiVersion, resource.kind);
  return awaitedBy(resource).flatMap(({ name, namespace }) => context.get(kind, name, namespace) ?? []);
}

/** Every waiting object searches, so each stops here. A cycle that is not found still fails at its deadline. */
const MOST_SEARCHED = 100;

/** The names along the shortest chain of waits that leads back to the object. */
function cycleFrom(start: Resource, context: Context): string[] | undefined {
  const reached = new Map([[start.key, { resource: start, names: [start.name] }]]);
  for (const { resource, names } of reached.values()) {
    for (const next of awaitedAtHand(resource, context)) {
      if (next.key === start.key) return [...names, next.name];
      if (reached.has(next.key) || reached.size === MOST_SEARCHED) continue;
      reached.set(next.key, { resource: next, names: [...names, next.name] });
    }
  }
  return undefined;
}

/** Names a wait that cannot end although nothing has failed. */
export function withDeadlock(finding: Finding, resource: Resource, context: Context): Finding {
  if (finding.state !== 'slow') return finding;
  const blocked = { ...finding, state: 'blocked', reason: 'ReconcileError' } as const;
  const suspended = awaitedAtHand(resource, context).find(
    ({ body }) => flagAt(body, 'spec', 'suspend') && !conditionOf(body, 'Ready')?.holds,
  );
  if (suspended) {
    const message = `Waits for ${labelOf(suspended)}, which was suspended before it became ready`;
    return { ...blocked, message, fix: editFix('Remove spec.suspend', suspended, context) };
  }
  const cycle = cycleFrom(resource, context);
  if (!cycle) return finding;
  const message = `Its dependsOn is a cycle: ${cycle.join(' → ')}`;
  return { ...blocked, message, fix: editFix('Take one step of the cycle out of dependsOn', resource, context) };
}

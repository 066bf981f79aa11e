import type { Resource } from '../../model/resource.ts';
import { latest } from '../../model/time.ts';
import { fieldsAt, numberAt } from '../../model/untrusted.ts';
import type { Condition } from '../conditions.ts';
import type { Finding } from '../finding.ts';
import { staleStatus } from '../timestamps.ts';
import type { KindConventions } from './conventions.ts';

/** A generation of 0 is a field that was never set. One above the object's is a hash that has only digits. */
export function isCurrent({ generation }: Condition, { metadata }: Resource): boolean {
  return !generation || generation >= (metadata.generation ?? 0);
}

const OTHER_NAME = /^(last|(last)?(observed|reconciled|applied|synced|processed))Generation$/i;

/** Other names for `observedGeneration`, which a failed attempt seldom moves. */
function stalenessByOtherName(resource: Resource): Finding | undefined {
  const status = fieldsAt(resource.body, 'status');
  const names = Object.keys(status).filter((name) => name !== 'observedGeneration' && OTHER_NAME.test(name));
  return staleStatus(resource, latest(names.map((name) => numberAt(status, name))));
}

/** A finding, if nothing in the status, or not the condition that sums it up, was written for this generation. */
function stalenessAsWritten(resource: Resource, conditions: readonly Condition[]): Finding | undefined {
  const ofConditions = latest(conditions.map(({ generation }) => generation || undefined));
  const ofStatus = numberAt(resource.body, 'status', 'observedGeneration');
  const named = (name: string): Condition | undefined => conditions.find(({ type }) => type === name);
  const ready = named('Ready') ?? (ofStatus === undefined ? named('Available') : undefined);
  if (ready?.holds && !isCurrent(ready, resource)) return staleStatus(resource, ready.generation);
  // Many controllers move `status.observedGeneration` only on success, but date the conditions that tell of failure.
  return staleStatus(resource, latest([ofStatus, ofConditions]));
}

/** A finding, if the status is no evidence about the present spec. */
export function staleness(
  resource: Resource,
  { conditions, hasFault }: { conditions: readonly Condition[]; hasFault: boolean },
  { generation }: KindConventions,
): Finding | undefined {
  if (generation === 'lags') return undefined;
  if (!hasFault) return stalenessAsWritten(resource, conditions) ?? stalenessByOtherName(resource);
  // A fault in an object that was never changed can only be about the present spec.
  const isAboutNow = generation === 'moves-on-success' || resource.metadata.generation === 1;
  return isAboutNow ? undefined : stalenessAsWritten(resource, conditions);
}

import type { Resource } from '../../model/resource.ts';
import { earliest, latest, SECOND, timeOf } from '../../model/time.ts';
import { fieldsAt } from '../../model/untrusted.ts';
import { firstSeen, warningsSince } from '../events.ts';
import type { Context } from '../rule.ts';
import { createdAt } from '../timestamps.ts';
import { isFault, isHealthyLevel, type Signal, type SignalLevel } from './signal.ts';

/** When someone last changed it. What its own operator writes, such as a note of each retry, is no change. */
export function changedAt(resource: Resource<unknown>): number | undefined {
  const writes = resource.metadata.managedFields ?? [];
  const operators = new Set(writes.filter(({ subresource }) => subresource === 'status').map(({ manager }) => manager));
  const edits = writes.filter(({ manager }) => !operators.has(manager));
  return latest([createdAt(resource), ...edits.map(({ time }) => timeOf(time))]);
}

const SAME_WRITE = 5 * SECOND;
const DEEPEST = 4;

/** Whether a status has a field that each write moves: the time of the write, or a count of attempts. */
function hasHeartbeat(value: unknown, written: number, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return Math.abs((timeOf(value) ?? 0) - written) <= SAME_WRITE;
  const beats = ([key, field]: [string, unknown]): boolean =>
    /retr(y|ies)|attempts|failures|restart/i.test(key) || hasHeartbeat(field, written, depth + 1);
  return depth < DEEPEST && Object.entries(value).some(beats);
}

/** A bare phase has no time. But a status with no heartbeat is written only when it changes. */
function statusChangedAt(resource: Resource): number | undefined {
  const writes = (resource.metadata.managedFields ?? []).filter(({ subresource }) => subresource === 'status');
  const written = latest(writes.map(({ time }) => timeOf(time)));
  if (written === undefined || hasHeartbeat(fieldsAt(resource.body, 'status'), written)) return undefined;
  return latest([written, changedAt(resource)]);
}

/** When the object last made progress, if its status shows that. */
export function lastProgressAt(
  level: SignalLevel,
  signals: readonly Signal[],
  resource: Resource,
  context: Context,
): number | undefined {
  const alike = signals.filter((signal) => (isFault(level) ? isFault(signal.level) : !isHealthyLevel(signal.level)));
  const began = earliest(alike.map(({ since }) => since));
  if (isFault(level)) {
    // A retry can flip a condition, but a warning that is still being repeated keeps the time of the first failure.
    const warned = firstSeen(warningsSince(context.events(), began ?? changedAt(resource)));
    const first = earliest([began, warned]);
    return first === undefined ? statusChangedAt(resource) : latest([first, changedAt(resource)]);
  }
  if (began === undefined) return statusChangedAt(resource);
  const steps = signals.filter((signal) => isHealthyLevel(signal.level)).map(({ since }) => since);
  return latest([began, changedAt(resource), ...steps]);
}

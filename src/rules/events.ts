import type { KubeEvent } from '../graph/event.ts';
import { earliest, SECOND } from '../model/time.ts';

/** Most event times are cut to whole seconds. */
const PRECISION = SECOND;

/** The events that were last seen at or after a time. Earlier ones are about a problem that is over. */
export function eventsSince(events: readonly KubeEvent[], time: number | undefined): KubeEvent[] {
  return events.filter(({ last }) => (last ?? Infinity) > (time ?? 0) - PRECISION);
}

export function warningsSince(events: readonly KubeEvent[], time: number | undefined): KubeEvent[] {
  return eventsSince(events, time).filter(({ isWarning }) => isWarning);
}

export function withReason(events: readonly KubeEvent[], ...reasons: string[]): KubeEvent[] {
  return events.filter(({ reason }) => reasons.includes(reason));
}

export function firstSeen(events: readonly KubeEvent[]): number | undefined {
  return earliest(events.map(({ first }) => first));
}

/** The message as its writer worded it. After ten that differ only in their text, the client adds a prefix. */
export function textOf({ message }: KubeEvent): string {
  return message.replace(/^\(combined from similar events\): /, '');
}

/** `Event FailedMount (4 times): message`, as a line of evidence. */
export function describeEvent(event: KubeEvent): string {
  const { reason, count } = event;
  return `Event ${reason}${count > 1 ? ` (${count} times)` : ''}: ${textOf(event)}`;
}

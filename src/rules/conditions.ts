import { timeOf } from '../model/time.ts';
import { at, flagAt, listAt, numberAt, textAt } from '../model/untrusted.ts';

export interface Condition {
  type: string;
  /** Undefined for `Unknown`, and where the condition has no status. */
  holds?: boolean;
  reason?: string;
  message?: string;
  since?: number;
  generation?: number;
  /** The entry as written, for fields of an operator's own. */
  entry: unknown;
}

/** Reads a list of conditions, by default `status.conditions`. */
export function conditionsOf(body: unknown, path: string[] = ['status', 'conditions']): Condition[] {
  return listAt(body, ...path).flatMap((entry) => {
    const type = textAt(entry, 'type');
    if (type === undefined) return [];
    return {
      type,
      holds: flagAt(entry, 'status'),
      reason: textAt(entry, 'reason'),
      message: textAt(entry, 'message'),
      since: timeOf(at(entry, 'lastTransitionTime')),
      generation: numberAt(entry, 'observedGeneration'),
      entry,
    };
  });
}

export function conditionOf(body: unknown, type: string): Condition | undefined {
  const entry = listAt(body, 'status', 'conditions').find((candidate) => textAt(candidate, 'type') === type);
  return entry === undefined ? undefined : conditionsOf([entry], [])[0];
}

/** `Ready=False (Reason): message`, as a line of evidence. */
export function describeCondition({ type, holds, reason, message }: Condition): string {
  const status = { true: 'True', false: 'False', undefined: 'Unknown' }[`${holds}` as const];
  return `${type}=${status}${reason ? ` (${reason})` : ''}${message ? `: ${message}` : ''}`;
}

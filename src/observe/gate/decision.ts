import type { Judgement } from '../../judge/judgement.ts';
import { hasNoStatus, overallStatus } from '../../judge/report-of.ts';
import { isWell } from '../../model/status.ts';
import type { Mending, Reprieve } from './mending.ts';

/**
 * - `paused`: all else works, but a rollout is paused with its new revision undelivered.
 * - `undecided`: what remains has no status or cannot be seen, and waiting would not change that.
 */
export type Decision = 'passed' | 'failed' | 'paused' | 'undecided';

export interface Policy {
  /** Wait for the targets to go. */
  forDeletion?: boolean;
  /** False waits out the timeout after a failure. */
  failFast?: boolean;
  allowPaused?: boolean;
  /** Objects with no status keep the wait from passing. */
  strict?: boolean;
}

export function decide(
  judgements: readonly Judgement[],
  { failFast = true, allowPaused, strict, forDeletion }: Policy,
  mending: Mending,
  now: number,
): { decision?: Decision; reprieve?: Reprieve } {
  if (judgements.length === 0) return forDeletion ? { decision: 'passed' } : {};
  const counted = judgements.filter(({ ignored }) => !ignored);
  if (isWell(overallStatus(judgements, strict))) {
    return { decision: !allowPaused && counted.some(({ undelivered }) => undelivered) ? 'paused' : 'passed' };
  }
  const failures = counted.filter(({ status }) => status === 'Degraded');
  if (failures.length > 0) {
    if (!failFast) return {};
    const reprieves = failures.map((failure) => mending.reprieveFor(failure, now));
    if (reprieves.includes(undefined)) return { decision: 'failed' };
    return { reprieve: reprieves.filter((one) => one !== undefined).sort((a, b) => a.until - b.until || 0)[0] };
  }
  const isAtRest = (one: Judgement): boolean =>
    isWell(one.status) || hasNoStatus(one) || (one.reason === 'NotSeen' && one.rule !== 'presence');
  return counted.every(isAtRest) ? { decision: 'undecided' } : {};
}

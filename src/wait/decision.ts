import { hasNoStatus, overallStatus } from '../judge/build-report.ts';
import type { Judgement } from '../judge/judgement.ts';
import { isHealthyOrSuspended } from '../model/status.ts';
import type { Extension, RecoveryTracker } from './recovery-tracker.ts';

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
  recovery: RecoveryTracker,
  now: number,
): { decision?: Decision; extension?: Extension } {
  if (judgements.length === 0) return forDeletion ? { decision: 'passed' } : {};
  const counted = judgements.filter(({ ignored }) => !ignored);
  if (isHealthyOrSuspended(overallStatus(judgements, strict))) {
    return { decision: !allowPaused && counted.some(({ undelivered }) => undelivered) ? 'paused' : 'passed' };
  }
  const failures = counted.filter(({ status }) => status === 'Degraded');
  if (failures.length > 0) {
    if (!failFast) return {};
    const extensions = failures.map((failure) => recovery.extensionFor(failure, now));
    if (extensions.includes(undefined)) return { decision: 'failed' };
    return { extension: extensions.filter((one) => one !== undefined).sort((a, b) => a.until - b.until || 0)[0] };
  }
  const isAtRest = (one: Judgement): boolean =>
    isHealthyOrSuspended(one.status) || hasNoStatus(one) || (one.reason === 'NotSeen' && !one.absence);
  return counted.every(isAtRest) ? { decision: 'undecided' } : {};
}

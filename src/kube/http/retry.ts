import { pause, type Signals } from '../../async/abort.ts';
import { ApiError, ConnectionError, hasCode, isTransient } from '../errors.ts';
import { backoff, type RequestTiming } from './timing.ts';

export interface RetryPolicy {
  /** Whether the request may be sent again when it may already have taken effect. */
  repeatable: boolean;
  /** Whether the server has ever answered. One that has is given time to restart. */
  known: boolean;
  timing: RequestTiming;
  signals: Signals;
}

const TRIES = { strangeServer: 3, serverError: 6, connection: 9 };
const LONGEST_PAUSE_MS = 4000;

/** Runs `attempt` until it succeeds, or its failure is one that trying again will not fix. */
export async function withRetries<T>(attempt: (stalls: number) => Promise<T>, policy: RetryPolicy): Promise<T> {
  const { timing } = policy;
  const started = performance.now();
  let stalls = 0;
  for (let failures = 1; ; failures++) {
    try {
      return await attempt(stalls);
    } catch (error) {
      const elapsed = performance.now() - started;
      const asked = error instanceof ApiError ? (error.retryAfterMs ?? 0) : 0;
      const wait = Math.max(asked, backoff(timing.backoff, failures, LONGEST_PAUSE_MS));
      if (failures >= triesFor(error, elapsed, policy) || elapsed + wait > timing.retryFor) throw error;
      if (error instanceof ConnectionError && error.fault === 'stalled') stalls++;
      await pause(wait, policy.signals);
    }
  }
}

function triesFor(error: unknown, elapsed: number, { repeatable, known, timing }: RetryPolicy): number {
  // A throttled request was turned away before anything was done.
  if (hasCode(error, 429)) return Number.POSITIVE_INFINITY;
  if (!isTransient(error)) return 1;
  if (!(error instanceof ConnectionError)) return repeatable ? TRIES.serverError : 1;
  if (error.fault !== 'refused' && !repeatable) return 1;
  if (known) return TRIES.connection;
  if (error.fault === 'broken') return TRIES.serverError;
  if (error.fault === 'stalled') return 2;
  return elapsed < timing.connect ? TRIES.strangeServer : 1;
}

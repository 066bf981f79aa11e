import { InputError } from '../model/errors.ts';
import type { Report } from '../model/report.ts';
import { MINUTE } from '../model/time.ts';
import { type Change, changeTracker } from '../report/changes.ts';
import type { CheckOptions } from './check.ts';
import { parseQuery } from './cluster-options.ts';
import { openClient } from './open-client.ts';
import { parseJudging, requireSpan } from './options.ts';

export interface WaitOptions extends CheckOptions {
  /** In milliseconds, or Infinity. 15 minutes by default. */
  timeout?: number;
  /** How long a new container with no probe must stay up. 10 s by default. */
  settle?: number;
  for?: 'healthy' | 'delete';
  /** The commit or chart version that the Argo CD and Flux objects among the targets must have delivered. */
  revision?: string;
  /** Pass a rollout that is paused with its new revision undelivered. */
  allowPaused?: boolean;
  /** False waits out the timeout after a failure. */
  failFast?: boolean;
  /** False probes no ports, certificates or webhooks. */
  probe?: boolean;
  /** Hears of each object whose verdict changes, with the whole report at that time. */
  onChange?(change: Change, report: Report): void;
}

export interface WaitResult extends Report {
  /** Only `passed` is success. */
  outcome: 'passed' | 'failed' | 'paused' | 'undecided' | 'timeout';
}

/**
 * Waits until things really serve or are known to have failed, as `verdict wait` does. A failure is a result, not an error.
 *
 * @example
 * const { outcome, resources } = await wait({ targets: ['helm/shop'], namespace: 'shop', timeout: 300_000 });
 */
export async function wait(options: WaitOptions = {}): Promise<WaitResult> {
  if (![undefined, 'healthy', 'delete'].includes(options.for))
    throw new InputError(`for must be "healthy" or "delete", not ${String(options.for)}`);
  const changesIn = changeTracker();
  const onChange = (report: Report): void => {
    for (const change of changesIn(report)) options.onChange?.(change, report);
  };
  const request = {
    ...options,
    ...parseJudging(options),
    ...parseQuery(options),
    timeout: requireSpan('timeout', options.timeout) ?? 15 * MINUTE,
    settle: requireSpan('settle', options.settle),
    onChange: options.onChange && onChange,
  };
  const { runWait } = await import('../wait/run-wait.ts');
  const client = await openClient(options);
  const { outcome, trouble, report } = await runWait(client, request).finally(() => client.close());
  if (outcome === 'stopped') throw options.signal?.reason;
  if (trouble) throw trouble;
  return { ...report, outcome };
}

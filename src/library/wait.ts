import { buildReport } from '../judge/build-report.ts';
import { InputError } from '../model/errors.ts';
import type { Report } from '../model/report.ts';
import { MINUTE } from '../model/time.ts';
import { type Change, changeTracker } from '../report/changes.ts';
import { DEFAULT_SETTINGS } from '../rules/settings.ts';
import type { Progress } from '../wait/wait.ts';
import type { CheckOptions } from './check.ts';
import { selectionOf } from './cluster-options.ts';
import { requireSpan, ruleBookOf, settingsOf } from './options.ts';

export interface WaitOptions extends CheckOptions {
  /** In milliseconds, or Infinity. 15 minutes by default. */
  timeout?: number;
  /** How long a new container with no probe must stay up. 10 s by default. */
  settle?: number;
  for?: 'healthy' | 'delete';
  /** The commit that the Argo CD Applications among the targets must have synced. */
  revision?: string;
  /** Pass a rollout that is paused with its new revision undelivered. */
  allowPaused?: boolean;
  /** False waits out the timeout after a failure. */
  failFast?: boolean;
  /** False sends no dry runs. */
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
  const { kubeconfig, context, signal, strict, revision, allowPaused, failFast, logs } = options;
  if (![undefined, 'healthy', 'delete'].includes(options.for))
    throw new InputError(`for must be "healthy" or "delete", not ${String(options.for)}`);
  const timeout = requireSpan('timeout', options.timeout) ?? 15 * MINUTE;
  const settle = requireSpan('settle', options.settle) ?? DEFAULT_SETTINGS.settle;
  const [rules, settings] = [ruleBookOf(options), { ...settingsOf(options), settle, probes: options.probe !== false }];
  const changesIn = changeTracker();
  const tell = ({ judgements, now, warnings }: Progress): void => {
    const report = buildReport(judgements, { now, warnings, strict });
    for (const change of changesIn(report)) options.onChange?.(change, report);
  };
  const [{ connect }, { waitOnce }, { reportOfWait }] = await Promise.all([
    import('../kube/client.ts'),
    import('../wait/wait-once.ts'),
    import('../wait/wait.ts'),
  ]);
  const client = await connect({ kubeconfig, context });
  try {
    const waited = await waitOnce(client, selectionOf(options, client.namespace), {
      ...{ rules, settings, strict, timeout, revision, allowPaused, failFast, logs, signal },
      forDeletion: options.for === 'delete',
      onChange: options.onChange && tell,
    });
    if (waited.outcome === 'stopped') throw signal?.reason;
    if (waited.trouble) throw waited.trouble;
    return { ...reportOfWait(waited, strict), outcome: waited.outcome };
  } finally {
    client.close();
  }
}

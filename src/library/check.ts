import { buildReport } from '../judge/build-report.ts';
import type { Report } from '../model/report.ts';
import { type ClusterOptions, parseQuery } from './cluster-options.ts';
import { openClient } from './open-client.ts';
import { type JudgingOptions, parseJudging } from './options.ts';

export interface CheckOptions extends ClusterOptions, JudgingOptions {
  /** Probe Services' ports, served certificates, webhooks, APIServices and CRDs. */
  probe?: boolean;
  /** False leaves containers' log lines out of the evidence. */
  logs?: boolean;
}

/**
 * Judges objects on a cluster, once, as `verdict check` does.
 *
 * @example
 * const { status, resources } = await check({ targets: ['deploy/web'], namespace: 'shop' });
 */
export async function check(options: CheckOptions = {}): Promise<Report> {
  const { probe, logs = true, signal } = options;
  const request = { ...parseJudging(options), ...parseQuery(options), probe, logs, signal };
  const { checkLive } = await import('../check/check-live.ts');
  const client = await openClient(options);
  const result = await checkLive(client, request).finally(() => client.close());
  return buildReport(result.judgements, result);
}

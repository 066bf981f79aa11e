import { buildReport } from '../judge/build-report.ts';
import type { Report } from '../model/report.ts';
import type { Observer as OpenObserver } from '../observe/observer.ts';
import { type ClusterOptions, selectionOf } from './cluster-options.ts';
import { type JudgingOptions, ruleBookOf, settingsOf } from './options.ts';

export interface CheckOptions extends ClusterOptions, JudgingOptions {
  /** Send dry runs to prove that webhooks, APIServices and CRDs answer. */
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
  const { kubeconfig, context, signal, strict, logs = true } = options;
  const [rules, settings] = [ruleBookOf(options), { ...settingsOf(options), probes: options.probe === true }];
  const [{ connect }, { Observer }, { checkLive }] = await Promise.all([
    import('../kube/client.ts'),
    import('../observe/observer.ts'),
    import('../check/check-live.ts'),
  ]);
  const client = await connect({ kubeconfig, context });
  let observer: OpenObserver | undefined;
  try {
    const selection = selectionOf(options, client.namespace);
    observer = await Observer.open(client, { rules, settings, everywhere: options.allNamespaces, signal });
    const { judgements, now, warnings } = await checkLive(observer, selection, { logs, signal });
    signal?.throwIfAborted();
    return buildReport(judgements, { now, warnings, strict });
  } finally {
    observer?.close();
    client.close();
  }
}

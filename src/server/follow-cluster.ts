import { pause } from '../async/abort.ts';
import { EVENT } from '../graph/event.ts';
import { SECRET } from '../graph/kinds/configuration.ts';
import type { KubeClient } from '../kube/client.ts';
import { ClusterError } from '../model/errors.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { EvidenceFetcher } from '../observe/evidence.ts';
import { Observer, type ObserverOptions } from '../observe/observer.ts';
import { ConnectionMonitor } from './connection-monitor.ts';
import { followPlans } from './follow-plans.ts';
import { Publisher } from './publisher.ts';
import type { VerdictStore } from './verdict-store.ts';

const CHECK_EVERY = SECOND / 2;
const EVIDENCE_PER_CHECK = 4;
const RETRY_AFTER = 3 * SECOND;
const REDISCOVER = { whileSilent: 10 * SECOND, otherwise: 5 * MINUTE };

export interface FollowClusterOptions extends Pick<ObserverOptions, 'rules' | 'settings'> {
  logs: boolean;
  /** Judge releases by their records, which are Secrets. */
  releases: boolean;
  signal: AbortSignal;
  onWarning(warning: string): void;
}

/** A server outlasts its cluster's outages, the one at its start included. */
async function openObserver(client: KubeClient, store: VerdictStore, options: FollowClusterOptions): Promise<Observer> {
  const { rules, settings, signal } = options;
  const everywhere = store.source.namespace === undefined;
  const neverReads = options.releases ? [] : [SECRET];
  for (;;) {
    try {
      return await Observer.open(client, { rules, settings, signal, everywhere, watches: true, neverReads });
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      store.setSource({ state: 'loading', trouble: error.message, warnings: [] });
      await pause(RETRY_AFTER, [signal]);
    }
  }
}

async function keepCurrent(observer: Observer, store: VerdictStore, options: FollowClusterOptions): Promise<never> {
  const evidence = options.logs ? new EvidenceFetcher(observer, MINUTE) : undefined;
  const publisher = new Publisher(observer, store, evidence, options.releases);
  const monitor = new ConnectionMonitor(observer, store);
  observer.demand({ ...EVENT, namespace: store.source.namespace });
  observer.expectNewKinds();
  let checkedAt = -Infinity;
  for (;;) {
    publisher.publish();
    const hasJustLoaded = store.view !== undefined && store.source.state === 'loading';
    if (hasJustLoaded || performance.now() - checkedAt >= CHECK_EVERY) {
      checkedAt = performance.now();
      monitor.check(publisher.refusal);
      void evidence?.fetch(EVIDENCE_PER_CHECK).then((warnings) => warnings.forEach(options.onWarning));
    }
    await observer.changed(store.now() + CHECK_EVERY);
  }
}

/** An aggregated API comes, goes and recovers without any change to a definition. */
async function keepDiscovering(observer: Observer, signal: AbortSignal): Promise<never> {
  let askedAt = performance.now();
  for (;;) {
    await pause(REDISCOVER.whileSilent, [signal]);
    if (observer.served.failed.length === 0 && performance.now() - askedAt < REDISCOVER.otherwise) continue;
    askedAt = performance.now();
    // The watches report a cluster that is out of reach.
    await observer.rediscover().catch(() => undefined);
    observer.forgetGoneNamespaces();
  }
}

/** Keeps a store filled from a cluster until the signal aborts. It only reads, and Secrets only for `releases`. */
export async function followCluster(
  client: KubeClient,
  store: VerdictStore,
  options: FollowClusterOptions,
): Promise<void> {
  let observer: Observer | undefined;
  try {
    observer = await openObserver(client, store, options);
    await Promise.all([
      keepCurrent(observer, store, options),
      keepDiscovering(observer, options.signal),
      followPlans(client, store, options.signal),
    ]);
  } catch (error) {
    if (!options.signal.aborted) throw error;
  } finally {
    observer?.close();
  }
}

import { setImmediate } from 'node:timers/promises';
import { Counter, Gauge, Registry } from 'prom-client';
import { groupKindOf, kindKey } from '../model/ref.ts';
import { STATUSES } from '../model/status.ts';
import { SECOND, timeOf } from '../model/time.ts';
import type { Summary } from '../wire/served.ts';
import type { Alerting } from './alerts/alerting.ts';
import type { Streams } from './streams.ts';
import type { VerdictStore } from './verdict-store.ts';

/** Only this many objects of a cluster get series of their own, the worst first. All are counted. */
const MOST_OBJECTS = 5000;

/** A scrape of thousands of objects takes long enough to hold changes up, so it lets them through in between. */
const OBJECTS_AT_ONCE = 100;

const OBJECT_LABELS = ['context', 'namespace', 'kind', 'name', 'status'];

/** A new registry for each scrape, so that no series outlives its object. */
async function buildRegistry(stores: readonly VerdictStore[], streams: Streams, alerting: Alerting): Promise<Registry> {
  const registry = new Registry();
  const gauge = (name: string, help: string, labelNames: string[] = []): Gauge =>
    new Gauge({ name, help, labelNames, registers: [registry] });
  const counter = (name: string, help: string, value: number): void =>
    new Counter({ name, help, registers: [registry] }).inc(value);

  const up = gauge('verdict_cluster_up', '1 while all that is watched is up to date.', ['context']);
  const warnings = gauge('verdict_cluster_warnings', 'Warnings about what could not be read.', ['context']);
  const objects = gauge('verdict_objects', 'Top-level objects that are not ignored, by status.', ['context', 'status']);
  const omitted = gauge('verdict_objects_omitted', 'Objects with no series of their own.', ['context']);
  const status = gauge('verdict_object_status', "1 for an object's status and reason.", [...OBJECT_LABELS, 'reason']);
  const seconds = gauge('verdict_object_status_seconds', 'How long an object has had its status.', OBJECT_LABELS);

  for (const store of stores) {
    const { context } = store.source;
    const now = store.now();
    const summaries = store
      .entries()
      .map((entry) => store.summaryOf(entry))
      .filter(({ ignored }) => !ignored);
    const worstFirst = STATUSES.toReversed().flatMap((word): Summary[] => {
      const those = summaries.filter((summary) => summary.status === word);
      if (store.view) objects.set({ context, status: word }, those.length);
      return those;
    });
    up.set({ context }, Number(store.isCurrent));
    warnings.set({ context }, store.source.warnings.length);
    omitted.set({ context }, Math.max(0, summaries.length - MOST_OBJECTS));
    for (const [index, summary] of worstFirst.slice(0, MOST_OBJECTS).entries()) {
      if (index % OBJECTS_AT_ONCE === 0) await setImmediate();
      const { namespace = '', name, reason } = summary;
      const labels = { context, namespace, kind: kindKey(groupKindOf(summary)), name, status: summary.status };
      status.set({ ...labels, reason }, 1);
      seconds.set(labels, Math.max(0, Math.floor((now - (timeOf(summary.statusSince) ?? now)) / SECOND)));
    }
  }

  if (alerting.alertmanagers.length > 0) {
    const reached = gauge('verdict_alertmanager_up', '0 if the last attempt to send failed.', ['alertmanager']);
    for (const { name, trouble } of alerting.alertmanagers)
      reached.set({ alertmanager: name }, Number(trouble === undefined));
    gauge('verdict_alerts_firing', 'Root causes that are sent to Alertmanager.').set(alerting.firing);
  }

  const { user, system } = process.cpuUsage();
  gauge('verdict_stream_readers', 'Open streams of changes.').set(streams.readers);
  counter('verdict_stream_dropped_total', 'Readers that were dropped for being slow.', streams.dropped);
  gauge('process_resident_memory_bytes', 'Resident memory.').set(process.memoryUsage.rss());
  counter('process_cpu_seconds_total', 'Processor time, user and system.', (user + system) / 1e6);
  return registry;
}

export async function scrape(
  stores: readonly VerdictStore[],
  streams: Streams,
  alerting: Alerting,
): Promise<{ text: string; type: string }> {
  const registry = await buildRegistry(stores, streams, alerting);
  const parts: string[] = [];
  for (const { name } of registry.getMetricsAsArray()) {
    await setImmediate();
    parts.push(await registry.getSingleMetricAsString(name));
  }
  return { text: `${parts.join('\n\n')}\n`, type: registry.contentType };
}

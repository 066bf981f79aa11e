import { once } from 'node:events';
import { readTextFile } from '../../files/bytes/read-file.ts';
import { connect, type KubeClient } from '../../kube/client.ts';
import { InputError } from '../../model/errors.ts';
import { requireSafe } from '../../server/access.ts';
import { Alerting, parseAlertLabels } from '../../server/alerts/alerting.ts';
import { Alertmanager, parseHttpUrl } from '../../server/alerts/alertmanager.ts';
import { ChangeLog } from '../../server/change-log.ts';
import { followCluster } from '../../server/follow-cluster.ts';
import { keepHeapTight } from '../../server/heap.ts';
import { listen } from '../../server/listen.ts';
import { savedStore } from '../../server/saved-store.ts';
import { warningsOf } from '../../server/served-report.ts';
import { Streams } from '../../server/streams.ts';
import { VerdictStore } from '../../server/verdict-store.ts';
import { openSaved } from '../examine.ts';
import type { ClusterFlags, JudgingFlags, SavedFlags } from '../flags/common.ts';
import { loadJudging } from '../judging.ts';
import { print, warn } from '../terminal/output.ts';

/** JSON, which the build puts in. */
declare const PAGE_FILES: string;

export interface ServeFlags extends Omit<ClusterFlags, 'context'>, SavedFlags, JudgingFlags {
  context?: string[];
  allNamespaces?: boolean;
  port: number;
  address: string;
  tokenFile?: string;
  logs?: boolean;
  releases?: boolean;
  externalUrl?: string;
  alertmanager?: string[];
  alertLabel?: string[];
}

/** With its closing slash, and with no login or query that links would pass on. */
function parseExternalUrl(text: string): URL {
  const { origin, pathname } = parseHttpUrl(text, '--external-url', 'https://ops.example.com/verdict/');
  return new URL(`${origin}${pathname.replace(/\/?$/, '/')}`);
}

function openAlerting({ alertmanager: addresses = [], alertLabel }: ServeFlags): Alerting {
  if (alertLabel && addresses.length === 0) throw new InputError('--alert-label needs --alertmanager');
  const token = process.env.VERDICT_ALERTMANAGER_TOKEN?.trim() || undefined;
  return new Alerting([...new Set(addresses)].map((address) => new Alertmanager(address, token)));
}

async function readToken({ tokenFile }: ServeFlags): Promise<string | undefined> {
  if (tokenFile === undefined) return process.env.VERDICT_SERVE_TOKEN?.trim() || undefined;
  return (await readTextFile(tokenFile, `Cannot read the token file ${tokenFile}`)).trim();
}

async function connectClusters(
  flags: ServeFlags,
  log: ChangeLog,
): Promise<{ client: KubeClient; store: VerdictStore }[]> {
  const { kubeconfig, as, asGroup: asGroups } = flags;
  const open = async (context?: string): Promise<{ client: KubeClient; store: VerdictStore }> => {
    const client = await connect({ kubeconfig, context, as, asGroups });
    const namespace = flags.allNamespaces ? undefined : flags.namespace || client.namespace;
    const source = { context: client.context ?? '', namespace, state: 'loading' as const, warnings: [] };
    return { client, store: new VerdictStore({ source, log, now: client.now }) };
  };
  return Promise.all([...new Set(flags.context ?? [undefined])].map(open));
}

/** Prints each warning as it arises, for those who watch the terminal or the pod's log and not the page. */
function relayWarnings(stores: readonly VerdictStore[], log: ChangeLog): void {
  let standing: string[] = [];
  const relay = (): void => {
    const warnings = stores.flatMap(({ source }) =>
      source.state === 'loading' && !source.trouble ? [] : warningsOf(source),
    );
    for (const warning of warnings) if (!standing.includes(warning)) warn(warning);
    standing = warnings;
  };
  relay();
  log.listen(relay);
}

export async function serve(flags: ServeFlags): Promise<void> {
  const { from, address, port, context: contexts = [] } = flags;
  if (!from && flags.now !== undefined) throw new InputError('--now needs --from: a cluster is judged at its own time');
  if (from && contexts.length > 1)
    throw new InputError('--from replaces the cluster, so it cannot be given with several contexts');
  const token = await readToken(flags);
  requireSafe(address, token);
  const externalUrl = flags.externalUrl === undefined ? undefined : parseExternalUrl(flags.externalUrl);
  const alerting = openAlerting(flags);
  const labels = parseAlertLabels(flags.alertLabel ?? []);
  const releases = flags.releases === true;
  const judging = await loadJudging(flags);
  const log = new ChangeLog();
  const saved = from && (await openSaved(from, { ...flags, context: contexts[0] }, judging));
  const clusters = saved ? [] : await connectClusters(flags, log);
  const stores = saved
    ? [savedStore(saved, { namespace: flags.allNamespaces ? undefined : flags.namespace || undefined, releases }, log)]
    : clusters.map(({ store }) => store);

  const server = await listen(address, port, {
    stores,
    streams: new Streams(stores, log),
    alerting,
    page: JSON.parse(PAGE_FILES),
    prefix: externalUrl?.pathname.slice(0, -1) ?? '',
    token,
    strict: judging.strict,
    onWarning: warn,
  });
  const stopping = new AbortController();
  const stopped = once(stopping.signal, 'abort');
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stopping.abort());
  keepHeapTight(stopping.signal);
  try {
    await print(`Serving at ${server.url}\n`);
    relayWarnings(stores, log);
    const options = { ...judging, logs: flags.logs === true, releases, signal: stopping.signal, onWarning: warn };
    const pageUrl = externalUrl ?? new URL(server.url);
    await Promise.all([
      stopped,
      alerting.run(stores, { labels, pageUrl, hasSeveralContexts: stores.length > 1 }, options),
      ...clusters.map(({ client, store }) => followCluster(client, store, options)),
    ]);
  } finally {
    stopping.abort();
    server.close();
    for (const { client } of clusters) client.close();
  }
}

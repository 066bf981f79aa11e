// The command and Argo CD's page share this reader, so it uses nothing of Node.
import { Judge } from '../judge/judge.ts';
import type { Judgement } from '../judge/judgement.ts';
import type { ClusterError } from '../model/errors.ts';
import { labelOf, type Ref, refKey } from '../model/ref.ts';
import { SECOND } from '../model/time.ts';
import { listing } from '../model/wording.ts';
import { EvidenceQueue } from '../observe/evidence-queue.ts';
import { logEvidence } from '../observe/log-evidence.ts';
import type { Judging } from '../observe/view.ts';
import type { ApplicationName, ArgoConnection } from './api.ts';
import { type Located, readTrees } from './application-trees.ts';
import { EventNotingGraph, LiveEvents } from './live-events.ts';
import { LiveObjects } from './live-objects.ts';
import { Requests } from './requests.ts';

export interface ReaderOptions extends Judging {
  /** False reads no logs. */
  logs?: boolean;
  /** How many live objects one look holds at most. */
  mostObjects?: number;
}

export interface LookOptions {
  /** Resources of the Application to read first, and to judge on their own too. */
  resources?: readonly Ref[];
  /** Reads every object again, and not only those that are unhealthy or that the tree shows to have changed. */
  isFresh?: boolean;
  signal?: AbortSignal;
}

export interface Look {
  application: Judgement;
  /** One for each of the resources that were asked for. */
  resources: Judgement[];
  now: number;
  /** The kubeconfig context that suggested commands name. */
  context: string;
  warnings: string[];
  /** Set when a read failed that may succeed later, so that a failure may be out of sight. */
  trouble: ClusterError | undefined;
}

const MOST_OBJECTS = 300;
const LOG_REFRESH = 5 * SECOND;
/** A log may name another object, whose log may name a third. */
const MOST_LOG_ROUNDS = 3;

/** Fills a graph from Argo CD's API, and judges one Application. Each look brings the graph up to date. */
export class ApplicationReader {
  readonly graph = new EventNotingGraph();
  readonly #connection: ArgoConnection;
  readonly #options: ReaderOptions;
  readonly #name: ApplicationName;
  readonly #events = new LiveEvents(this.graph);
  readonly #objects: LiveObjects;
  readonly #logs: EvidenceQueue<ArgoConnection>;
  readonly #logWarnings = new Set<string>();
  #located = new Map<string, Located>();
  /** The keys of what the last look did not find Healthy, whatever Argo CD says of it. */
  #unhealthy = new Set<string>();

  constructor(connection: ArgoConnection, name: ApplicationName, options: ReaderOptions) {
    this.#connection = connection;
    this.#options = options;
    this.#name = name;
    this.#objects = new LiveObjects(this.graph, options.rules);
    this.#logs = new EvidenceQueue(
      { graph: this.graph, client: connection },
      (judgement) =>
        logEvidence(judgement, async (_connection, query, signal) => {
          const pod = { apiVersion: 'v1', kind: 'Pod', namespace: query.namespace, name: query.pod };
          return (await this.#located.get(refKey(pod))?.api.log(query, signal)) ?? [];
        }),
      LOG_REFRESH,
    );
  }

  /** One at a time. Throws a ClusterError if the Application itself cannot be read. */
  async look({ resources = [], isFresh = false, signal }: LookOptions = {}): Promise<Look> {
    const requests = new Requests(signal);
    try {
      const asked = new Set(resources.map(refKey));
      const trees = await readTrees(this.#connection, this.#name, {
        requests,
        asked,
        unhealthy: this.#unhealthy,
        signal,
      });
      const most = this.#options.mostObjects ?? MOST_OBJECTS;
      const isCurrent = (key: string): boolean => !isFresh && !this.#unhealthy.has(key);
      const unread = await this.#objects.update(trees, requests, { most, isCurrent });
      this.#located = new Map(trees.nodes.map((located) => [located.node.key, located]));

      const judged = (): Judgement[] => this.#judge([trees.root, ...resources], trees.context);
      const doubted = everyUnder(judged()).filter(({ status, absence }) => status !== 'Healthy' && !absence);
      const suspects = trees.nodes.flatMap(({ node }) => (node.isSuspect ? node.key : []));
      // What lies deepest is most often the cause.
      const urgent = [...doubted.map(({ key }) => key).reverse(), ...suspects];
      const withoutEvents = await this.#events.update(trees, requests, {
        urgent,
        isFresh,
        now: this.#connection.now(),
      });
      if (this.#options.logs !== false) await this.#readLogs(judged);
      signal?.throwIfAborted();

      const judgements = judged();
      const unhealthy = [...doubted, ...everyUnder(judgements).filter(({ status }) => status !== 'Healthy')];
      this.#unhealthy = new Set(unhealthy.map(({ key }) => key));
      const warnings = [
        ...trees.warnings,
        ...limitWarning('', unread),
        ...limitWarning('the events of ', withoutEvents),
        ...requests.warnings,
        ...this.#logWarnings,
      ];
      const [application, ...rest] = judgements as [Judgement, ...Judgement[]];
      return {
        application,
        resources: rest,
        now: this.#connection.now(),
        context: trees.context,
        warnings,
        trouble: requests.trouble,
      };
    } finally {
      requests.close();
    }
  }

  #judge(targets: readonly Ref[], context: string): Judgement[] {
    const { rules, settings } = this.#options;
    const now = this.#connection.now();
    // Argo CD lists no kind, so nothing is fetched on demand. But only a judge that may demand asks for logs.
    const onDemand = (): void => undefined;
    const judge = new Judge({ graph: this.graph, rules, settings: { ...settings, context }, now, onDemand });
    const judgements = targets.map((target) => judge.of(target));
    judge.close();
    return judgements;
  }

  async #readLogs(judged: () => Judgement[]): Promise<void> {
    // A log that could not be read is not asked for again, so its warning stays for as long as the trouble does.
    if (this.#unhealthy.size === 0) this.#logWarnings.clear();
    for (let round = 0; round < MOST_LOG_ROUNDS && this.#logs.want(judged()).isPending; round += 1)
      for (const warning of await this.#logs.fetch()) this.#logWarnings.add(warning);
  }
}

/** From the top down. Unlike `countedUnder`, it includes what is only shown. */
function everyUnder(targets: readonly Judgement[]): Judgement[] {
  const found = new Set(targets);
  for (const { children } of found) for (const { judgement } of children) found.add(judgement);
  return [...found];
}

function limitWarning(what: string, unread: readonly Ref[]): string[] {
  if (unread.length === 0) return [];
  return [
    `Left out ${what}${listing(unread.map(labelOf))}: requests to Argo CD are limited, and go to what is unhealthy first`,
  ];
}

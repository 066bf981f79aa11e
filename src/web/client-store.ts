import { timeOf } from '../model/time.ts';
import type { ReleasePlan, SourceState, StreamEvents, Summary } from '../wire/served.ts';
import { unfinishedPlans } from './releases.ts';

export type StreamEvent = {
  [Name in keyof StreamEvents]: { name: Name; data: StreamEvents[Name] };
}[keyof StreamEvents];

export type Connection = 'connecting' | 'open' | 'lost' | 'locked';

class Contents {
  readonly objects = new Map<string, Summary>();
  readonly plans = new Map<string, ReleasePlan>();
  readonly sources = new Map<string, SourceState>();
}

function inDoubt(summary: Summary): Summary {
  const lastKnown = summary.lastKnown ?? summary.status;
  return { ...summary, status: 'Unknown', lastKnown, statusSince: undefined, deadline: undefined };
}

/** The page's copy of what the server holds. */
export class ClientStore {
  connection: Connection = 'connecting';
  contents = new Contents();
  /** Grows with every change, so that a view can tell whether to work anything out anew. */
  version = 0;
  /** When the server last said anything, by this machine's clock. */
  lastEventAt: number | undefined;
  /** Becomes `contents` once it is whole. */
  #incoming = this.contents;
  #clocks: StreamEvents['clock'] = {};
  #clocksAt = 0;

  /** The present of a cluster, whose clock may differ from this machine's. For saved objects it stands still. */
  now(context: string): number {
    const isSaved = this.contents.sources.get(context)?.state === 'saved';
    return (timeOf(this.#clocks[context]) ?? this.#clocksAt) + (isSaved ? 0 : Date.now() - this.#clocksAt);
  }

  isStale(context: string): boolean {
    return this.connection !== 'open' || this.contents.sources.get(context)?.state === 'stale';
  }

  /** Whether all of a cluster is there and up to date. */
  isCurrent(context: string): boolean {
    const source = this.contents.sources.get(context);
    return !this.isStale(context) && source?.state !== 'loading' && !source?.trouble;
  }

  /** Without the server, nothing is known to be anything. */
  summaries(): Summary[] {
    const objects = [...this.contents.objects.values()];
    const plans = unfinishedPlans(this.contents.plans.values(), objects);
    return [
      ...(this.connection === 'open' ? objects : objects.map(inDoubt)),
      ...plans.map((plan) => (this.isStale(plan.context) ? inDoubt(plan) : plan)),
    ];
  }

  setConnection(connection: Connection): void {
    this.connection = connection;
    this.version += 1;
  }

  receive({ name, data }: StreamEvent): void {
    this.lastEventAt = Date.now();
    if (name === 'clock') {
      [this.#clocks, this.#clocksAt] = [data, this.lastEventAt];
      return;
    }
    const { objects, plans, sources } = this.#incoming;
    // What is on show may be why the server starts over, so it is in doubt until the rest has come.
    if (name === 'reset' && this.connection === 'open') this.connection = 'connecting';
    if (name === 'reset') this.#incoming = new Contents();
    if (name === 'objects') for (const summary of data) objects.set(summary.id, summary);
    if (name === 'plans') for (const plan of data) plans.set(plan.id, plan);
    if (name === 'removed') for (const id of data) for (const held of [objects, plans]) held.delete(id);
    if (name === 'source') sources.set(data.context, data);
    if (name === 'synced') [this.contents, this.connection] = [this.#incoming, 'open'];
    this.version += 1;
  }
}

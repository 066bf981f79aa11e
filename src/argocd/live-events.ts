import { eventOf, type KubeEvent } from '../graph/event.ts';
import { Graph } from '../graph/graph.ts';
import { labelOf } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import { MINUTE } from '../model/time.ts';
import { hasLeftTree } from './api.ts';
import type { Trees } from './application-trees.ts';
import type { Requests } from './requests.ts';

/** Argo CD gives events for one object at a time, so it matters whose events the rules ask for. */
export class EventNotingGraph extends Graph {
  readonly askedForEvents = new Set<string>();

  override eventsAbout(resource: Resource): KubeEvent[] {
    this.askedForEvents.add(resource.key);
    return super.eventsAbout(resource);
  }
}

interface UpdateOptions {
  /** The keys of what is in trouble, the most telling first. */
  urgent: readonly string[];
  isFresh: boolean;
  now: number;
}

const MOST_OBJECTS = 40;
/** For an object that looks Healthy. */
const REFRESH = MINUTE;

/** Keeps the events in a graph up to date. */
export class LiveEvents {
  readonly #graph: EventNotingGraph;
  readonly #held = new Map<string, { eventKeys: string[]; readAt: number }>();

  constructor(graph: EventNotingGraph) {
    this.#graph = graph;
  }

  /** Call it after judging. Gives the objects that the limit left out, except pods, whose status shows their faults. */
  async update(trees: Trees, requests: Requests, { urgent, isFresh, now }: UpdateOptions): Promise<Resource[]> {
    const graph = this.#graph;
    const resourcesOf = (keys: Iterable<string>): Resource[] => [...keys].flatMap((key) => graph.resource(key) ?? []);
    // Some failures, such as those of a load balancer's controller, show in events alone.
    const asked = resourcesOf(graph.askedForEvents).filter(({ kind }) => kind !== 'Pod');
    graph.askedForEvents.clear();
    const troubled = new Set(resourcesOf(urgent));
    const wanted = [...new Set([...troubled, ...asked])];
    const chosen = wanted.slice(0, MOST_OBJECTS);

    const isDue = (resource: Resource): boolean =>
      isFresh || troubled.has(resource) || now - (this.#held.get(resource.key)?.readAt ?? -Infinity) >= REFRESH;
    const current = new Set(chosen.filter((resource) => !isDue(resource)).map(({ key }) => key));
    for (const [key, { eventKeys }] of this.#held) {
      if (current.has(key)) continue;
      for (const eventKey of eventKeys) graph.remove(eventKey);
      this.#held.delete(key);
    }

    const located = new Map(trees.nodes.map((one) => [one.node.key, one]));
    const read = async (resource: Resource): Promise<void> => {
      const application = trees.applications.get(resource.key);
      const place = application ? { api: application.api, node: undefined } : located.get(resource.key);
      const items = await requests.attempt(`the events of ${labelOf(resource)}`, async (signal) =>
        place?.api
          .events(place.node, signal)
          .catch((error: unknown) => (hasLeftTree(error) ? [] : Promise.reject(error))),
      );
      const events = items?.flatMap((item) => eventOf(item) ?? []);
      for (const event of events ?? []) graph.putEvent(event);
      if (events) this.#held.set(resource.key, { eventKeys: events.map(({ key }) => key), readAt: now });
    };
    await Promise.all(chosen.filter(({ key }) => !current.has(key)).map(read));
    return wanted.slice(MOST_OBJECTS).filter(({ kind }) => kind !== 'Pod');
  }
}

import { useEffect, useState } from 'preact/hooks';
import { ApplicationReader, type Look } from '../../src/argocd/reader.ts';
import { buildReport } from '../../src/judge/build-report.ts';
import type { Child, Judgement } from '../../src/judge/judgement.ts';
import { messageOf } from '../../src/model/errors.ts';
import { type Ref, refKey } from '../../src/model/ref.ts';
import type { Report } from '../../src/model/report.ts';
import { isHealthyOrSuspended } from '../../src/model/status.ts';
import { MINUTE, SECOND } from '../../src/model/time.ts';
import { textAt } from '../../src/model/untrusted.ts';
import { RuleBook } from '../../src/rules/rule-book.ts';
import { DEFAULT_SETTINGS } from '../../src/rules/settings.ts';
import { pageConnection } from './page-connection.ts';

/** Everyone who opens an Application makes these requests, so the page reads less than the command. */
const MOST_OBJECTS = 100;
const PAUSES = { afterChange: 2 * SECOND, unhealthy: 10 * SECOND, healthy: MINUTE };

const RULES = new RuleBook();

/** A view that is on the page. */
interface Viewer {
  resource: Ref | undefined;
  redraw(): void;
}

/** Follows one Application for all of its views, while there is one and the page is visible. */
class Follower {
  /** The last look that worked, and the keys of the resources that it was asked for. */
  seen: { look: Look; keys: string[] } | undefined;
  error: string | undefined;
  readonly viewers = new Set<Viewer>();
  readonly #reader: ApplicationReader;
  readonly #closed = new AbortController();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #dueAt = Infinity;
  #isLooking = false;
  #wantsFresh = false;

  constructor(name: string, namespace: string | undefined) {
    const options = { rules: RULES, settings: DEFAULT_SETTINGS, mostObjects: MOST_OBJECTS };
    this.#reader = new ApplicationReader(pageConnection(), { name, namespace }, options);
    document.addEventListener('visibilitychange', () => this.lookWithin(0), { signal: this.#closed.signal });
  }

  lookWithin(delay: number, isFresh = false): void {
    this.#wantsFresh ||= isFresh;
    this.#dueAt = Math.min(this.#dueAt, performance.now() + delay);
    clearTimeout(this.#timer);
    if (this.#isLooking || this.#closed.signal.aborted || document.hidden) return;
    this.#timer = setTimeout(() => void this.#look(), this.#dueAt - performance.now());
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#closed.abort();
  }

  async #look(): Promise<void> {
    const resources = [...this.viewers].flatMap(({ resource }) => resource ?? []);
    const isFresh = this.#wantsFresh;
    this.#isLooking = true;
    this.#wantsFresh = false;
    this.#dueAt = Infinity;
    try {
      const look = await this.#reader.look({ resources, isFresh, signal: this.#closed.signal });
      this.seen = { look, keys: resources.map(refKey) };
      this.error = undefined;
    } catch (error) {
      this.error = messageOf(error);
    }
    this.#isLooking = false;
    for (const viewer of this.viewers) viewer.redraw();
    const look = this.error === undefined ? this.seen?.look : undefined;
    const isCalm = look && !look.trouble && isHealthyOrSuspended(look.application.status);
    this.lookWithin(isCalm ? PAUSES.healthy : PAUSES.unhealthy);
  }
}

/** A report unfolds each pod once, and its workload tells its story better than a Service does. */
function withWorkloadsFirst(judgement: Judgement): Judgement {
  const routes = ({ judgement: { ref } }: Child): number => Number(/^(Service|Ingress|\w+Route)$/.test(ref.kind));
  return { ...judgement, children: judgement.children.toSorted((one, other) => routes(one) - routes(other)) };
}

const followers = new Map<string, Follower>();

export interface Followed {
  /** Of the resource, or else of the Application. Undefined until the first answer. */
  report: Report | undefined;
  /** What the Application's own verdict remarks on. */
  applicationNotes: string[];
  /** Why the report is missing or out of date. */
  error: string | undefined;
  checkAgain(): void;
}

/** `application` is the object that Argo CD's page holds. Only its name is used, and its version as a sign of change. */
export function useVerdict(application: unknown, resource?: Ref): Followed {
  const [name = '', namespace, version] = ['name', 'namespace', 'resourceVersion'].map((field) =>
    textAt(application, 'metadata', field),
  );
  const key = `${namespace}/${name}`;
  const resourceKey = resource && refKey(resource);
  const [, setDraws] = useState(0);

  useEffect(() => {
    const follower = followers.get(key) ?? new Follower(name, namespace);
    followers.set(key, follower);
    const viewer = { resource, redraw: (): void => setDraws((draws) => draws + 1) };
    follower.viewers.add(viewer);
    follower.lookWithin(0);
    return (): void => {
      follower.viewers.delete(viewer);
      if (follower.viewers.size > 0) return;
      follower.close();
      followers.delete(key);
    };
  }, [key, resourceKey]);
  useEffect(() => followers.get(key)?.lookWithin(PAUSES.afterChange), [key, version]);

  const follower = followers.get(key);
  const { look, keys = [] } = follower?.seen ?? {};
  const judgement = resourceKey === undefined ? look?.application : look?.resources[keys.indexOf(resourceKey)];
  return {
    report: look && judgement && buildReport([withWorkloadsFirst(judgement)], look),
    applicationNotes: look?.application.notes ?? [],
    error: follower?.error,
    checkAgain: () => followers.get(key)?.lookWithin(0, true),
  };
}

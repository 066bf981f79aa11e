import { refKey } from '../../model/ref.ts';
import { similarityKey } from '../../model/root-causes.ts';
import { earliest, formatTime, MINUTE, SECOND, timeOf } from '../../model/time.ts';
import type { Summary } from '../../wire/served.ts';
import type { VerdictStore } from '../verdict-store.ts';
import {
  type Alert,
  type AlertSettings,
  annotationsOf,
  labelsOf,
  linkTo,
  type Outage,
  type Subject,
  subjectOf,
} from './alert.ts';

/** While a pod is replaced, another cause may show for a moment, or none. */
const FIRE_AFTER = 3 * SECOND;
const CLEAR_AFTER = 10 * SECOND;
const LONGEST_WAIT_FOR_LOGS = 30 * SECOND;
/** Alertmanager ends an alert that is not sent again for this long, so a resolved one need not be sent for longer. */
export const LIFETIME = 5 * MINUTE;
const MOST_RESOLVED = 1000;

interface Tracked {
  labels: Alert['labels'];
  startsAt: string;
  /** As last seen. */
  outage: Outage;
  firstSeen: number;
  lastSeen: number;
  isFiring: boolean;
}

const keyOf = ({ kind, namespace = '', name }: Subject): string => `${kind}/${namespace}/${name}`;

/** The objects whose recovery shows that it is over: the workloads that have the fault, or else all that it blocks. */
function witnessesOf({ causes, blocked }: Outage): Summary[] {
  const owners = new Set(causes.map((cause) => refKey(cause.workload ?? cause)));
  const own = [...blocked.values()].filter((summary) => owners.has(refKey(summary)));
  return own.length > 0 ? own : [...blocked.values()];
}

/** By `similarityKey`. */
function groupAlike(failing: readonly Summary[]): Map<string, Outage> {
  const alike = new Map<string, Outage>();
  for (const summary of failing) {
    for (const cause of summary.causes ?? []) {
      const likeness = similarityKey(cause);
      const outage = alike.get(likeness);
      outage?.causes.push(cause);
      outage?.blocked.set(summary.id, summary);
      const blocked = new Map([[summary.id, summary]]);
      if (!outage) alike.set(likeness, { subject: subjectOf(cause), causes: [cause], blocked });
    }
  }
  return alike;
}

/** Follows the root causes of one store, and says which alerts fire and which have just resolved. It does no I/O. */
export class AlertTracker {
  readonly store: VerdictStore;
  readonly #settings: AlertSettings;
  /** Both by the key of the subject. */
  readonly #tracked = new Map<string, Tracked>();
  readonly #resolved = new Map<string, Alert>();
  #grouped: { version: number; outages: Map<string, Outage> } | undefined;

  constructor(store: VerdictStore, settings: AlertSettings) {
    this.store = store;
    this.#settings = settings;
  }

  get firing(): number {
    return [...this.#tracked.values()].filter(({ isFiring }) => isFiring).length;
  }

  /** The labels that all of its alerts have. */
  get scope(): Alert['labels'] {
    const { context, namespace } = this.store.source;
    return labelsOf(context, { namespace }, this.#settings);
  }

  /** All that Alertmanager should hold. */
  alerts(now: number): Alert[] {
    const firing = [...this.#tracked.values()].filter(({ isFiring }) => isFiring);
    return [...firing.map((tracked) => this.#alertOf(tracked, now + LIFETIME)), ...this.#resolved.values()];
  }

  /** True if an alert began or ended. `now` is this machine's time. */
  update(now: number): boolean {
    const version = this.store.failingVersion;
    if (this.#grouped?.version !== version) this.#grouped = { version, outages: this.#outages() };
    const { outages } = this.#grouped;
    let isNews = false;
    for (const [key, outage] of outages) isNews = this.#see(key, outage, now) || isNews;
    for (const [key, tracked] of this.#tracked) if (!outages.has(key)) isNews = this.#miss(key, tracked, now) || isNews;
    for (const [key, { endsAt }] of this.#resolved) {
      if (this.#resolved.size <= MOST_RESOLVED && now - Date.parse(endsAt) < LIFETIME) break;
      this.#resolved.delete(key);
    }
    return isNews;
  }

  /**
   * Alike causes share the subject of the first, by name, so that replicas agree. An alert that fires keeps its
   * subject when others join it or leave.
   */
  #outages(): Map<string, Outage> {
    const firingFor = new Map<string, string>();
    for (const [key, { outage, isFiring }] of this.#tracked)
      for (const cause of isFiring ? outage.causes : []) firingFor.set(similarityKey(cause), key);
    const outages = new Map<string, Outage>();
    for (const [likeness, outage] of groupAlike(this.store.failing())) {
      const key = firingFor.get(likeness) ?? keyOf(outage.subject);
      const same = outages.get(key);
      if (same) {
        for (const cause of outage.causes) same.causes.push(cause);
        for (const [id, summary] of outage.blocked) same.blocked.set(id, summary);
      } else outages.set(key, outage);
    }
    return outages;
  }

  #see(key: string, outage: Outage, now: number): boolean {
    const before = this.#tracked.get(key);
    const witnesses = witnessesOf(outage);
    const since = earliest(witnesses.map(({ statusSince }) => timeOf(statusSince))) ?? Infinity;
    // Time runs on over stale objects, and may fail one that has since recovered.
    const isSeen = witnesses.some(({ lastKnown }) => !lastKnown);
    const firstSeen = before && isSeen ? before.firstSeen : now;
    const delay = this.store.awaitsEvidence ? LONGEST_WAIT_FOR_LOGS : FIRE_AFTER;
    const isFiring = before?.isFiring === true || now - firstSeen >= delay;
    const labels = before?.labels ?? labelsOf(this.store.source.context, outage.subject, this.#settings);
    const startsAt = before?.startsAt ?? formatTime(now - Math.max(0, this.store.now() - since));
    this.#tracked.set(key, { labels, startsAt, outage, firstSeen, lastSeen: now, isFiring });
    if (isFiring) this.#resolved.delete(key);
    return isFiring && !before?.isFiring;
  }

  #alertOf({ labels, startsAt, outage }: Tracked, endsAt: number): Alert {
    const page = linkTo(witnessesOf(outage)[0] as Summary, this.#settings);
    const annotations = { ...annotationsOf(outage, formatTime(this.store.now())), page };
    return { labels, annotations, startsAt, endsAt: formatTime(endsAt), generatorURL: page };
  }

  #miss(key: string, tracked: Tracked, now: number): boolean {
    if (tracked.isFiring && this.#isUndecided(tracked)) tracked.lastSeen = now;
    if (tracked.isFiring && now - tracked.lastSeen < CLEAR_AFTER) return false;
    this.#tracked.delete(key);
    if (tracked.isFiring) this.#resolved.set(key, this.#alertOf(tracked, tracked.lastSeen));
    return tracked.isFiring;
  }

  /** A new pod has not failed yet, and what cannot be seen has not recovered. */
  #isUndecided({ outage }: Tracked): boolean {
    if (this.store.source.state === 'stale') return true;
    return witnessesOf(outage).some((witness) => {
      const entry = this.store.entry(refKey(witness));
      if (!entry || entry.summary.ignored) return false;
      const { status, reason } = this.store.summaryOf(entry);
      return status === 'Progressing' || reason === 'Stale' || reason === 'NotSeen';
    });
  }
}

import { hasCode } from '../kube/errors.ts';
import type { ClusterError } from '../model/errors.ts';
import { kindKey } from '../model/ref.ts';
import { formatTime, SECOND } from '../model/time.ts';
import { isCustomGroup } from '../objects/api-groups.ts';
import { blindSpots, silentApis } from '../observe/blind-spots.ts';
import type { Observer } from '../observe/observer.ts';
import type { VerdictStore } from './verdict-store.ts';

/** A watch that was cut takes about a second to prove that it has caught up. That is routine, and no outage. */
export const RECONNECTING = 3 * SECOND;

/** The server's own words for a 410, "too old resource version", mean nothing to a reader. */
const explain = (error: ClusterError): string =>
  hasCode(error, 410) ? 'Some changes were missed, so the objects are being listed again' : error.message;

/** Tells a store how far its cluster can be trusted. */
export class ConnectionMonitor {
  readonly #observer: Observer;
  readonly #store: VerdictStore;
  /** When each kind that is disconnected was first seen so, by a clock that is never set back. */
  #lostAt = new Map<string, number>();
  /** When the first of them was, by the cluster's clock. */
  #since: number | undefined;

  constructor(observer: Observer, store: VerdictStore) {
    this.#observer = observer;
    this.#store = store;
  }

  /** `refusal` is why a first list that has ended does not count. */
  check(refusal: string | undefined): void {
    const steadyNow = performance.now();
    const { troubles, graph, served } = this.#observer;
    const lostAt = (kind: string): number => this.#lostAt.get(kind) ?? steadyNow;
    this.#lostAt = new Map(troubles.map(({ scope }) => [kindKey(scope), lostAt(kindKey(scope))]));
    this.#since = troubles.length > 0 ? (this.#since ?? this.#store.now()) : undefined;
    const lasting = troubles.filter(({ scope }) => steadyNow - lostAt(kindKey(scope)) >= RECONNECTING);
    const warnings = [...blindSpots(graph), ...silentApis(served)];
    const since = this.#since ?? 0;
    const vital = lasting.find(({ scope }) => !isCustomGroup(scope.group));
    if (!this.#store.view) {
      this.#store.setSource({ state: 'loading', trouble: lasting[0] ? explain(lasting[0].error) : refusal, warnings });
    } else if (vital) {
      const source = { since: formatTime(since), trouble: explain(vital.error), warnings };
      this.#store.setSource({ state: 'stale', ...source }, { since });
    } else {
      // One operator's dead API must not blank out the rest of the cluster.
      const kinds = lasting.map(({ scope }) => kindKey(scope));
      const lost = lasting.map(({ scope, error }) => `Disconnected from ${kindKey(scope)}: ${explain(error)}`);
      this.#store.setSource(
        { state: 'live', trouble: lost[0], warnings: [...warnings, ...lost] },
        kinds.length > 0 ? { since, kinds } : undefined,
      );
    }
  }
}

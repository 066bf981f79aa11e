import type { Judgement } from '../judge/judgement.ts';
import type { ServedTypes } from '../kube/served-types.ts';
import { ClusterError } from '../model/errors.ts';
import { kindKey } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import { SECOND } from '../model/time.ts';
import { requireAccess } from '../observe/access.ts';
import type { EvidenceFetcher } from '../observe/evidence.ts';
import type { Observer } from '../observe/observer.ts';
import { RECORD_TYPES } from '../observe/record-formats.ts';
import { isSwept, sweptTypes } from '../observe/select.ts';
import { TopLevelTracker } from './top-level-tracker.ts';
import type { VerdictStore } from './verdict-store.ts';

/** How long verdicts wait for a kind that a rule has newly asked about, before they go out without it. */
const LONGEST_HOLD = SECOND;

/** Carries changes from an observer to a store. Its work is in proportion to what changed. */
export class Publisher {
  /** Why the first list does not count, where `check` would end with it. */
  refusal: string | undefined;
  readonly #observer: Observer;
  readonly #store: VerdictStore;
  readonly #evidence: EvidenceFetcher | undefined;
  readonly #readsReleases: boolean;
  readonly #tracker: TopLevelTracker;
  readonly #sweptKinds = new Set<string>();
  readonly #topLevel = new Map<string, Resource>();
  /** The keys that the store has yet to hear about. */
  readonly #pending = new Set<string>();
  #served: ServedTypes | undefined;
  #heldSince: number | undefined;

  constructor(observer: Observer, store: VerdictStore, evidence: EvidenceFetcher | undefined, readsReleases: boolean) {
    this.#readsReleases = readsReleases;
    this.#observer = observer;
    this.#store = store;
    this.#evidence = evidence;
    const { namespace } = store.source;
    this.#tracker = new TopLevelTracker(
      observer.graph,
      (resource) =>
        this.#sweptKinds.has(kindKey(resource)) &&
        (namespace === undefined || resource.namespace === namespace) &&
        isSwept(resource),
    );
  }

  publish(): void {
    this.#sweepNewKinds();
    if (this.#holdsBack()) return;
    const { judge } = this.#observer;
    for (const [key, resource] of this.#tracker.takeChanges()) {
      if (resource) this.#topLevel.set(key, resource);
      if (resource || this.#topLevel.delete(key)) this.#pending.add(key);
    }
    for (const key of judge.takeOutdated()) if (this.#topLevel.has(key)) this.#pending.add(key);
    const judgements: Judgement[] = [];
    const gone: string[] = [];
    for (const key of this.#pending) {
      const resource = this.#topLevel.get(key);
      if (resource) judgements.push(judge.of(resource));
      else gone.push(key);
    }
    // Judging may have asked for more.
    if (this.#holdsBack()) return;
    if (!this.#observer.isLoading) this.#heldSince = undefined;
    this.refusal = this.#store.view ? undefined : this.#refusalNow();
    if (this.refusal !== undefined) return;
    this.#pending.clear();
    this.#store.update(this.#observer, judgements, gone);
    this.#store.awaitsEvidence = this.#evidence?.want(judgements).isPending ?? false;
  }

  #refusalNow(): string | undefined {
    const selection = { targets: [], namespace: this.#store.source.namespace };
    try {
      requireAccess(this.#observer, selection, { refs: [...this.#topLevel.values()], unknown: [], required: [] });
      return undefined;
    } catch (error) {
      if (error instanceof ClusterError) return error.message;
      throw error;
    }
  }

  #holdsBack(): boolean {
    if (!this.#observer.isLoading) return false;
    this.#heldSince ??= performance.now();
    return this.#store.view === undefined || performance.now() - this.#heldSince < LONGEST_HOLD;
  }

  #sweepNewKinds(): void {
    if (this.#served === this.#observer.served) return;
    this.#served = this.#observer.served;
    const { namespace } = this.#store.source;
    const records = this.#readsReleases ? RECORD_TYPES : [];
    for (const type of [...sweptTypes(this.#observer.types, namespace), ...records]) {
      this.#sweptKinds.add(kindKey(type));
      this.#observer.demand({ ...type, namespace });
    }
  }
}

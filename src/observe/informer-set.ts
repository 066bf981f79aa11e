import { type Demand, factKey, type Scope, scopeKey } from '../graph/facts.ts';
import { ENDPOINT_SLICE, INGRESS, SERVICE } from '../graph/kinds/network.ts';
import { POD } from '../graph/kinds/pods.ts';
import { CRON_JOB, DAEMON_SET, DEPLOYMENT, JOB, REPLICA_SET, STATEFUL_SET } from '../graph/kinds/workloads.ts';
import { HELM_CONFIG_MAPS, HELM_RELEASE } from '../graph/record-kinds.ts';
import type { ServedTypes } from '../kube/served-types.ts';
import { type GroupKind, groupKindOf, kindKey, type Ref } from '../model/ref.ts';
import type { ResourceType } from '../model/resource-type.ts';
import { CONFIG_MAPS, SECRETS } from '../objects/core-types.ts';
import { Informer, type InformerTarget } from './informer.ts';
import { RECORD_TYPES, recordFormatOf, recordType } from './record-formats.ts';

/** The kinds that a kind's rule always asks for. Listing them at the same time saves a round trip for each level. */
const COMPANIONS = new Map<string, GroupKind[]>([
  [kindKey(DEPLOYMENT), [REPLICA_SET]],
  [kindKey(HELM_RELEASE), [HELM_CONFIG_MAPS]],
  [kindKey(CRON_JOB), [JOB]],
  [kindKey(INGRESS), [SERVICE]],
  [kindKey(SERVICE), [ENDPOINT_SLICE, POD]],
  ...[REPLICA_SET, STATEFUL_SET, DAEMON_SET, JOB].map((kind): [string, GroupKind[]] => [kindKey(kind), [POD]]),
]);

export interface InformerSetOptions {
  /** Keep the graph up to date with watches. Otherwise each scope is listed once. */
  watches?: boolean;
  /** Fetch each kind for all namespaces at once, where that is allowed. */
  everywhere?: boolean;
  /** Never fetched, whoever asks. Their objects stay unseen, and so are never taken for absent. */
  neverReads?: readonly GroupKind[];
}

export interface InformerSetTarget extends InformerTarget {
  /** A kind that is wanted is not served, or no longer in the version that was being read. */
  onUnserved(): void;
}

/** Gives each scope that is asked for an informer. Requests grow with kinds and namespaces only. */
export class InformerSet {
  readonly #options: InformerSetOptions;
  readonly #target: InformerSetTarget;
  readonly #demanded = new Map<string, Demand>();
  readonly #informers = new Map<string, Informer>();
  #served: ServedTypes;
  /** Demands that have not been given an informer yet. */
  #unplaced: Demand[] = [];
  #isStopped = false;

  constructor(served: ServedTypes, options: InformerSetOptions, target: InformerSetTarget) {
    this.#served = served;
    this.#options = options;
    this.#target = target;
  }

  get served(): ServedTypes {
    return this.#served;
  }

  get all(): Informer[] {
    return [...this.#informers.values()];
  }

  get isLoading(): boolean {
    return this.#unplaced.length > 0 || this.all.some(({ state, isInDoubt }) => state === 'loading' || isInDoubt);
  }

  /** The informers that can bring this object: one, or two for a Helm release. */
  of(ref: Ref): Informer[] {
    const type = groupKindOf(ref);
    return [type, ...(kindKey(type) === kindKey(HELM_RELEASE) ? [HELM_CONFIG_MAPS] : [])].flatMap((kind) => {
      const informers = [undefined, ref.namespace].map((namespace) =>
        this.#informers.get(scopeKey({ ...kind, namespace })),
      );
      return informers.find((informer) => informer?.state === 'listed') ?? [];
    });
  }

  demand({ group, kind, namespace, isOptional }: Demand): void {
    const scope = { group, kind, namespace, isOptional };
    const key = scopeKey(scope);
    const earlier = this.#demanded.get(key);
    if (earlier && (isOptional || !earlier.isOptional)) return;
    this.#demanded.set(key, scope);
    // Placed later, as the judge is asking and the graph must not change under it.
    if (this.#unplaced.push(scope) === 1) queueMicrotask(() => this.#place());
    // A rule that only looks for a name in other namespaces has no use for every pod of the cluster.
    if (isOptional && namespace === undefined) return;
    for (const companion of COMPANIONS.get(kindKey(scope)) ?? []) this.demand({ ...companion, namespace, isOptional });
  }

  /** Fetches the kinds that have appeared, and moves on from versions that have gone. */
  follow(served: ServedTypes): void {
    this.#served = served;
    // Discovery alone is no proof: one of several API servers may be behind the others.
    for (const informer of this.all.filter(({ isGone }) => isGone && !this.#isStopped)) {
      const { type } = informer;
      const versions = served.versionsOf(groupKindOf(type)).filter(({ namespaced }) => namespaced === type.namespaced);
      if (versions.some(({ apiVersion, plural }) => apiVersion === type.apiVersion && plural === type.plural)) continue;
      if (versions[0]) informer.moveTo(versions[0]);
      // Between two versions discovery may name neither, while a deleted definition takes its objects with it first.
      else if (informer.isEmpty || !informer.isInDoubt) this.#drop((other) => other === informer);
    }
    this.#placeAll();
  }

  /** Forgets the namespaces that fail a test. A judgement that still rests on one asks for it again. */
  keepOnly(exists: (namespace: string) => boolean): void {
    const isLeftOver = ({ namespace }: Scope): boolean => namespace !== undefined && !exists(namespace);
    for (const [key, scope] of this.#demanded) if (isLeftOver(scope)) this.#demanded.delete(key);
    this.#drop(({ scope }) => isLeftOver(scope));
  }

  stop(): void {
    this.#isStopped = true;
    for (const informer of this.all) informer.stop();
  }

  #drop(isUnwanted: (informer: Informer) => boolean, successor?: Informer): void {
    for (const informer of this.all.filter(isUnwanted)) {
      informer.withdraw(successor);
      this.#informers.delete(scopeKey(informer.scope));
    }
  }

  #placeAll(): void {
    this.#unplaced = [...this.#demanded.values()];
    this.#place();
  }

  #place(): void {
    if (this.#isStopped) return;
    const listable = [
      ...RECORD_TYPES,
      recordType(HELM_CONFIG_MAPS),
      ...this.#served.preferred.filter(({ verbs }) => verbs.includes('list')),
    ];
    for (const scope of this.#unplaced.splice(0)) {
      const types = listable.filter(
        (type) =>
          type.group === scope.group &&
          (scope.kind === '*' ? type.namespaced || !scope.namespace : type.kind === scope.kind),
      );
      for (const type of types)
        this.#ensureInformer(type, type.namespaced ? scope.namespace : undefined, scope.isOptional);
      if (types.length === 0 && scope.kind !== '*') this.#noteUnserved(scope);
    }
    this.#target.onChange();
  }

  /** A kind that the cluster does not serve has no objects, unless its group failed to say what it serves. */
  #noteUnserved({ group, kind, isOptional }: Demand): void {
    const refusal = this.#served.failed.find((failed) => failed.group === group)?.message;
    if (isOptional && refusal !== undefined) return;
    this.#target.graph.putFact({ fact: 'list', group, kind, refusal });
    if (!isOptional) this.#target.onUnserved();
  }

  #ensureInformer(type: ResourceType, namespace: string | undefined, isOptional = false): void {
    const { group, kind } = type;
    const format = recordFormatOf(type);
    const records = format?.storage ? CONFIG_MAPS : SECRETS;
    const fetched = format ? records : type;
    if (this.#options.neverReads?.map(kindKey).includes(kindKey(groupKindOf(fetched)))) return;
    if (namespace !== undefined) {
      if (this.#options.everywhere) this.#ensureInformer(type, undefined, isOptional);
      const wider = this.#informers.get(scopeKey({ group, kind }));
      // One that is only optional may be stale without saying so.
      if (wider && wider.state !== 'refused' && !isOptional) wider.require();
      if (wider && wider.state !== 'refused') return;
    }
    const scope = { group, kind, namespace };
    const existing = this.#informers.get(scopeKey(scope));
    if (!isOptional) existing?.require();
    if (existing) return;
    // What was proof of absence while the kind was not served is none now.
    if (!this.#informers.has(scopeKey({ group, kind })))
      this.#target.graph.remove(factKey({ fact: 'list', group, kind }));
    let lastState: Informer['state'] = 'loading';
    const onChange = (): void => {
      const hasTurned = informer.state !== lastState;
      lastState = informer.state;
      if (hasTurned && namespace === undefined) this.#afterWideInformer(informer);
      if (informer.isGone) this.#afterGoneInformer();
      if (informer.state !== 'loading' || informer.trouble) this.#target.onChange();
    };
    const informer: Informer = new Informer(scope, fetched, { ...this.#target, onChange }, isOptional);
    this.#informers.set(scopeKey(scope), informer);
    informer.start(this.#options.watches === true);
  }

  /** The last discovery may know of the change already, or the next one will. */
  #afterGoneInformer(): void {
    this.follow(this.#served);
    this.#target.onUnserved();
  }

  /** Two watches of one object could deliver its versions out of order, so a wide informer replaces the narrow ones. */
  #afterWideInformer(wide: Informer): void {
    if (wide.state === 'refused') {
      this.#placeAll();
      return;
    }
    const isReplaced = (informer: Informer): boolean =>
      informer !== wide && kindKey(informer.scope) === kindKey(wide.scope);
    if (this.all.some((informer) => isReplaced(informer) && !informer.isOptional)) wide.require();
    this.#drop(isReplaced, wide);
  }
}

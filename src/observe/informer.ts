import { isMetadataOnly } from '../graph/built-in-kinds.ts';
import { factKey, type Scope } from '../graph/facts.ts';
import type { Graph } from '../graph/graph.ts';
import { refOfObject } from '../kube/api-object.ts';
import type { KubeClient } from '../kube/client.ts';
import { ApiError, hasCode } from '../kube/errors.ts';
import { type ListOptions, list, listAll } from '../kube/list.ts';
import { type ListWatchEvent, listAndWatch } from '../kube/list-and-watch.ts';
import { ClusterError, messageOf } from '../model/errors.ts';
import { kindKey, refKey } from '../model/ref.ts';
import type { Addressable } from '../model/resource-type.ts';
import { textAt } from '../model/untrusted.ts';
import { isCustomGroup } from '../objects/api-groups.ts';
import { ReleaseIndex } from '../releases/release-index.ts';
import { FORBIDDEN } from './blind-spots.ts';
import type { GraphWriter } from './graph-writer.ts';
import { recordFormatOf } from './record-formats.ts';

export interface InformerTarget {
  client: KubeClient;
  graph: Graph;
  writer: GraphWriter;
  /** Something in the graph, or the informer's own state, has changed. */
  onChange(): void;
  onFailure(error: unknown): void;
  /** Reads discovery again, which moves or withdraws an informer whose kind is no longer where it was. */
  rediscover(): Promise<void>;
}

/** Whether the graph holds that version of the object or a later one, or like the server holds none. */
export function hasReached(graph: Graph, key: string, version: string | undefined): boolean {
  const held = graph.resource(key);
  if (!held || version === undefined) return !held && version === undefined;
  // An API whose versions are not numbers gives no order, so nothing shows that the graph is behind.
  return !(Number(held.metadata.resourceVersion) < Number(version));
}

/** Brings one kind in one namespace, or in all, into the graph: once, or for as long as it is followed. */
export class Informer {
  readonly scope: Scope;
  type: Addressable;
  state: 'loading' | 'listed' | 'refused' = 'loading';
  /** Only advisories rest on it, so its failures hold nothing up and are not reported. */
  isOptional: boolean;
  /** Set while the server has no such kind in this version. */
  isGone = false;
  /** Set from then until it is known whether its objects are gone too, or only served in another version. */
  isInDoubt = false;
  /** When the server last sent news, by `performance.now()`. A watch that merely ends on time proves nothing. */
  heardAt = -Infinity;
  readonly #target: InformerTarget;
  #stopped = new AbortController();
  /** For a kind of release, whose Secrets must not reach the graph. */
  readonly #releases: ReleaseIndex | undefined;
  readonly #listing: ListOptions;
  #watches = false;
  #trouble: ClusterError | undefined;
  #isFailing = false;
  #refusal: string | undefined;
  #held = new Set<string>();
  #relisted: Set<string> | undefined;

  constructor(scope: Scope, type: Addressable, target: InformerTarget, isOptional = false) {
    this.isOptional = isOptional;
    this.scope = scope;
    this.type = type;
    this.#target = target;
    const format = recordFormatOf(scope);
    this.#releases = format && new ReleaseIndex(target.graph, format);
    this.#listing = { namespace: scope.namespace, labelSelector: format?.labelSelector };
  }

  get isEmpty(): boolean {
    return this.#held.size === 0;
  }

  /** Set while it is disconnected: what it has put into the graph may be stale. */
  get trouble(): ClusterError | undefined {
    return this.isOptional ? undefined : this.#trouble;
  }

  /** Set while its kind's own server fails to list it, which may pass. */
  get isFailing(): boolean {
    return this.#isFailing && !this.isOptional;
  }

  /** A verdict rests on it from now on. */
  require(): void {
    if (!this.isOptional) return;
    this.isOptional = false;
    const refusal = this.state === 'refused' ? { refusal: this.#refusal } : {};
    if (this.state !== 'loading') this.#target.graph.putFact({ fact: 'list', ...this.scope, ...refusal });
  }

  start(watches: boolean): void {
    this.#watches = watches;
    const { client, onFailure } = this.#target;
    const { signal } = this.#stopped;
    const options = {
      ...this.#listing,
      metadataOnly: isMetadataOnly(this.scope),
      confirmRefusal: !this.isOptional,
      signal,
    };
    const run = watches
      ? listAndWatch(client, this.type, options, (event) => this.#hear(event))
      : this.#listOnce(options);
    run.catch((error: unknown) => signal.aborted || onFailure(error));
  }

  stop(): void {
    this.#stopped.abort();
  }

  /** Reads its kind where that is served now. It keeps its objects until the new list is complete. */
  moveTo(type: Addressable): void {
    this.stop();
    this.#stopped = new AbortController();
    this.type = type;
    this.isGone = false;
    this.isInDoubt = true;
    this.#trouble = undefined;
    this.start(this.#watches);
  }

  /** Whether a fresh list shows that what the graph holds under these keys is up to date. */
  async isCurrent(keys: readonly string[], signal: AbortSignal): Promise<boolean> {
    const { client, graph } = this.#target;
    const objects = await listAll(client, this.type, { ...this.#listing, metadataOnly: true, signal });
    const versions = new Map(
      objects.map((object) => [refKey(refOfObject(object)), textAt(object, 'metadata', 'resourceVersion') ?? '']),
    );
    return this.#releases?.hasReached(versions) ?? keys.every((key) => hasReached(graph, key, versions.get(key)));
  }

  /** Stops, and takes back its claim to have listed, and the objects that its successor does not hold. */
  withdraw(successor?: Informer): void {
    const { graph } = this.#target;
    const inherited = successor ? successor.#held : undefined;
    this.stop();
    for (const key of this.#held) if (!inherited?.has(key)) (this.#releases ?? graph).remove(key);
    graph.remove(factKey({ fact: 'list', ...this.scope }));
  }

  async #listOnce(options: ListOptions): Promise<void> {
    try {
      const { vanished } = await list(this.#target.client, this.type, options, (page) => {
        for (const object of page) this.#hear({ type: 'put', object });
      });
      for (const ref of vanished) this.#hear({ type: 'delete', ref });
      this.#hear({ type: 'listed' });
    } catch (error) {
      if (this.#isAboutThisKind(error)) return this.#hear({ type: 'refused', error });
      if (!hasCode(error, 404)) throw error;
      // If the kind has really gone or moved, discovery says so, and this informer is withdrawn or started anew.
      this.isGone = true;
      await this.#target.rediscover();
      if (!options.signal?.aborted) throw this.#hiddenKind(error);
    }
  }

  /**
   * One operator's dead conversion webhook or API must not end a check of everything else, and nor must a narrow role.
   * A permission that ends between two pages is another matter: objects are known to be there, and not all were seen.
   */
  #isAboutThisKind(error: unknown): error is ApiError {
    if (this.isOptional && error instanceof ApiError) return true;
    if (hasCode(error, 403, 405)) return this.#held.size === 0;
    return error instanceof ApiError && error.code >= 500 && isCustomGroup(this.scope.group);
  }

  #hiddenKind({ message }: ClusterError): ClusterError {
    return new ClusterError(
      `Could not list ${kindKey(this.scope)}, although the cluster says that it serves it: ${message}`,
    );
  }

  #saysGone(error: ClusterError): boolean {
    return hasCode(error, 404) && isCustomGroup(this.scope.group);
  }

  #hear(event: ListWatchEvent): void {
    const { graph, writer } = this.#target;
    if (event.type === 'put' || event.type === 'delete' || event.type === 'listed') this.heardAt = performance.now();
    switch (event.type) {
      case 'listing':
        this.#relisted = new Set();
        this.isGone = false;
        break;
      case 'put': {
        const key = (this.#releases ?? writer).replace(event.object);
        if (key !== undefined) for (const keys of [this.#held, this.#relisted]) keys?.add(key);
        break;
      }
      case 'delete':
        (this.#releases ?? graph).remove(refKey(event.ref));
        for (const keys of [this.#held, this.#relisted]) keys?.delete(refKey(event.ref));
        break;
      case 'listed':
        this.#complete(this.#relisted ?? this.#held);
        break;
      case 'back':
        if (this.state === 'listed') graph.putFact({ fact: 'list', ...this.scope });
        this.#trouble = undefined;
        break;
      default:
        this.#fail(event.error, event.type === 'refused');
    }
    this.#target.onChange();
  }

  #keepOnly(present: Set<string>): void {
    for (const key of this.#held) if (!present.has(key)) (this.#releases ?? this.#target.graph).remove(key);
    [this.#held, this.#relisted] = [present, undefined];
  }

  #complete(present: Set<string>): void {
    this.#keepOnly(present);
    this.state = 'listed';
    this.#isFailing = false;
    this.isInDoubt = false;
    this.#target.graph.putFact({ fact: 'list', ...this.scope });
  }

  #fail(error: ClusterError, isLasting: boolean): void {
    // Just after an outage, a 404 may only mean that the server has not loaded its definitions yet.
    this.isInDoubt = this.#saysGone(error) && (isLasting || !this.#trouble);
    if (this.isInDoubt) {
      this.isGone = true;
      this.#trouble = undefined;
      if (isLasting) void this.#endDoubt(error);
    } else if (this.state !== 'listed' && this.#isAboutThisKind(error)) {
      this.#refuse(error);
    } else {
      this.#trouble = error;
      // Nobody waits for it to catch up, so its old list must not prove that something is absent.
      if (this.isOptional) this.#target.graph.remove(factKey({ fact: 'list', ...this.scope }));
    }
  }

  #refuse(error: ClusterError): void {
    // The first pages alone would pass for the whole, and nothing would keep them up to date.
    this.#keepOnly(new Set());
    this.state = 'refused';
    this.#isFailing = !hasCode(error, 403, 405);
    this.#trouble = undefined;
    this.#refusal = hasCode(error, 403) ? FORBIDDEN : messageOf(error);
    if (!this.isOptional) this.#target.graph.putFact({ fact: 'list', ...this.scope, refusal: this.#refusal });
  }

  /** For a kind that discovery still names, and that stays unserved. A gateway may be hiding its objects. */
  async #endDoubt(error: ClusterError): Promise<void> {
    const { signal } = this.#stopped;
    await this.#target.rediscover().catch(() => undefined);
    if (signal.aborted || !this.isGone || !this.isInDoubt) return;
    this.isInDoubt = false;
    if (this.state !== 'listed') this.#refuse(error);
    else this.#trouble = this.#hiddenKind(error);
    this.#target.onChange();
  }
}

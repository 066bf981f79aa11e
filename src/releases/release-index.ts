import type { Graph } from '../graph/graph.ts';
import { RECORD_API_VERSION } from '../graph/record-kinds.ts';
import { resourceOf } from '../graph/resource-of.ts';
import { SetIndex } from '../graph/set-index.ts';
import { maxBy } from '../model/order.ts';
import { type Ref, refKey } from '../model/ref.ts';
import { at, type Fields, textAt } from '../model/untrusted.ts';
import type { RecordFormat } from './record-format.ts';

interface IndexedRelease {
  release: Ref;
  revision: unknown;
  resourceVersion?: string;
  creationTimestamp?: string;
}

/** Takes one tool's record Secrets, keeps only their summaries, and holds an object in the graph for each release. */
export class ReleaseIndex {
  readonly #graph: Graph;
  readonly #format: RecordFormat;
  /** By the key of their Secret. */
  readonly #entries = new Map<string, IndexedRelease>();
  /** By the key of their release, as are the keys of its parts. */
  readonly #byRelease = new SetIndex<IndexedRelease>();
  readonly #partKeys = new Map<string, string[]>();

  constructor(graph: Graph, format: RecordFormat) {
    this.#graph = graph;
    this.#format = format;
  }

  #releaseOf(secret: Fields): Ref | undefined {
    const name = this.#format.releaseOf(secret);
    const namespace = textAt(secret, 'metadata', 'namespace');
    return name === undefined
      ? undefined
      : { apiVersion: RECORD_API_VERSION, kind: this.#format.kind, namespace, name };
  }

  /** Gives the Secret's key, by which it is removed. */
  replace(secret: Fields): string | undefined {
    const kind = this.#format.storage ?? 'Secret';
    const release = secret.kind === kind ? this.#releaseOf(secret) : undefined;
    if (!release) return undefined;
    const field = (name: string): string | undefined => textAt(secret, 'metadata', name);
    const key = refKey({ apiVersion: 'v1', kind, namespace: release.namespace, name: field('name') ?? '' });
    const revision = this.#format.summarize(secret);
    const entry = {
      release,
      revision,
      resourceVersion: field('resourceVersion'),
      creationTimestamp: field('creationTimestamp'),
    };
    this.#take(key);
    this.#entries.set(key, entry);
    this.#byRelease.add(refKey(release), entry);
    this.#assemble(release);
    return key;
  }

  remove(key: string): void {
    const entry = this.#take(key);
    if (entry) this.#assemble(entry.release);
  }

  /** Whether it holds just these Secrets, each at this resourceVersion or a later one. */
  hasReached(versions: ReadonlyMap<string, string>): boolean {
    const isAsNew = ([key, version]: [string, string]): boolean =>
      Number(this.#entries.get(key)?.resourceVersion) >= Number(version);
    return versions.size === this.#entries.size && [...versions].every(isAsNew);
  }

  #take(key: string): IndexedRelease | undefined {
    const entry = this.#entries.get(key);
    this.#entries.delete(key);
    if (entry) this.#byRelease.delete(refKey(entry.release), entry);
    return entry;
  }

  #assemble(release: Ref): void {
    const { apiVersion, kind, namespace, name } = release;
    // Where a release is stored in both ways, Secrets win, as they are Helm's default.
    const held = at(this.#graph.resource(refKey(release))?.body, 'status');
    if (this.#format.storage && held && !at(held, 'storage') && !at(held, 'isInferred')) return;
    const entries = [...this.#byRelease.get(refKey(release))];
    const revisions = entries.map(({ revision }) => revision).filter((revision) => revision !== undefined);
    const fields = this.#format.assemble(revisions);
    const parts = (this.#format.parts?.(revisions) ?? []).flatMap((part) => resourceOf({ apiVersion, ...part }) ?? []);
    for (const key of this.#partKeys.get(refKey(release)) ?? []) this.#graph.remove(key);
    this.#partKeys.set(
      refKey(release),
      parts.map(({ key }) => key),
    );
    for (const part of parts) this.#graph.put(part);
    const { creationTimestamp } = maxBy(entries, (entry) => Date.parse(entry.creationTimestamp ?? '') || 0) ?? {};
    const resource =
      fields && resourceOf({ apiVersion, kind, metadata: { namespace, name, creationTimestamp }, ...fields });
    if (resource) this.#graph.put(resource);
    else if (at(held, 'storage') === this.#format.storage) this.#graph.remove(refKey(release));
  }
}

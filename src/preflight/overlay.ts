/** The cluster as it would be: the source's manifests, laid over the live objects. */

import type { KubeClient } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import { type ListOptions, listAll } from '../kube/list.ts';
import { getObject } from '../kube/objects.ts';
import type { ServedTypes } from '../kube/served-types.ts';
import { groupKindOf, groupOf, kindKey, type Ref, refKey } from '../model/ref.ts';
import { textAt } from '../model/untrusted.ts';
import { listing } from '../model/wording.ts';
import type { Manifest } from '../plan/plan.ts';
import { keyOfManifest } from '../plan/plan-contents.ts';

export type Type = Pick<Ref, 'apiVersion' | 'kind'>;

/** Only a request that was answered proves that an object is absent. */
export type Found = Manifest | 'absent' | 'unseen';

const listKey = (type: Type, namespace: string | undefined): string =>
  `${kindKey(groupKindOf(type))}/${namespace ?? ''}`;

export class Overlay {
  readonly client: KubeClient;
  readonly served: ServedTypes;
  /** Each object once, with its name and namespace filled in. */
  readonly manifests: readonly Manifest[];
  readonly #byKey: Map<string, Manifest>;
  readonly #lists = new Map<string, Manifest[]>();
  readonly #answers = new Map<string, unknown>();
  readonly #unread = new Set<string>();
  #reads = 0;
  #refusals = 0;

  constructor(client: KubeClient, served: ServedTypes, manifests: readonly Manifest[]) {
    this.client = client;
    this.served = served;
    this.#byKey = new Map(manifests.map((manifest) => [keyOfManifest(manifest), manifest]));
    this.manifests = [...this.#byKey.values()];
    for (const manifest of this.manifests) {
      const key = listKey(manifest, manifest.metadata.namespace);
      if (!this.#lists.get(key)?.push(manifest)) this.#lists.set(key, [manifest]);
    }
  }

  /** Works something out once, however many objects ask. */
  once<Result>(key: string, compute: () => Result): Result {
    if (!this.#answers.has(key)) this.#answers.set(key, compute());
    return this.#answers.get(key) as Result;
  }

  planned(ref: Ref): Manifest | undefined {
    return this.#byKey.get(refKey(ref));
  }

  allPlanned(type: Type, namespace?: string): readonly Manifest[] {
    return this.#lists.get(listKey(type, namespace)) ?? [];
  }

  live(ref: Ref): Promise<Found> {
    return this.once(`get ${refKey(ref)}`, async () => {
      const type = this.served.byKind(groupKindOf(ref));
      if (!type) return 'absent';
      this.#reads += 1;
      const found = getObject(this.client, type, ref).then(
        (object): Found => (object as Manifest | undefined) ?? 'absent',
      );
      return found.catch((error: unknown): Found => this.#refused(type.plural, error) ?? 'unseen');
    });
  }

  async find(ref: Ref): Promise<Found> {
    return this.planned(ref) ?? this.live(ref);
  }

  /** Undefined where it may not be listed. */
  allLive(wanted: Type, options: ListOptions = {}): Promise<Manifest[] | undefined> {
    return this.once(
      `list ${listKey(wanted, options.namespace)} ${options.metadataOnly} ${options.labelSelector}`,
      async () => {
        const type = this.served.byKind(groupKindOf(wanted));
        if (!type) return this.served.failed.some(({ group }) => group === groupOf(wanted.apiVersion)) ? undefined : [];
        this.#reads += 1;
        const objects = listAll(this.client, type, options) as Promise<Manifest[]>;
        return objects.catch((error: unknown) => this.#refused(type.plural, error));
      },
    );
  }

  /** The source's objects, and the live ones that they do not replace, as far as those can be seen. */
  all(type: Type, options: ListOptions = {}): Promise<Manifest[]> {
    return this.once(`all ${listKey(type, options.namespace)} ${options.metadataOnly}`, async () => {
      const planned = this.allPlanned(type, options.namespace);
      const replaced = new Set(planned.map(({ metadata }) => metadata.name));
      const live = (await this.allLive(type, options)) ?? [];
      return [...planned, ...live.filter(({ metadata }) => !replaced.has(metadata.name))];
    });
  }

  /** One list answers for a whole kind, and fetches no content. */
  names(type: Type, namespace?: string): Promise<Set<string>> {
    return this.once(`names ${listKey(type, namespace)}`, async () => {
      const objects = await this.all(type, { namespace, metadataOnly: true });
      return new Set(objects.map(({ metadata }) => metadata.name ?? ''));
    });
  }

  async isAbsent(ref: Ref): Promise<boolean> {
    if (this.planned(ref) || (await this.names(ref, ref.namespace)).has(ref.name)) return false;
    const isListed = await this.allLive(ref, { namespace: ref.namespace, metadataOnly: true });
    return isListed !== undefined || (await this.live(ref)) === 'absent';
  }

  minorVersion(): Promise<number> {
    return this.once('version', async () => {
      const { body } = await this.client.request({ path: '/version' });
      return Number.parseInt(textAt(body, 'minor') ?? '', 10) || 0;
    });
  }

  get sawNothing(): boolean {
    return this.#refusals === this.#reads;
  }

  /** Says what could not be read, and so was not checked. */
  blindSpots(): string[] {
    const kinds = listing([...this.#unread].sort(), 20);
    return kinds ? [`Could not read ${kinds}, so what depends on them was not checked`] : [];
  }

  /** A lost connection or a refused login ends the whole check. */
  #refused(plural: string, error: unknown): undefined {
    if (!(error instanceof ApiError) || error.code === 401) throw error;
    this.#refusals += 1;
    this.#unread.add(plural);
    return undefined;
  }
}

import type { Resource } from '../model/resource.ts';
import { SetIndex } from './set-index.ts';

/** Objects filed under a word and their own namespace, to be found in one namespace or in all. */
export class NamespacedIndex {
  readonly #byWord = new Map<string, SetIndex<Resource>>();

  get(word: string, namespace: string | undefined): Resource[] {
    const filed = this.#byWord.get(word);
    if (!filed) return [];
    return namespace === undefined ? filed.all() : [...filed.get(namespace)];
  }

  add(word: string, resource: Resource): void {
    const filed = this.#byWord.get(word) ?? new SetIndex<Resource>();
    if (filed.isEmpty) this.#byWord.set(word, filed);
    filed.add(resource.namespace ?? '', resource);
  }

  delete(word: string, resource: Resource): void {
    const filed = this.#byWord.get(word);
    filed?.delete(resource.namespace ?? '', resource);
    if (filed?.isEmpty) this.#byWord.delete(word);
  }
}

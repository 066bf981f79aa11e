const NONE: ReadonlySet<never> = new Set();

/** A map from a key to a set, which forgets keys whose set is empty. */
export class SetIndex<Item> {
  readonly #sets = new Map<string, Set<Item>>();

  get(key: string): ReadonlySet<Item> {
    return this.#sets.get(key) ?? NONE;
  }

  get isEmpty(): boolean {
    return this.#sets.size === 0;
  }

  all(): Item[] {
    const items: Item[] = [];
    for (const set of this.#sets.values()) for (const item of set) items.push(item);
    return items;
  }

  add(key: string, item: Item): void {
    const set = this.#sets.get(key);
    if (set) set.add(item);
    else this.#sets.set(key, new Set([item]));
  }

  delete(key: string, item: Item): void {
    const set = this.#sets.get(key);
    if (set?.delete(item) && set.size === 0) this.#sets.delete(key);
  }
}

/** Even an empty item takes memory. */
const ITEM_COST = 256;
const MOST_HELD_PARSED = 16 * 2 ** 20;

/** The items of a list that must wait for its end. In a long list they are kept as bytes, outside the heap. */
export class HeldItems {
  size = 0;
  private readonly items: [value: unknown, line: number][] = [];

  add(value: unknown, line: number, size: number): void {
    this.size += size + ITEM_COST;
    const isPacked = this.size > MOST_HELD_PARSED && size > ITEM_COST;
    this.items.push([isPacked ? Buffer.from(JSON.stringify(value)) : value, line]);
  }

  *[Symbol.iterator](): Generator<[value: unknown, line: number]> {
    for (const [value, line] of this.items) yield [Buffer.isBuffer(value) ? JSON.parse(value.toString()) : value, line];
  }
}

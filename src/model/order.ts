/** Orders by code unit, so that the result does not depend on the machine's locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function byKey(a: { key: string }, b: { key: string }): number {
  return compareText(a.key, b.key);
}

/** The first item with the highest score. */
export function maxBy<T>(items: Iterable<T>, score: (item: T) => number | undefined): T | undefined {
  let best: T | undefined;
  let bestScore = -Infinity;
  for (const item of items) {
    const itemScore = score(item) ?? -Infinity;
    if (best !== undefined && itemScore <= bestScore) continue;
    best = item;
    bestScore = itemScore;
  }
  return best;
}

import type { Judgement } from './judgement.ts';

/** These judgements and all beneath them that have a say, each once. Waived ones have none. */
export function countedUnder(targets: readonly Judgement[]): Judgement[] {
  const found = new Set(targets.filter(({ ignored }) => !ignored));
  for (const { children } of found) for (const { judgement, counts } of children) if (counts) found.add(judgement);
  return [...found];
}

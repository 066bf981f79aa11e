import { compareText } from './order.ts';
import { nearMatch } from './wording.ts';

/** How many words on each side are compared, in each of the two orders. */
const NEIGHBOURS = 12;

const reversed = (word: string): string => [...word].reverse().join('');

interface Filed {
  key: string;
  word: string;
}

function sortedBy(words: readonly string[], keyOf: (word: string) => string): Filed[] {
  const filed = words.toSorted().map((word) => ({ key: keyOf(word.toLowerCase()), word }));
  return filed.sort((one, other) => compareText(one.key, other.key));
}

function neighbours(filed: readonly Filed[], key: string): string[] {
  let [low, high] = [0, filed.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((filed[middle]?.key ?? '') < key) low = middle + 1;
    else high = middle;
  }
  return filed.slice(Math.max(0, low - NEIGHBOURS), low + NEIGHBOURS).map(({ word }) => word);
}

/**
 * The words that may be a slip away from another. A slip leaves a word's start or its end as it was, so among many
 * words these are the ones that sort next to it, forwards or backwards.
 */
export function neighboursIn(words: readonly string[]): (wanted: string) => readonly string[] {
  if (words.length <= 4 * NEIGHBOURS) return () => words;
  const [byStart, byEnd] = [sortedBy(words, (word) => word), sortedBy(words, reversed)];
  return (wanted) => {
    const lower = wanted.toLowerCase();
    return [...neighbours(byStart, lower), ...neighbours(byEnd, reversed(lower))];
  };
}

/** `nearMatch` for many questions about many words. */
export function spellingsOf(words: readonly string[]): (wanted: string) => string | undefined {
  const neighboursOf = neighboursIn(words);
  return (wanted) => nearMatch(wanted, neighboursOf(wanted));
}

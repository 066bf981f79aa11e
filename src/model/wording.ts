import { distance } from 'fastest-levenshtein';
import { redactText } from './redact.ts';

/** `1 pod`, `3 pods`. */
export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

/** Foreign text, redacted and on one line. It is cut in the middle: Go's wrapped errors keep the real cause for last. */
export function brief(foreign: string, limit = 400): string {
  const text = redactText(foreign);
  const line = /[^\S ]| {2}/.test(text) ? text.replace(/\s+/g, ' ').trim() : text.trim();
  if (line.length <= limit) return line;
  const half = Math.floor((limit - 3) / 2);
  return `${line.slice(0, half)} … ${line.slice(-half)}`;
}

/** `a, b, c and 4 more`. */
export function listing(items: readonly string[], limit = 3): string {
  const shown = items.length > limit ? [...items.slice(0, limit), `${items.length - limit} more`] : items;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}

/** Two neighbouring letters have changed places, which is one slip, though it takes two edits to fix. */
function isSwapOf(one: string, other: string): boolean {
  let at = 0;
  while (at < one.length && one[at] === other[at]) at += 1;
  return one !== other && other === one.slice(0, at) + one.charAt(at + 1) + one.charAt(at) + one.slice(at + 2);
}

/** The candidate that was most likely meant, if one is close. */
export function nearMatch(wanted: string, candidates: Iterable<string>): string | undefined {
  const lower = wanted.toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.min(3, Math.max(1, Math.floor(wanted.length / 3))) + 1;
  for (const candidate of [...candidates].sort()) {
    if (candidate === wanted || Math.abs(candidate.length - wanted.length) >= bestDistance) continue;
    const edits = distance(lower, candidate.toLowerCase());
    const apart = edits === 2 && isSwapOf(lower, candidate.toLowerCase()) ? 1 : edits;
    if (apart >= bestDistance) continue;
    best = candidate;
    bestDistance = apart;
  }
  return best;
}

/** `; did you mean standard?`, or nothing. */
export function didYouMean(wanted: string, candidates: Iterable<string>): string {
  const match = nearMatch(wanted, candidates);
  return match === undefined ? '' : `; did you mean ${match}?`;
}

/** One word for a POSIX shell, whatever it holds. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

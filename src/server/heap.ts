import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';
import { SECOND } from '../model/time.ts';

/** How much larger the old space may be than what a collection leaves in it. */
const MOST_SPARE = 0.7;
const LOOK_EVERY = SECOND;

/**
 * Keeps the heap near what is in use. Left alone, V8 lets garbage reach several times that before it collects, and
 * compacts only pages that are mostly empty, so a server whose objects keep changing creeps to twice its size.
 */
export function keepHeapTight(signal: AbortSignal): void {
  setFlagsFromString('--heap-growing-percent=40');
  let lastUsed = 0;
  const timer = setInterval(() => {
    const old = getHeapSpaceStatistics().find(({ space_name: name }) => name === 'old_space');
    const { space_size: size = 0, space_used_size: used = 0 } = old ?? {};
    const hasCollected = used < lastUsed;
    lastUsed = used;
    // Moving every object is a pause of its own, so it is asked of the next collection only when it pays.
    if (hasCollected) setFlagsFromString(`--${size > used * (1 + MOST_SPARE) ? '' : 'no-'}compact-on-every-full-gc`);
  }, LOOK_EVERY);
  signal.addEventListener('abort', () => clearInterval(timer));
}

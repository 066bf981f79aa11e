import { getHeapSpaceStatistics, getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { LimitError } from './limits.ts';

/** V8 itself gives up from here on, and judging needs room too. */
const MOST_KEPT = 0.8;
/** Garbage alone seldom gets this far. */
const WORTH_COLLECTING = 0.88;
const CHECK_EVERY = 2 ** 20;

function limitAskedFor(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  const mebibytes = [...flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1)?.[1];
  return Number(mebibytes) * 2 ** 20 || Infinity;
}

/** Stops with advice where Node would soon crash with a stack trace, as in a container with little memory. */
export class HeapGuard {
  /** Of the old generation. V8 only tells its sum with the young generation at its largest. */
  private limit = limitAskedFor();
  private unchecked = 0;

  afterReading(length: number, name: string): void {
    this.unchecked += length;
    if (this.unchecked < CHECK_EVERY) return;
    this.unchecked = 0;
    if (this.usedShare() < WORTH_COLLECTING) return;
    setFlagsFromString('--expose-gc');
    runInNewContext('gc()');
    if (this.usedShare() < MOST_KEPT) return;
    const mebibytes = Math.round(this.limit / 2 ** 20);
    throw new LimitError(
      `${name}: too large for the ${mebibytes} MiB of memory that Node allows itself here; set NODE_OPTIONS=--max-old-space-size=${4 * mebibytes}, or save fewer namespaces`,
    );
  }

  private usedShare(): number {
    const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
    const { used_heap_size, heap_size_limit } = getHeapStatistics();
    // The young generation has two halves, and as much as one of them for its large objects.
    this.limit = Math.min(this.limit, heap_size_limit - 1.5 * (young?.space_size ?? 0));
    return (used_heap_size - (young?.space_used_size ?? 0)) / this.limit;
  }
}

import { fault } from './fault.ts';
import type { Argument } from './functions/signature.ts';
import { checkItemCount, checkTextLength, inMib, LIMITS } from './limits.ts';
import type { SourcePosition } from './tree.ts';
import { lengthOf, type Value } from './value.ts';

const BYTES_PER_ITEM = 48;

/** Where a render is, and how much of its allowance it has spent. */
export class RenderBudget {
  place: SourcePosition = { line: 1 };
  private steps = 0;
  private bytes = 0;

  step(place: SourcePosition): void {
    this.place = place;
    if (++this.steps > LIMITS.steps) fault(`the template takes more than ${LIMITS.steps} steps`);
  }

  /** Counts a function's result, since a loop could keep every one of them in memory. */
  charge(given: readonly Argument[], result: Value): void {
    if (typeof result === 'string') {
      checkTextLength(result.length);
      this.bytes += result.length;
    } else if (!given.some(({ value }) => value === result)) {
      const items = lengthOf(result) ?? 0;
      checkItemCount(items);
      this.bytes += items * BYTES_PER_ITEM;
    }
    if (this.bytes > LIMITS.workBytes) fault(`the template builds more than ${inMib(LIMITS.workBytes)} of values`);
  }
}

import type { Status } from '../model/report.ts';
import type { Fields } from '../model/untrusted.ts';

export const MEMORY_LIMIT = 64 * 2 ** 20;

/** What one run of a user's script came to. */
export type Answer = {
  /** It looked at the clock, so time alone may change it. */
  readsClock?: boolean;
  note?: string;
} & (
  | { outcome: 'status'; status: Status; message?: string }
  | { outcome: 'nothing' }
  /** `mayPass`: it read a field that may just not be written yet. */
  | { outcome: 'error'; error: string; mayPass?: boolean }
  /** It was stopped at a limit. */
  | { outcome: 'stopped'; error: string }
);

/** A script, ready to run. Times are in milliseconds. */
export type Check = (object: Fields, run: { now: number; timeLimit: number }) => Answer;

export const OUT_OF_MEMORY: Answer = { outcome: 'stopped', error: `it used more than ${MEMORY_LIMIT / 2 ** 20} MiB` };

export function outOfTime(timeLimit: number): Answer {
  return { outcome: 'stopped', error: `it timed out after ${timeLimit} ms` };
}

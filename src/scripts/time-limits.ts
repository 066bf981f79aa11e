import { MINUTE, SECOND } from '../model/time.ts';
import type { Fields } from '../model/untrusted.ts';
import type { Context } from '../rules/rule.ts';
import type { Answer, Check } from './check.ts';

/** As in Argo CD. */
const TIME_LIMIT = SECOND;
const TIME_LIMIT_ONCE_STOPPED = 50;
const STOPS_BEFORE_REST = 10;
const REST = MINUTE;
/** How soon a script that reads the clock is run again. */
const CLOCK_STEP = 10 * SECOND;

export type RationedCheck = (object: Fields, clock: Pick<Context, 'now' | 'hasPassed'>) => Answer;

/** A run that was stopped when it had hardly had the processor shows a busy machine, not a slow script. */
function runFairly(check: Check, object: Fields, run: Parameters<Check>[1]): Answer {
  const before = process.cpuUsage();
  const answer = check(object, run);
  if (answer.outcome !== 'stopped') return answer;
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 < run.timeLimit / 5 ? check(object, run) : answer;
}

/**
 * Keeps a runaway script from costing its limit on every object. Once stopped it gets a shorter limit, which still lets
 * it judge the objects that it copes with. If it keeps being stopped, it rests.
 */
export function rationed(check: Check): RationedCheck {
  let timeLimit = TIME_LIMIT;
  let stops = 0;
  let rest: { until: number; answer: Answer } | undefined;
  return (object, clock) => {
    if (rest && !clock.hasPassed(rest.until)) return rest.answer;
    const { now } = clock;
    const answer = runFairly(check, object, { now, timeLimit });
    if (answer.readsClock) clock.hasPassed(now + CLOCK_STEP);
    if (answer.outcome !== 'stopped') return answer;

    clock.hasPassed(now + REST);
    timeLimit = TIME_LIMIT_ONCE_STOPPED;
    if (++stops % STOPS_BEFORE_REST === 0) {
      const error = `it was not run, having been stopped on ${STOPS_BEFORE_REST} other objects: ${answer.error}`;
      rest = { until: now + REST, answer: { outcome: 'stopped', error } };
    }
    return answer;
  };
}

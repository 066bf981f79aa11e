import type { KubeEvent } from '../../graph/event.ts';
import type { Resource } from '../../model/resource.ts';
import { latest, MINUTE, SECOND, timeOf } from '../../model/time.ts';
import { conditionsOf } from '../conditions.ts';
import { describeEvent, firstSeen, warningsSince } from '../events.ts';
import type { Finding } from '../finding.ts';
import { editFix } from '../fixes.ts';
import type { Context } from '../rule.ts';
import { isFault, isHealthyLevel } from './signal.ts';
import { changedAt } from './since.ts';
import { levelOfWords, mentionsError, SIDE_ISSUE, toWords } from './words.ts';

// Many controllers leave the last good status in place while they fail, and report the failure only in events.

const FEWEST_REPEATS = 3;
/** client-go lets one event through every five minutes once an object has had 25. */
const SPAM_FILTER_GAP = 6 * MINUTE;
/** controller-runtime doubles its pause between attempts, up to 1000 s. */
const LONGEST_BACK_OFF = 20 * MINUTE;
const SAME_ATTEMPT = 5 * SECOND;

/** Lost races that the next attempt wins, and remarks by policy engines and other onlookers. */
const HARMLESS =
  /the object has been modified|\bdeprecat|^Policy(Violation|Error)|^FailedToUpdateEndpoint|^UpdateFailed.*conflict/i;

/** Whether a Warning event says that a controller could not do its work on the object. */
export function reportsFailure({ reason, message }: KubeEvent): boolean {
  if (HARMLESS.test(`${reason} ${message}`) || SIDE_ISSUE.test(toWords(reason))) return false;
  return isFault(levelOfWords(reason)) || mentionsError(message);
}

/** The last time at which an attempt is seen to have got to its end. */
function lastSuccess(resource: Resource<unknown>, events: readonly KubeEvent[]): number | undefined {
  const successes = events.filter(({ isWarning, reason }) => {
    const level = levelOfWords(reason);
    return !isWarning && (/^(Ensured|Updated)/.test(reason) || (level !== undefined && isHealthyLevel(level)));
  });
  const writes = (resource.metadata.managedFields ?? []).filter(({ subresource }) => subresource === 'status');
  const changes = [...writes.map(({ time }) => timeOf(time)), ...conditionsOf(resource.body).map(({ since }) => since)];
  // An attempt that fails may write the status too.
  return latest([...successes.map(({ last }) => last), ...changes.map((time) => time && time - SAME_ATTEMPT)]);
}

/** A finding, if a failure has been reported again and again since the object was last changed, and still is. */
export function readRepeatedWarnings(resource: Resource<unknown>, context: Context): Finding | undefined {
  const events = context.events();
  if (!events.some(({ isWarning }) => isWarning)) return undefined;
  const changed = changedAt(resource);
  const succeeded = lastSuccess(resource, events);
  const failures = warningsSince(events, changed).filter(
    (event) => reportsFailure(event) && (event.last ?? 0) > (succeeded ?? 0),
  );
  const newest = failures.at(-1);
  const first = firstSeen(failures);
  if (newest?.last === undefined || first === undefined) return undefined;
  const repeats = failures.reduce((sum, { count }) => sum + count, 0);
  const span = newest.last - first;
  if (repeats < FEWEST_REPEATS || span < MINUTE) return undefined;
  const nextIsDue = Math.min(span + MINUTE, LONGEST_BACK_OFF, Math.max(SPAM_FILTER_GAP, (10 * span) / repeats));
  if (context.hasPassed(newest.last + nextIsDue)) return undefined;
  return {
    state: 'struggling',
    reason: 'ReconcileError',
    diagnosis: 'ControllerKeepsFailing',
    message: `Its status looks good, but its controller keeps failing: ${newest.message}`,
    since: latest([first, changed, succeeded]),
    evidence: [describeEvent(newest)],
    fix: editFix('Fix what the event names, or correct the spec', resource, context),
  };
}

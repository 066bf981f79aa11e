import { latest, MINUTE, timeOf } from '../../model/time.ts';
import { at, type Fields, listAt } from '../../model/untrusted.ts';

/** A kubelet reports its node's status at least every five minutes, so a cluster is never quiet for longer. */
const LONGEST_SILENCE = 10 * MINUTE;

/** The last moment at which something is known to have happened to an object. No deadline or expiry is among these. */
export function lastActivity(object: Fields): number | undefined {
  const { metadata, spec, status } = object;
  const containers = [...listAt(status, 'containerStatuses'), ...listAt(status, 'initContainerStatuses')];
  const stamps = [
    at(metadata, 'creationTimestamp'),
    at(spec, 'renewTime'),
    object.lastTimestamp,
    object.eventTime,
    at(object, 'series', 'lastObservedTime'),
    ...listAt(metadata, 'managedFields').map((entry) => at(entry, 'time')),
    ...listAt(status, 'conditions').flatMap((one) => [at(one, 'lastHeartbeatTime'), at(one, 'lastTransitionTime')]),
    ...containers.flatMap((one) => [
      at(one, 'state', 'running', 'startedAt'),
      at(one, 'state', 'terminated', 'finishedAt'),
      at(one, 'lastState', 'terminated', 'finishedAt'),
    ]),
  ];
  return latest(stamps.map(timeOf));
}

export interface TimeClues {
  lastActivity?: number;
  /** Written by the tool, with its zone. */
  stated?: number;
  /** Times that may be hours off, such as a local time in a name. */
  guesses: (number | undefined)[];
}

/** Errs on the early side, as a late time would make young objects look stuck. File times do not survive copying. */
export function captureTime({ lastActivity, stated, guesses }: TimeClues): number | undefined {
  const known = latest([lastActivity, stated]);
  if (known === undefined) return guesses[0];
  return guesses.find((guess) => guess !== undefined && guess >= known && guess - known <= LONGEST_SILENCE) ?? known;
}

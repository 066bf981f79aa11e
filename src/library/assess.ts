import { checkSaved } from '../check/check-saved.ts';
import { SavedObjects } from '../check/saved-objects.ts';
import { buildReport } from '../judge/build-report.ts';
import { InputError } from '../model/errors.ts';
import type { Report } from '../model/report.ts';
import { isFields } from '../model/untrusted.ts';
import { count } from '../model/wording.ts';
import { type JudgingOptions, parseJudging } from './options.ts';
import { itemsOf } from './typed-objects.ts';

export interface AssessOptions extends JudgingOptions {
  /** The time to judge at. By default a snapshot's own, or else the present. */
  now?: Date;
}

/**
 * Judges plain objects, with no cluster, as `verdict check --from` does. Lists are opened, and events count as
 * evidence. An object with a malformed status is Unknown.
 *
 * @example
 * const { status, resources } = assess(objects, { now: new Date(), deadline: 600_000 });
 */
export function assess(objects: Iterable<unknown>, options: AssessOptions = {}): Report {
  if (typeof objects !== 'object' || !objects?.[Symbol.iterator])
    throw new InputError('assess takes an array of parsed objects or lists');
  const now = options.now === undefined || options.now === null ? undefined : new Date(options.now).getTime();
  if (Number.isNaN(now)) throw new InputError('now must be a valid Date');
  const saved = new SavedObjects({ ...parseJudging(options), now });
  const unusable = [...objects]
    .flatMap(itemsOf)
    .filter((item) => !(isFields(item) && saved.add(item, 'assess'))).length;
  const warnings = unusable > 0 ? [`Left out ${count(unusable, 'value')} with no kind or no name`] : [];
  const result = checkSaved(saved.finish(warnings), { targets: [], namespace: undefined }, { mayBeEmpty: true });
  return buildReport(result.judgements, result);
}

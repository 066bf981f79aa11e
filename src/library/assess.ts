import { Graph } from '../graph/graph.ts';
import { topLevel } from '../graph/top-level.ts';
import { buildReport } from '../judge/build-report.ts';
import { Judge } from '../judge/judge.ts';
import { InputError } from '../model/errors.ts';
import type { Report } from '../model/report.ts';
import { isFields } from '../model/untrusted.ts';
import { count } from '../model/wording.ts';
import { GraphWriter } from '../observe/graph-writer.ts';
import { type JudgingOptions, ruleBookOf, settingsOf } from './options.ts';
import { itemsOf } from './typed-objects.ts';

export interface AssessOptions extends JudgingOptions {
  /** The time to judge at. By default, the present. */
  now?: Date;
}

/**
 * Judges plain objects, with no cluster, and reports on the top-level ones. Lists are opened, and events count as
 * evidence. An object with a malformed status is Unknown.
 *
 * @example
 * const { status, resources } = assess(objects, { now: new Date(), deadline: 600_000 });
 */
export function assess(objects: Iterable<unknown>, options: AssessOptions = {}): Report {
  if (typeof objects !== 'object' || !objects?.[Symbol.iterator])
    throw new InputError('assess takes an array of parsed objects or lists');
  const now = new Date(options.now ?? Date.now()).getTime();
  if (Number.isNaN(now)) throw new InputError('now must be a valid Date');
  const graph = new Graph();
  const rules = ruleBookOf(options);
  const intake = new GraphWriter(graph, rules);
  const items = [...objects].flatMap(itemsOf);
  const unusable = items.filter((item) => !(isFields(item) && intake.add(item))).length;
  const judge = new Judge({ graph, rules, settings: settingsOf(options), now });
  const judgements = topLevel(graph, graph.resources()).map((resource) => judge.of(resource));
  const warnings = unusable > 0 ? [`Left out ${count(unusable, 'value')} with no kind or no name`] : [];
  return buildReport(judgements, { now, strict: options.strict, warnings });
}

import { Graph } from '../graph/graph.ts';
import { topLevel } from '../graph/top-level.ts';
import { Judge } from '../judge/judge.ts';
import { reportOf } from '../judge/report-of.ts';
import type { Report } from '../model/report.ts';
import { isFields } from '../model/untrusted.ts';
import { Intake } from '../observe/intake.ts';
import { type JudgingOptions, ruleBookOf, settingsOf } from './options.ts';

export interface AssessOptions extends JudgingOptions {
  /** The time to judge at. */
  now?: Date;
}

export function assess(objects: Iterable<object>, options: AssessOptions = {}): Report {
  const graph = new Graph();
  const rules = ruleBookOf(options);
  const intake = new Intake(graph, rules);
  for (const object of objects) if (isFields(object)) intake.add(object);
  const now = options.now?.getTime() ?? Date.now();
  const judge = new Judge({ graph, rules, settings: settingsOf(options), now });
  const judgements = topLevel(graph, graph.resources()).map((resource) => judge.of(resource));
  return reportOf(judgements, { now, strict: options.strict });
}

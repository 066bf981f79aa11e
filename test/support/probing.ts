import { Graph } from '../../src/graph/graph.ts';
import { resourceOf } from '../../src/graph/resource-of.ts';
import { buildReport } from '../../src/judge/build-report.ts';
import { Judge } from '../../src/judge/judge.ts';
import { countedUnder } from '../../src/judge/judgement.ts';
import { RuleBook } from '../../src/rules/rule-book.ts';
import { DEFAULT_SETTINGS } from '../../src/rules/settings.ts';
import { NOW } from './judging.ts';

/**
 * Judges the first object at NOW as `check --probe` would, on a cluster that holds just these objects.
 * `answer` stands in for the probes. Gives the verdict, and what was asked.
 */
export function judgeProbed(objects, answer, { logs = {}, forbidden = [] } = {}) {
  const graph = new Graph();
  const rules = new RuleBook();
  const resources = objects.map((object) => resourceOf(object, rules));
  for (const resource of resources) {
    graph.put(resource);
    const lines = resource.kind === 'Pod' && logs[resource.name];
    if (lines) graph.putFact({ fact: 'log', subject: resource.key, container: 'app', lines, running: true });
  }
  const asked = [];
  for (;;) {
    const scopes = [];
    const settings = { ...DEFAULT_SETTINGS, probes: true };
    const judge = new Judge({ graph, rules, settings, now: NOW.getTime(), onDemand: (scope) => scopes.push(scope) });
    const judgement = judge.of(resources[0]);
    judge.close();
    const before = [...graph.facts()].length;
    for (const scope of scopes)
      graph.putFact({ fact: 'list', ...scope, refusal: forbidden.includes(scope.kind) ? 'forbidden' : undefined });
    for (const request of countedUnder([judgement]).flatMap(({ probeRequests = [] }) => probeRequests)) {
      const { fact, subject, version, port } = request;
      if (asked.some((one) => one.subject === subject && one.port === port)) continue;
      asked.push(request);
      const answered = answer(request);
      if (answered) graph.putFact({ fact, subject, version, port, ...answered });
    }
    if ([...graph.facts()].length === before)
      return { ...buildReport([judgement], { now: NOW.getTime() }).resources[0], asked };
  }
}

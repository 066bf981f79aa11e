import type { Scope } from '../graph/facts.ts';
import type { Graph } from '../graph/graph.ts';
import type { Judge } from '../judge/judge.ts';
import type { ResourceType } from '../model/resource-type.ts';
import type { RuleBook } from '../rules/rule-book.ts';
import type { Settings } from '../rules/settings.ts';

/** How to judge: what the flags, the config file or the library's options come to. */
export interface Judging {
  rules: RuleBook;
  settings: Settings;
  /** Objects with no status count as undecided. */
  strict?: boolean;
}

/** A graph with its judge, whether a cluster fills it or files did. */
export interface View {
  readonly graph: Graph;
  readonly judge: Judge;
  /** The kinds that there are, the preferred ones first. */
  readonly types: readonly ResourceType[];
  /** Asks for a scope to be brought into the graph. */
  demand(scope: Scope): void;
}

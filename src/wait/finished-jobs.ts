import { factKey, type GoneFact } from '../graph/facts.ts';
import type { Graph } from '../graph/graph.ts';
import { JOB } from '../graph/kinds/workloads.ts';
import { isRecordKind } from '../graph/record-kinds.ts';
import type { Judgement } from '../judge/judgement.ts';
import { groupKindOf, kindKey, type Ref } from '../model/ref.ts';
import { failureOf, type Job, successOf } from '../rules/built-in/workloads/job.ts';

/** The targets, and the members of those that are releases. What else makes a Job may also make another in its place. */
function withMembers(judgements: readonly Judgement[]): Judgement[] {
  return judgements
    .filter(({ ignored }) => !ignored)
    .flatMap((one) =>
      isRecordKind(groupKindOf(one.ref))
        ? withMembers(one.children.flatMap(({ judgement, counts }) => (counts ? judgement : [])))
        : one,
    );
}

/** A Job with a short `ttlSecondsAfterFinished` is gone before the rest is ready. This tells the judge how it ended. */
export class FinishedJobs {
  readonly #graph: Graph;
  readonly #stopListening: () => void;
  readonly #results = new Map<string, GoneFact['jobResult']>();
  /** The Jobs that have counted. A selector or a release no longer shows one that has gone. */
  readonly #awaited = new Map<string, Ref>();

  constructor(graph: Graph) {
    this.#graph = graph;
    this.#stopListening = graph.onChange((topics) => topics.forEach((key) => void this.#note(key)));
  }

  /** Gives the Jobs that have ended and removed themselves. */
  follow(targets: readonly Judgement[]): Ref[] {
    for (const { key, ref } of withMembers(targets)) {
      if (kindKey(groupKindOf(ref)) !== kindKey(JOB)) continue;
      this.#awaited.set(key, ref);
      this.#note(key);
    }
    return [...this.#awaited].flatMap(([subject, ref]) => {
      const held = this.#graph.resource(subject);
      const fact: GoneFact = { fact: 'gone', subject, jobResult: this.#results.get(subject) };
      if (held && !fact.jobResult) this.#graph.remove(factKey(fact));
      if (!fact.jobResult || (held && !held.metadata.deletionTimestamp)) return [];
      this.#graph.putFact(fact);
      return ref;
    });
  }

  /** A later wait on the same graph may be about another Job of the same name. */
  close(): void {
    this.#stopListening();
    for (const subject of this.#awaited.keys()) this.#graph.remove(factKey({ fact: 'gone', subject }));
  }

  #note(key: string): void {
    const resource = this.#graph.resource(key);
    if (!resource || kindKey(resource) !== kindKey(JOB)) return;
    const job = resource as Job;
    const hasEnded = job.body.spec?.ttlSecondsAfterFinished !== undefined && (successOf(job) ?? failureOf(job));
    if (hasEnded) this.#results.set(key, successOf(job) ? 'succeeded' : 'failed');
    else this.#results.delete(key);
  }
}

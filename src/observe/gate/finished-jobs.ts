import type { Graph } from '../../graph/graph.ts';
import { JOB } from '../../graph/kinds/workloads.ts';
import type { Judgement } from '../../judge/judgement.ts';
import { kindKey } from '../../model/ref.ts';
import { failureOf, type Job, successOf } from '../../rules/built-in/job.ts';

/** A Job with a short `ttlSecondsAfterFinished` is gone before the rest is ready. This remembers how it ended. */
export class FinishedJobs {
  readonly close: () => void;
  readonly #graph: Graph;
  readonly #succeeded = new Map<string, boolean>();

  constructor(graph: Graph) {
    this.#graph = graph;
    this.close = graph.onChange((topics) => topics.forEach((key) => void this.#note(key)));
  }

  /** The judgement itself, unless it is of a Job that finished and has since removed itself. */
  recall(judgement: Judgement): Judgement {
    const { ref, key, rule } = judgement;
    this.#note(key);
    const held = this.#graph.resource(key);
    const hasSucceeded = this.#succeeded.get(key);
    if (hasSucceeded === undefined || (held && !held.metadata.deletionTimestamp)) return judgement;
    const plain = { ref, key, rule, children: [] };
    if (hasSucceeded)
      return {
        ...plain,
        status: 'Healthy',
        reason: 'Completed',
        message: 'Finished successfully, and was then removed',
      };
    const failure = { reason: 'JobFailed', message: 'Failed, and was then removed with its pods' } as const;
    const fix = 'Raise its ttlSecondsAfterFinished and run it again, so that its logs can be read';
    return {
      ...plain,
      ...failure,
      status: 'Degraded',
      isFinal: true,
      root: { ref, key, ...failure, evidence: [], fix },
    };
  }

  #note(key: string): void {
    const resource = this.#graph.resource(key);
    if (!resource || kindKey(resource) !== kindKey(JOB)) return;
    const job = resource as Job;
    const hasEnded = job.body.spec?.ttlSecondsAfterFinished !== undefined && (successOf(job) ?? failureOf(job));
    if (hasEnded) this.#succeeded.set(key, successOf(job) !== undefined);
    else this.#succeeded.delete(key);
  }
}

import type { Graph } from '../graph/graph.ts';
import { JOB } from '../graph/kinds/workloads.ts';
import { isRecordKind } from '../graph/record-kinds.ts';
import type { Judgement } from '../judge/judgement.ts';
import { groupKindOf, kindKey } from '../model/ref.ts';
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

function removed({ ref, key, rule }: Judgement, hasSucceeded: boolean): Judgement {
  const plain = { ref, key, rule, children: [] };
  if (hasSucceeded)
    return { ...plain, status: 'Healthy', reason: 'Completed', message: 'Finished successfully, and was then removed' };
  const failure = { reason: 'JobFailed', message: 'Failed, and was then removed with its pods' } as const;
  const fix = 'Raise its ttlSecondsAfterFinished and run it again, so that its logs can be read';
  return { ...plain, ...failure, status: 'Degraded', isFinal: true, root: { ref, key, ...failure, evidence: [], fix } };
}

/** A Job with a short `ttlSecondsAfterFinished` is gone before the rest is ready. This remembers how it ended. */
export class FinishedJobs {
  readonly close: () => void;
  readonly #graph: Graph;
  readonly #succeeded = new Map<string, boolean>();
  /** The Jobs that have had a say. A selector or a release no longer shows one that has gone. */
  readonly #awaited = new Map<string, Judgement>();

  constructor(graph: Graph) {
    this.#graph = graph;
    this.close = graph.onChange((topics) => topics.forEach((key) => void this.#note(key)));
  }

  /** The targets' judgements, with each Job that has removed itself as it ended. */
  recall(targets: readonly Judgement[]): Judgement[] {
    for (const judgement of withMembers(targets)) {
      if (kindKey(groupKindOf(judgement.ref)) !== kindKey(JOB)) continue;
      this.#awaited.set(judgement.key, judgement);
      this.#note(judgement.key);
    }
    const endings = new Map<string, Judgement>();
    for (const [key, judgement] of this.#awaited) {
      const held = this.#graph.resource(key);
      const hasSucceeded = this.#succeeded.get(key);
      if (hasSucceeded !== undefined && (!held || held.metadata.deletionTimestamp))
        endings.set(key, removed(judgement, hasSucceeded));
    }
    const unlisted = [...endings.values()].filter(({ key }) => !targets.some((target) => target.key === key));
    return [...targets.map((target) => endings.get(target.key) ?? target), ...unlisted];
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

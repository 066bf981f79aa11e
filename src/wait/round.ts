import { judgeDeletion } from '../judge/deletion.ts';
import type { Judge } from '../judge/judge.ts';
import type { Judgement } from '../judge/judgement.ts';
import type { Ref } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import { unknownKindError } from '../observe/access.ts';
import { blindSpots, silentApis } from '../observe/blind-spots.ts';
import { misspelledNames } from '../observe/misspellings.ts';
import type { Observer } from '../observe/observer.ts';
import { type Selected, selectLive } from '../observe/select.ts';
import { describeSelection, type Selection, type Target } from '../observe/targets.ts';
import { judgeServed, subjectsOf } from '../probe/subjects.ts';
import type { FinishedJobs } from './finished-jobs.ts';

/** One look at a wait's targets. */
export interface Round {
  selected: Selected;
  judgements: Judgement[];
  /** The API extensions that have to be probed. */
  subjects: Resource[];
  warnings: string[];
}

/** Stands for a target whose kind is not served yet, and so is Missing. */
function placeholderFor(target: Target): Ref {
  return 'spelling' in target ? { apiVersion: 'v1', kind: target.spelling, name: target.name ?? '*' } : target;
}

export function judgeRound(
  observer: Observer,
  judge: Judge,
  selection: Selection,
  { forDeletion, jobs }: { forDeletion?: boolean; jobs: FinishedJobs },
): Round {
  judge.advanceTo(observer.client.now());
  const selected = selectLive(observer, selection);
  const misspelled = selected.unknown
    .filter((target) => 'spelling' in target)
    .map((target) => unknownKindError(observer, target));
  const refs = [...selected.refs, ...selected.unknown.map(placeholderFor)];
  const removedJobs = forDeletion ? [] : jobs.follow(refs.map((ref) => judge.of(ref)));
  const found = [...new Set([...refs, ...removedJobs].map((ref) => judge.of(ref)))];
  const subjects = observer.settings.probes && !forDeletion ? subjectsOf(observer, found) : [];
  const judgements = forDeletion
    ? found.map((judgement) => judgeDeletion(judgement, observer.graph))
    : [...found, ...judgeServed(judge, subjects, found)];
  return {
    selected,
    judgements,
    subjects,
    warnings: [
      ...(forDeletion ? [] : misspelled.map(({ message }) => message)),
      ...(judgements.length === 0 && !forDeletion ? [`Found no ${describeSelection(selection)}`] : []),
      ...misspelledNames(observer.graph, selection, forDeletion ? [] : judgements),
      ...blindSpots(observer.graph),
      ...(selection.targets.length === 0 ? silentApis(observer.served) : []),
    ],
  };
}

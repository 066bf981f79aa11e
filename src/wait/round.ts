import { unknownKindError } from '../check/check-live.ts';
import type { Judge } from '../judge/judge.ts';
import type { Judgement } from '../judge/judgement.ts';
import type { Ref } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import { blindSpots } from '../observe/blind-spots.ts';
import { misspelledNames } from '../observe/misspellings.ts';
import type { Observer } from '../observe/observer.ts';
import { type Selected, selectLive } from '../observe/select.ts';
import { describeSelection, type Selection, type Target } from '../observe/targets.ts';
import { judgeServed, subjectsOf } from '../probe/subjects.ts';
import { asDeletion } from './deletion.ts';
import { heldToRevision } from './synced-revision.ts';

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
  { forDeletion, recall }: { forDeletion?: boolean; recall(judgements: Judgement[]): Judgement[] },
): Round {
  judge.advanceTo(observer.client.now());
  const selected = selectLive(observer, selection);
  const misspelt = selected.unknown
    .filter((target) => 'spelling' in target)
    .map((target) => unknownKindError(observer, target));
  const refs = [...selected.refs, ...selected.unknown.map(placeholderFor)];
  const found = recall(refs.map((ref) => heldToRevision(judge.of(ref), observer.graph, observer.settings)));
  const subjects = observer.settings.probes && !forDeletion ? subjectsOf(observer, found) : [];
  const judgements = forDeletion
    ? found.map((judgement) => asDeletion(judgement, observer.graph))
    : [...found, ...judgeServed(judge, subjects, found)];
  return {
    selected,
    judgements,
    subjects,
    warnings: [
      ...(forDeletion ? [] : misspelt.map(({ message }) => message)),
      ...(judgements.length === 0 && !forDeletion ? [`Found no ${describeSelection(selection)}`] : []),
      ...misspelledNames(observer.graph, selection, forDeletion ? [] : judgements),
      ...blindSpots(observer.graph),
    ],
  };
}

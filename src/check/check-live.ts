import { factKey } from '../graph/facts.ts';
import type { Judgement } from '../judge/judgement.ts';
import { hasCode } from '../kube/errors.ts';
import { getObject } from '../kube/objects.ts';
import { ClusterError, InputError } from '../model/errors.ts';
import { groupKindOf, kindKey, labelOf } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import { knownResourceArgs } from '../model/resource-type.ts';
import { didYouMean } from '../model/wording.ts';
import { blindSpots, FORBIDDEN, refusalsIn, silentApis } from '../observe/blind-spots.ts';
import { EvidenceFetcher } from '../observe/evidence.ts';
import { misspelledNames } from '../observe/misspellings.ts';
import type { Observer } from '../observe/observer.ts';
import { type Selected, selectLive } from '../observe/select.ts';
import { describeSelection, namesEachObject, type Selection, type Target } from '../observe/targets.ts';
import { Prober } from '../probe/prober.ts';
import { judgeServed, subjectsOf } from '../probe/subjects.ts';

/** The judgements of the targets, in order, with what could not be seen. */
export interface Checked {
  judgements: Judgement[];
  now: number;
  warnings: string[];
}

export function unknownKindError({ served, types }: Observer, target: Target): Error {
  const spelling = 'spelling' in target ? target.spelling : target.kind;
  const failed = served.failed.find(({ group }) => spelling.endsWith(`.${group}`));
  if (failed) return new ClusterError(`The API ${failed.apiVersion} does not answer: ${failed.message}`);
  return new InputError(`The cluster has no kind "${spelling}"${didYouMean(spelling, knownResourceArgs(types))}`);
}

/** A role may allow `get` on a named object and no `list`. */
export async function fetchUnlisted(observer: Observer, unseen: readonly Judgement[]): Promise<void> {
  const fetch = async ({ ref, key }: Judgement): Promise<void> => {
    const type = observer.served.byKind(groupKindOf(ref));
    if (!type || (type.namespaced && ref.namespace === undefined)) return;
    const object = await getObject(observer.client, type, ref, { metadataOnly: ref.kind === 'Secret' }).catch(
      (error: unknown) => {
        throw hasCode(error, 403) ? new ClusterError(`Not allowed to read ${labelOf(ref)}: ${error.message}`) : error;
      },
    );
    if (object) return void observer.intake.replace(object);
    const gone = { fact: 'gone', subject: key } as const;
    observer.graph.remove(key);
    if (!observer.graph.fact(factKey(gone))) observer.graph.putFact(gone);
  };
  await Promise.all(unseen.map(fetch));
}

/** Throws if the cluster refused what the targets themselves need. */
export function requireAccess({ graph }: Observer, selection: Selection, { refs, required }: Selected): void {
  const refusals = refusalsIn(graph);
  const needed =
    selection.targets.length === 0 || required.length === 0
      ? refs.length === 0
        ? ['Pod']
        : []
      : required.map(kindKey);
  const isAnswered = (key: string): boolean => refs.some((ref) => kindKey(groupKindOf(ref)) === key && 'key' in ref);
  const refused = refusals.find(
    (fact) =>
      needed.includes(kindKey(fact)) &&
      [undefined, selection.namespace].includes(fact.namespace) &&
      !isAnswered(kindKey(fact)),
  );
  if (!refused) return;
  const where = refused.namespace === undefined ? 'across the cluster' : `in namespace ${refused.namespace}`;
  const what = `${kindKey(refused)} ${where}`;
  throw new ClusterError(
    refused.refusal === FORBIDDEN ? `Not allowed to list ${what}` : `Could not list ${what}: ${refused.refusal}`,
  );
}

/** Judges a selection once, on a live cluster. */
export async function checkLive(
  observer: Observer,
  selection: Selection,
  { logs, signal }: { logs: boolean; signal?: AbortSignal },
): Promise<Checked> {
  const evaluate = (): { selected: Selected; judgements: Judgement[]; subjects: Resource[] } => {
    const selected = selectLive(observer, selection);
    const [unknown] = selected.unknown.filter((target) => 'spelling' in target);
    if (unknown) throw unknownKindError(observer, unknown);
    // A manifest whose kind is not installed names an object that is provably absent.
    const uninstalled = selected.unknown.flatMap((target) => ('spelling' in target ? [] : target));
    const targets = [...selected.refs, ...uninstalled].map((ref) => observer.judge.of(ref));
    const subjects = observer.settings.probes ? subjectsOf(observer, targets) : [];
    return { selected, judgements: [...targets, ...judgeServed(observer.judge, subjects, targets)], subjects };
  };
  const first = await observer.settled(evaluate);
  await fetchUnlisted(
    observer,
    first.judgements.filter(({ absence }) => absence === 'unseen'),
  );
  if (observer.settings.probes) {
    const { subjects } = await observer.settled(evaluate);
    await new Prober(observer, selection.namespace).probeOnce(subjects, signal ?? new AbortController().signal);
  }
  const { selected, judgements: withoutLogs } = await observer.settled(evaluate);
  const isSeen = withoutLogs.every(({ absence }) => absence !== 'unseen');
  if (!namesEachObject(selection) || !isSeen) requireAccess(observer, selection, selected);

  const logWarnings = logs ? await new EvidenceFetcher(observer).want(withoutLogs).fetch() : [];
  const judgements = withoutLogs.map(({ ref }) => observer.judge.of(ref));
  const emptiness = judgements.length === 0 ? [`Nothing to judge: found no ${describeSelection(selection)}`] : [];
  const slips = misspelledNames(observer.graph, selection, judgements);
  const deadGroups = selection.targets.length > 0 ? [] : silentApis(observer.served);
  return {
    judgements,
    now: observer.judge.now,
    warnings: [...emptiness, ...slips, ...blindSpots(observer.graph), ...deadGroups, ...logWarnings],
  };
}

import { builtInKind } from '../graph/built-in-kinds.ts';
import type { Graph } from '../graph/graph.ts';
import { isRecordKind } from '../graph/record-kinds.ts';
import { topLevel } from '../graph/top-level.ts';
import type { ReportOptions } from '../judge/build-report.ts';
import type { Judgement } from '../judge/judgement.ts';
import { InputError } from '../model/errors.ts';
import { groupKindOf, kindKey, labelOf, type Ref, refKey } from '../model/ref.ts';
import { knownResourceArgs, type ResourceType, resolveResourceArg } from '../model/resource-type.ts';
import { selects } from '../model/selector.ts';
import { at, listAt } from '../model/untrusted.ts';
import { didYouMean } from '../model/wording.ts';
import { blindSpots } from '../observe/blind-spots.ts';
import { inferRelease } from '../observe/infer-release.ts';
import { misspelledMatches } from '../observe/misspellings.ts';
import { describeTarget, type Selection, type Target } from '../observe/targets.ts';
import type { Judging } from '../observe/view.ts';
import type { Saved } from './saved-objects.ts';

/** What a check found, on a cluster or in files. `buildReport` makes a report of it, and `snapshotItems` a snapshot. */
export interface CheckResult extends ReportOptions, Pick<Judging, 'rules' | 'settings'> {
  /** Of the targets, in order. */
  judgements: Judgement[];
  warnings: string[];
  graph: Graph;
  context: string | undefined;
}

const NEVER_APPLIED =
  'These look like manifests that were never applied: they have no status. To judge them on the cluster, use -f in place of --from';

function typesFor(target: Target, types: readonly ResourceType[]): ResourceType[] {
  if ('spelling' in target) return types.filter((type) => resolveResourceArg(target.spelling, [type]).length > 0);
  const key = kindKey(builtInKind(groupKindOf(target)) ?? groupKindOf(target));
  return types.filter((type) => kindKey(type) === key);
}

/** Files without a release's Secrets may still hold its objects. */
function inferNamedRelease(saved: Saved, type: ResourceType, name: string): void {
  const { apiVersion, kind } = type;
  const namespaces = new Set([...saved.graph.resources()].map(({ namespace }) => namespace));
  for (const namespace of namespaces) {
    const ref = { apiVersion, kind, namespace, name };
    inferRelease(saved, ref);
    const body = saved.graph.resource(refKey(ref))?.body;
    if (at(body, 'status', 'isInferred') && listAt(body, 'spec', 'members').length === 0)
      saved.graph.remove(refKey(ref));
  }
}

function namespaceMeant({ graph }: Saved, wanted: string | undefined): string {
  const held = new Set([...graph.resources()].flatMap(({ namespace }) => namespace ?? []));
  return wanted === undefined || held.has(wanted) ? '' : didYouMean(wanted, held);
}

function kindLeftOut({ graph }: Saved, word: string): string {
  const named = [...graph.resources()].find(({ name }) => name === word);
  return named ? `; did you mean ${labelOf(named)}?` : '';
}

function matchesOf(saved: Saved, target: Target, { namespace, selector = {} }: Selection): Ref[] {
  const { graph, types, snapshot } = saved;
  const where = ('namespace' in target ? target.namespace : undefined) ?? namespace;
  const isThere = (ref: Ref): boolean => where === undefined || (ref.namespace ?? where) === where;
  const candidates = typesFor(target, types).map((type) => {
    if (isRecordKind(type) && target.name !== undefined && !snapshot) inferNamedRelease(saved, type, target.name);
    const held = graph.select({ group: type.group, kind: type.kind }, selector).filter(isThere);
    // A snapshot's target may be one that was absent.
    const asked = (snapshot?.targets ?? []).filter(
      (ref) => kindKey(groupKindOf(ref)) === kindKey(type) && isThere(ref) && !graph.resource(refKey(ref)),
    );
    return [...held, ...asked];
  });
  if (target.name === undefined && candidates.flat().length > 0) return candidates.flat();
  // Where two groups have a kind of one name, the first that has the object is meant.
  const found = candidates
    .map((refs) => refs.filter(({ name }) => name === target.name))
    .find((refs) => refs.length > 0);
  if (found) return found;

  const labelled = Object.keys(selector).length > 0 ? ' with those labels' : '';
  const names = candidates.flat().map(({ name }) => name);
  const isUnknownKind = candidates.length === 0 && 'spelling' in target;
  const hint = isUnknownKind
    ? didYouMean(target.spelling, knownResourceArgs(types)) || kindLeftOut(saved, target.spelling)
    : namespaceMeant(saved, where) || didYouMean(target.name ?? '', names);
  throw new InputError(
    `The files hold no ${describeTarget(target)}${labelled}${where === undefined ? '' : ` in namespace ${where}`}${hint}`,
  );
}

/** The objects that a selection means among saved ones. A target that matches none is an error. */
function selectSaved(saved: Saved, selection: Selection): Ref[] {
  const { targets, namespace, selector } = selection;
  if (targets.length > 0) {
    const refs = targets.flatMap((target) => matchesOf(saved, target, selection));
    return [...new Map(refs.map((ref) => [refKey(ref), ref])).values()];
  }
  const isWanted = (ref: Ref): boolean =>
    (namespace === undefined || ref.namespace === namespace) &&
    (!selector || selects(selector, saved.graph.resource(refKey(ref))?.metadata.labels));
  return (
    saved.snapshot?.targets.filter(isWanted) ?? topLevel(saved.graph, [...saved.graph.resources()].filter(isWanted))
  );
}

/** Judges saved objects. Unless `mayBeEmpty`, it is an error for the selection to hold nothing. */
export function checkSaved(saved: Saved, selection: Selection, { mayBeEmpty = false } = {}): CheckResult {
  const { graph, judge, settings, strict, wereNeverApplied } = saved;
  const { namespace, selector } = selection;
  const judgements = selectSaved(saved, selection).map((ref) => judge.of(ref));
  if (judgements.length === 0 && !mayBeEmpty) {
    const where = namespace === undefined ? '' : ` in namespace ${namespace}${namespaceMeant(saved, namespace)}`;
    throw new InputError(`The files hold nothing to judge${selector ? ' with those labels' : ''}${where}`);
  }
  const warnings = [
    ...saved.warnings,
    ...blindSpots(graph),
    ...(wereNeverApplied ? [NEVER_APPLIED] : []),
    ...misspelledMatches(settings.overrides, saved.types),
  ];
  return {
    judgements,
    now: judge.now,
    warnings,
    strict,
    wereNeverApplied,
    graph,
    rules: saved.rules,
    settings,
    context: saved.snapshot?.context,
  };
}
